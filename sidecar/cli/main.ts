// First, since what follows may not load on an old runtime.
import './runtime-check';
import { main } from './program';

void main();
