import { conformance } from './conformance';

conformance('codex', 1500);
