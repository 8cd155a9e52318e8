import { conformance } from './conformance';

conformance('claude', 1500);
