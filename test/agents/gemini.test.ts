import { conformance } from './conformance';

conformance('gemini', 4500);
