import fs from 'node:fs';
import path from 'node:path';
import { codeOf } from '../protocol/errors';
import { loadKeptIndex, readMark, writeMark } from './kept-index';
import { fingerprintOf, keepOut, readKeptOut, updateKeptOut, type SetupEdit } from './kept-out';
import { requireSound } from './link';
import { listIgnored, listWorkingTree } from './listing';
import { fileAt, filesUnder, foldersAbove, gitRecords, showNames, statAt, withoutSlash, type Name } from './names';
import { inKeptIndex, remove, stateFile } from './places';
import { git } from './run';
import { isSubmodule, rawDiff } from './trees';
import type { GitContext, Workspace } from './types';

/** Tools go on writing in these. In any other folder, a file that a step adds later is the plan's work. */
const DEPENDENCY_FOLDER = /(?:^|\/)(?:node_modules|\.?venv|__pycache__|[^/]+\.egg-info)$/;

export function setupVersionFile(ws: Workspace, edit: SetupEdit): string {
  return path.join(stateFile(ws, 'setupVersions'), edit.fingerprint);
}

interface Made {
  /** What git does not ignore. */
  exposed: Name[];
  /** What git does ignore, which is noted since a step may take its rule away. */
  dependencies: Name[];
  output: Name[];
}

async function findMade(ctx: GitContext, ws: Workspace): Promise<Made> {
  const place = inKeptIndex(ws);
  const { untracked } = await listWorkingTree(ctx, place);
  const ignored = await listIgnored(ctx, place);
  if (untracked.length + ignored.length === 0) return { exposed: [], dependencies: [], output: [] };
  const holdsTracked = new Set((await gitRecords(ctx, place, ['ls-files', '-z'])).flatMap(foldersAbove));
  const dependenciesAround = (name: Name): Name | undefined =>
    foldersAbove(name).find((folder) => DEPENDENCY_FOLDER.test(folder) && !holdsTracked.has(folder));
  return {
    exposed: untracked.map((name) => dependenciesAround(name) ?? withoutSlash(name)),
    dependencies: ignored.flatMap((name) => dependenciesAround(name) ?? []),
    output: ignored.filter((name) => dependenciesAround(name) === undefined).map(withoutSlash),
  };
}

/** By the file system's own clock, which on a network need not be this machine's. */
function lastChangeMs(top: string, name: Name): number {
  try {
    return filesUnder(top, name).reduce((latest, file) => Math.max(latest, statAt(top, file)?.ctimeMs ?? 0), 0);
  } catch (error) {
    // A container may leave an ignored folder that its user cannot read.
    if (codeOf(error) !== 'EACCES') throw error;
    return Date.now();
  }
}

async function findEdits(ctx: GitContext, ws: Workspace): Promise<SetupEdit[]> {
  const place = inKeptIndex(ws);
  await git(ctx, place, ['update-index', '-q', '--refresh']);
  return (await rawDiff(ctx, place, 'diff-files', []))
    .filter(({ name, before }) => !isSubmodule(before) && statAt(ws.worktree, name)?.isFile() !== false)
    .map(({ name, before }) => ({ name, entry: before, fingerprint: fingerprintOf(ws.worktree, name) }));
}

/** Records how the worktree now differs from its last checkpoint, as being setup's doing and not the plan's work. */
export async function sealSetup(ctx: GitContext, ws: Workspace): Promise<{ warnings: string[] }> {
  requireSound(ws);
  const mark = await loadKeptIndex(ctx, ws, readMark(ws)?.commit ?? 'HEAD');
  const known = new Set(readKeptOut(ws).made);
  const { exposed, dependencies, output } = await findMade(ctx, ws);
  const made = [...new Set(exposed)].filter((name) => !known.has(name));
  const edits = await findEdits(ctx, ws);

  keepOut(ws, [...made, ...dependencies]);
  fs.mkdirSync(stateFile(ws, 'setupVersions'), { recursive: true });
  for (const edit of edits) {
    if (edit.fingerprint !== 'none') fs.copyFileSync(fileAt(ws.worktree, edit.name), setupVersionFile(ws, edit));
  }
  updateKeptOut(ws, { edits, ignoredOutput: output.map((name) => [name, lastChangeMs(ws.worktree, name)]) });
  writeMark(ws, mark);
  remove(stateFile(ws, 'recreated'));

  const warnings: string[] = [];
  if (made.length > 0) {
    warnings.push(`Setup made files that git does not ignore: ${showNames(made)}. They will not be applied.`);
  }
  if (edits.length > 0) {
    warnings.push(
      `Setup changed tracked files: ${showNames(edits.map(({ name }) => name))}. ` +
        'Such a change is applied only if a step changes the same file.',
    );
  }
  return { warnings };
}
