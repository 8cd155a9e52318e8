import fs from 'node:fs';
import path from 'node:path';
import { readText } from './files';

/**
 * Marks a boundary between a write and its effect. Call it only under `if (BELAY_TEST_BUILD)`, so that the shipped
 * build holds none of this.
 *
 * Each passage is appended to the file `ROLE.passed` in the folder that BELAY_TEST_CRASH names. A process kills itself
 * when the number of that passage is a line in `ROLE.at`.
 */
export function crashPoint(role: 'engine' | 'worker', name: string): void {
  const folder = process.env.BELAY_TEST_CRASH;
  if (folder === undefined) return;
  const log = path.join(folder, `${role}.passed`);
  fs.appendFileSync(log, `${name}\n`);
  const passed = String(fs.readFileSync(log, 'utf8').split('\n').length - 1);
  const planned = readText(path.join(folder, `${role}.at`))?.split('\n');
  if (planned?.includes(passed)) process.kill(process.pid, 'SIGKILL');
}
