import type { Writable } from 'node:stream';
import { BelayError } from '../protocol/errors';
import type { FileChange } from '../protocol/views';
import { stageWorktree } from './checkpoint';
import { resetIndex } from './kept-index';
import { requireSound } from './link';
import { gitRecords, textOf } from './names';
import { copyIndex, inRepository, inWorktree, stateFile, statOf, withIndex, withSpareIndex } from './places';
import { git, gitText, treeOf, type Place } from './run';
import type { GitContext, Workspace } from './types';

const SNAPSHOT_TRIES = 3;
/** Plumbing reads few of the user's diff settings, and these flags overrule the rest. */
const DIFF = ['diff-tree', '-r', '-M', '-l1000', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
const STATUSES: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

function inFolder(repo: string): Place {
  return { cwd: repo, config: ['diff.suppressBlankEmpty=false'] };
}

/** The tree that a checkpoint would hold now. It works on a copy of the index, so it disturbs no worker. */
export async function snapshotLive(ctx: GitContext, ws: Workspace, lastCheckpoint: string): Promise<string> {
  for (let tries = 1; ; tries++) {
    if (statOf(stateFile(ws, 'filling')) !== null) return treeOf(ctx, inRepository(ws.origin), lastCheckpoint);
    requireSound(ws);
    try {
      return await withSpareIndex(ws.stateDir, async (file) => {
        const place = withIndex(inWorktree(ws), file);
        copyIndex(stateFile(ws, 'index'), file);
        await resetIndex(ctx, place, file, lastCheckpoint);
        await stageWorktree(ctx, ws, place, true);
        return gitText(ctx, place, ['write-tree']);
      });
    } catch (error) {
      // A running step can remove or shorten a file while git reads it.
      if (tries === SNAPSHOT_TRIES || !(error instanceof BelayError)) throw error;
    }
  }
}

export async function listChanges(ctx: GitContext, repo: string, from: string, to: string): Promise<FileChange[]> {
  const records = await gitRecords(ctx, inFolder(repo), [...DIFF, '-z', '--raw', '--numstat', from, to, '--']);
  let at = 0;
  const next = (): string => textOf(records[at++] ?? '');
  const changes: FileChange[] = [];
  while (records[at]?.startsWith(':')) {
    const status = STATUSES[next().split(' ')[4]?.[0] ?? ''] ?? 'modified';
    const earlier = status === 'renamed' ? next() : null;
    changes.push({ status, path: next(), from: earlier, added: null, removed: null });
  }
  // The line counts follow, in the same order.
  for (const change of changes) {
    const [added, removed] = next().split('\t');
    if (change.status === 'renamed') at += 2;
    if (added !== '-') Object.assign(change, { added: Number(added), removed: Number(removed) });
  }
  return changes;
}

/** A file as git stores it; null when the tree has no such file. */
export async function readFile(ctx: GitContext, repo: string, tree: string, path: string): Promise<Buffer | null> {
  if (path.includes('\0') || path.split('/').some((part) => ['', '.', '..'].includes(part))) return null;
  const place = inFolder(repo);
  const [entry] = await gitRecords(ctx, place, ['ls-tree', '-z', '--full-tree', '--', tree, `:(literal)${path}`]);
  const [, type, id = ''] = entry?.split(/[ \t]/) ?? [];
  if (type === 'commit') return Buffer.from(`Subproject commit ${id}\n`);
  return type === 'blob' ? (await git(ctx, place, ['cat-file', 'blob', id])).stdout : null;
}

/** Streams the patch, or its summary, to `out`, and leaves `out` open. */
export async function writePatch(
  ctx: GitContext,
  repo: string,
  from: string,
  to: string,
  options: { stat: boolean; colour: boolean; binary?: boolean },
  out: Writable,
): Promise<void> {
  const format = [
    options.stat ? '--stat' : options.binary ? '--binary' : '--patch',
    options.colour ? '--color=always' : '--no-color',
  ];
  await git(ctx, inFolder(repo), [...DIFF, ...format, from, to, '--'], { out });
}
