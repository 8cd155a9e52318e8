// Files that are not the plan's work, whether or not git ignores them.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { readText, writeAtomically } from '../system/files';
import { fileAt, foldersAbove, statAt, type Name } from './names';
import { stateFile } from './places';
import type { Entry } from './trees';
import type { Workspace } from './types';

/** A tracked file that `setup` changed. While it is as setup left it, checkpoints hold `entry` instead. */
export interface SetupEdit {
  name: Name;
  entry: Entry;
  fingerprint: string;
}

export interface KeptOut {
  /** Files and whole folders that `copy` and `setup` made. */
  made: Name[];
  /** The plain files among them, as they were left, so that a later edit is noticed. */
  madeFiles: [Name, stamp: string][];
  /** The same for the repositories among them. */
  clones: [Name, state: string][];
  edits: SetupEdit[];
  /** Files that were ignored until a restore took their rule away. Each stays out until it is written again. */
  leftovers: [Name, stamp: string][];
}

export const NOTHING_KEPT_OUT: KeptOut = { made: [], madeFiles: [], clones: [], edits: [], leftovers: [] };

export function readKeptOut(ws: Workspace): KeptOut {
  return { ...NOTHING_KEPT_OUT, ...(JSON.parse(readText(stateFile(ws, 'keptOut')) ?? '{}') as Partial<KeptOut>) };
}

export function updateKeptOut(ws: Workspace, change: Partial<KeptOut>): void {
  writeAtomically(stateFile(ws, 'keptOut'), JSON.stringify({ ...readKeptOut(ws), ...change }));
}

/** Takes note of all that is kept out as it is now, but for the `edited` files, which stay known as edited. */
export function keepOut(ws: Workspace, names: Name[], edited: Name[] = []): void {
  const before = readKeptOut(ws);
  const made = [...new Set([...before.made, ...names])];
  const earlier = new Map(before.madeFiles.filter(([name]) => edited.includes(name)));
  const madeFiles = made
    .filter((name) => statAt(ws.worktree, name)?.isFile())
    .map((name): [Name, string] => [name, earlier.get(name) ?? stampOf(ws.worktree, name)]);
  if (made.length > 0) updateKeptOut(ws, { made, madeFiles });
}

/** The files that `copy` or `setup` made, and that have been written since. */
export function editedSince(top: string, { madeFiles }: KeptOut): Name[] {
  return madeFiles.filter(([name, stamp]) => ![stamp, ''].includes(stampOf(top, name))).map(([name]) => name);
}

export function stampOf(top: string, name: Name): string {
  const found = statAt(top, name);
  return found ? `${found.size} ${found.mtimeMs}` : '';
}

/** A digest of a plain file's content; `none` for anything else. */
export function fingerprintOf(top: string, name: Name): string {
  if (!statAt(top, name)?.isFile()) return 'none';
  return createHash('sha256')
    .update(fs.readFileSync(fileAt(top, name)))
    .digest('hex');
}

/** Whether this is a tracked file that setup changed, and nothing has since. */
export function isAsSetupLeftIt(top: string, { edits }: KeptOut, name: Name): boolean {
  return edits.some((edit) => edit.name === name && edit.fingerprint === fingerprintOf(top, name));
}

/** A test for whether an untracked name is kept out. */
export function keptOutTest(top: string, keptOut: KeptOut): (name: Name) => boolean {
  const made = new Set(keptOut.made);
  const leftovers = new Map(keptOut.leftovers);
  return (name) =>
    made.has(name) ||
    (made.size > 0 && foldersAbove(name).some((folder) => made.has(folder))) ||
    (leftovers.has(name) && leftovers.get(name) === stampOf(top, name));
}
