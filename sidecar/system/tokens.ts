import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';

/** A short name for a home, the same by whichever path it is reached. */
export function fingerprint(home: string): string {
  return createHash('sha256').update(fs.realpathSync(home)).digest('hex').slice(0, 20);
}

/** All of a home's tokens start so, which tells its stray processes from those of another home. */
export function tokenPrefix(home: string): string {
  return fingerprint(home).slice(0, 8);
}

/** Names one attempt, in its processes' marker variable and its worker's socket. */
export function newToken(home: string): string {
  return tokenPrefix(home) + randomBytes(6).toString('hex');
}
