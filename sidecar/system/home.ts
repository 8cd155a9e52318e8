import fs from 'node:fs';
import { BelayError, messageOf } from '../protocol/errors';

/** Makes the home folder, private to its user. */
export function ensureHome(home: string): void {
  try {
    fs.mkdirSync(home, { recursive: true, mode: 0o700 });
    fs.accessSync(home, fs.constants.W_OK);
    if (process.platform !== 'win32' && (fs.statSync(home).mode & 0o077) !== 0) fs.chmodSync(home, 0o700);
  } catch (cause) {
    throw new BelayError(
      'storage',
      `Belay cannot write to its home folder ${home} (${messageOf(cause)}). Fix that, or set BELAY_HOME to a folder of your own.`,
      { cause },
    );
  }
}
