// The engine keeps a copy of its own program in the home. Workers, and the engines that they start, run from that
// copy, so an upgrade that replaces or removes the installed files costs a running plan nothing.

import fs from 'node:fs';
import path from 'node:path';
import { BUILD } from '../protocol/build';
import type { EngineLaunch } from '../system/engine-process';
import { readText, writeAtomically } from '../system/files';
import { homeFile } from '../system/paths';
import type { Sqlite } from '../system/sqlite';

const PROGRAMS = ['engine.js', 'worker.js', 'worker-main.js', 'agents.js'];

export function setLaunch(home: string, launch: EngineLaunch): void {
  const text = JSON.stringify(launch);
  if (readText(homeFile(home, 'launch')) !== text) writeAtomically(homeFile(home, 'launch'), text);
}

/** Returns the folder that holds the programs. */
export function installRuntime(home: string, dist: string, sqlite: Sqlite): string {
  // Coverage is traced to the sources through the place where they were built.
  const inPlace = BELAY_TEST_BUILD && process.env.NODE_V8_COVERAGE !== undefined;
  const name = `${BUILD.version}-${BUILD.builtAt}-abi${process.versions.modules}`;
  const top = path.join(homeFile(home, 'runtime'), name);
  if (!fs.existsSync(top)) {
    const partial = `${top}.partial`;
    const files = [...PROGRAMS.map((file) => ({ from: path.join(dist, file), to: `dist/${file}` })), ...sqlite.files];
    for (const { from, to } of files) fs.cpSync(from, path.join(partial, to), { recursive: true, dereference: true });
    fs.renameSync(partial, top);
  }
  const folder = inPlace ? dist : path.join(top, 'dist');
  setLaunch(home, { execPath: process.execPath, script: path.join(folder, 'engine.js') });
  return folder;
}

/** Removes the copies of other builds. Call it only when no worker of theirs can still be starting. */
export function removeOtherRuntimes(home: string): void {
  const folder = homeFile(home, 'runtime');
  for (const name of fs.readdirSync(folder)) {
    const ours = name.startsWith(`${BUILD.version}-${BUILD.builtAt}-`);
    if (!ours) fs.rmSync(path.join(folder, name), { recursive: true, force: true });
  }
}
