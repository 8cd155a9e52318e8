import { loadKeptIndex, signature, writeMark } from './kept-index';
import { readKeptOut } from './kept-out';
import { headTrailers, requireSound } from './link';
import { foldersAbove, statAt } from './names';
import { inKeptIndex, inWorktree, ownIndexFile, statOf } from './places';
import { hold } from './refs';
import { forObjects, gitText, type Place } from './run';
import { setupOutputTest } from './setup-output';
import { stage, type Staged } from './stage';
import { privateCommit } from './trees';
import type { Checkpoint, CheckpointRequest, GitContext, Workspace } from './types';

/** Stages the plan's worktree into the index of `place`. */
export function stageWorktree(ctx: GitContext, ws: Workspace, place: Place, ownChanged: boolean): Promise<Staged> {
  return stage(ctx, {
    place,
    own: statOf(ownIndexFile(ws)) === null ? null : inWorktree(ws),
    ownChanged,
    keptOut: readKeptOut(ws),
    isSetupOutput: setupOutputTest(ws),
    maxFileBytes: ws.maxFileBytes,
    nestedRepositories: 'hold',
  });
}

/** Commits the worktree's files under a private ref. Its HEAD and its own index stay as they are. */
export async function takeCheckpoint(ctx: GitContext, ws: Workspace, request: CheckpointRequest): Promise<Checkpoint> {
  requireSound(ws);
  const place = inKeptIndex(ws);
  const before = await loadKeptIndex(ctx, ws, request.parent);
  const staged = await stageWorktree(ctx, ws, place, before.ownIndex !== signature(ownIndexFile(ws)));
  const trees = 1 + new Set(staged.touched.flatMap(foldersAbove)).size;
  const tree = staged.touched.length > 0 ? await gitText(ctx, forObjects(place, trees), ['write-tree']) : before.tree;
  const changed = tree !== before.tree;

  let commit = request.parent;
  if (changed) {
    const message = `${request.label}\n\n${await headTrailers(ctx, ws)}`;
    commit = await privateCommit(ctx, place, tree, request.parent, message);
    await hold(ctx, ws.origin, ws.planId, `checkpoints/${request.name}`, commit);
  }

  // A nested repository is noticed only once, since its files are ordinary ones from then on.
  const histories = before.unheld.filter((name) => name.endsWith('/.git') && statAt(ws.worktree, name) !== null);
  writeMark(ws, { commit, tree, unheld: [...new Set([...histories, ...staged.unheld])] });
  return { commit, changed, warnings: staged.warnings };
}
