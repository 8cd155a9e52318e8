// Finds the peers' programs, and installs those that are missing. None of them is a dependency of the product.

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import which from 'which';

const CACHE = path.join(os.homedir(), '.cache', 'belay-tests');

/** The path of a program that has the name of its conda-forge package. */
export function peerProgram(name: 'pueue' | 'redis-server'): string {
  const prefix = path.join(CACHE, name);
  const cached = path.join(prefix, 'bin', name);
  const found = fs.existsSync(cached) ? cached : which.sync(name, { nothrow: true });
  if (found) return found;
  if (!which.sync('micromamba', { nothrow: true })) {
    throw new Error(`${name} is not on PATH. Install it, or install micromamba, which can fetch it.`);
  }
  console.error(`Installing ${name} from conda-forge.`);
  execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', name], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  return cached;
}
