// Finds the peers, and installs those that are missing. None of them is a dependency of the product.

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import which from 'which';

const CACHE = path.join(os.homedir(), '.cache', 'belay-tests');

function install(command: string, ...args: string[]): void {
  console.error(`Installing a peer: ${command} ${args.join(' ')}`);
  execFileSync(command, args, { cwd: __dirname, stdio: ['ignore', 'ignore', 'inherit'] });
}

/** The path of a program that has the name of its conda-forge package. */
export function peerProgram(name: 'pueue' | 'redis-server'): string {
  const prefix = path.join(CACHE, name);
  const cached = path.join(prefix, 'bin', name);
  const found = fs.existsSync(cached) ? cached : which.sync(name, { nothrow: true });
  if (found) return found;
  if (!which.sync('micromamba', { nothrow: true })) {
    throw new Error(`${name} is not on PATH. Install it, or install micromamba, which can fetch it.`);
  }
  install('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', name);
  return cached;
}

export function installBullmq(): void {
  if (!fs.existsSync(path.join(__dirname, 'node_modules', 'bullmq'))) install('npm', 'ci', '--ignore-scripts');
}
