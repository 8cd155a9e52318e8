import fs from 'node:fs';
import { branchObstacle, operationInProgress, operationOnBranch, uncommitted } from './checkout';
import { fingerprintOf, keptOutTest, readKeptOut } from './kept-out';
import { branchOf, busyReason, checkoutFor, land, overlap, takeBackHalfLanding, tipOf, unwritable } from './landing';
import { headAt, requireRepository, worktreeHead, worktreeIsSound } from './link';
import { fileAt, gitRecords, showNames, statAt, type Name } from './names';
import { adminDir, inRepository, inWorktree, samePath } from './places';
import { git, gitText, isAncestor, resolve, treeOf } from './run';
import { commitAsUser, identityIn, mergeChange, removeScratch, treeWith, unmergedNames, type Merge } from './scratch';
import { isOnlyIn } from './submodules';
import { isSubmodule, objectOf, rawDiff, treeChanges } from './trees';
import type { ApplyRequest, ApplyResult, GitContext, Landing, Workspace } from './types';

export { judgeLanding } from './landing';

/** How often the commit is built again because the branch moved meanwhile. */
const BUILD_TRIES = 5;

interface Job {
  ctx: GitContext;
  ws: Workspace;
  request: ApplyRequest;
  beforeLanding: (landing: Landing) => void;
}

const namesOf = (changes: { name: Name }[]): Set<Name> => new Set(changes.map(({ name }) => name));
const blocked = (message: string): ApplyResult => ({ kind: 'blocked', message });
const again = (ws: Workspace): string => `run \`belay apply ${ws.planId}\` again`;
const toBranch = (ws: Workspace): string => `\`belay apply ${ws.planId} --branch NAME\` puts the work on a new branch`;
const waysOut = (ws: Workspace, reason: string): ApplyResult =>
  blocked(`${reason}, then ${again(ws)}. Or ${toBranch(ws)}.`);

/** Where the plan's branch is now; where it was, if it has gone. */
async function currentTip({ ctx, ws }: Job): Promise<string> {
  const { branch, commit } = ws.origin;
  return (await tipOf(ctx, ws, branch === null ? 'HEAD' : `refs/heads/${branch}`)) ?? commit;
}

/** The files in which a merge may have left conflict markers. `git add` makes git forget a conflict, resolved or not. */
async function maybeConflicted(job: Job): Promise<Name[]> {
  const { ctx, ws, request } = job;
  const unmerged = await unmergedNames(ctx, inWorktree(ws));
  const merged = await mergedIn(job, await currentTip(job));
  if (merged === null) return unmerged;
  const place = inRepository(ws.origin);
  const brought = namesOf(await treeChanges(ctx, place, request.start, merged));
  const gained = namesOf(await rawDiff(ctx, place, 'diff-tree', ['-G^<{7} HEAD', merged, request.result]));
  return [...unmerged, ...[...gained].filter((name) => brought.has(name))];
}

/** The conflicts that git cannot mark in a file: one side deleted it, or it is binary. Only `git add` says they are settled. */
async function unmarkedConflicts({ ctx, ws }: Job): Promise<Name[]> {
  const records = await gitRecords(ctx, inWorktree(ws), ['ls-files', '-z', '--unmerged']);
  const staged = new Set(records.map((record) => record.replace(/^\S+ \S+ /, '')));
  return [...new Set([...staged].map((record) => record.slice('1\t'.length)))].filter(
    (name) =>
      statAt(ws.worktree, name)?.isFile() &&
      (!staged.has(`2\t${name}`) ||
        !staged.has(`3\t${name}`) ||
        fs.readFileSync(fileAt(ws.worktree, name)).includes(0)),
  );
}

/** The submodules that the plan moves to a commit which would go when the worktree does. */
async function strandedSubmodules({ ctx, ws, request }: Job): Promise<Name[]> {
  const stranded: Name[] = [];
  for (const { name, after } of await treeChanges(ctx, inRepository(ws.origin), request.start, request.result)) {
    if (isSubmodule(after) && (await isOnlyIn(ctx, ws.worktree, ws.origin.repo, name, objectOf(after))))
      stranded.push(name);
  }
  return stranded;
}

/** Why the worktree's files are not fit to commit: a merge there, perhaps the way out of a conflict, is unfinished. */
async function unfinishedInWorktree(job: Job): Promise<string | null> {
  const { ws } = job;
  if (!worktreeIsSound(ws)) return null;
  const marked = (await maybeConflicted(job)).filter(
    (name) =>
      statAt(ws.worktree, name)?.isFile() && /^<{7} /m.test(fs.readFileSync(fileAt(ws.worktree, name), 'latin1')),
  );
  if (marked.length > 0) return `Conflict markers remain in ${showNames(marked)}, in ${ws.worktree}. Resolve them`;
  const unmarked = await unmarkedConflicts(job);
  if (unmarked.length > 0) {
    return `Conflicts remain in ${showNames(unmarked)}, in ${ws.worktree}. Settle each with \`git add\` or \`git rm\``;
  }
  const stranded = await strandedSubmodules(job);
  if (stranded.length > 0) {
    return (
      `The plan moves submodule ${showNames(stranded)} to a commit that exists only in ${ws.worktree}. ` +
      'Push it from inside that submodule, or fetch it into your own copy of the submodule'
    );
  }
  const rebasing = operationInProgress(adminDir(ws)) === 'rebase';
  return rebasing ? `A rebase is in progress in the plan's worktree, ${ws.worktree}. Finish or abort it` : null;
}

/** The newest commit of `tip` that has been merged into the plan's worktree since its start, if any has. */
async function mergedIn({ ctx, ws, request }: Job, tip: string): Promise<string | null> {
  const place = inRepository(ws.origin);
  const known = worktreeIsSound(ws)
    ? [await worktreeHead(ctx, ws), await resolve(ctx, inWorktree(ws), 'MERGE_HEAD')]
    : [await headAt(ctx, ws, request.result)];
  const heads = known.filter((head): head is string => head !== null && head !== request.start);
  if (heads.length === 0) return null;
  const common = await gitText(ctx, place, ['merge-base', tip, ...heads], { allow: [1] });
  return common === '' || (await isAncestor(ctx, place, common, request.start)) ? null : common;
}

/**
 * The plan's files after `merged` was merged into its worktree, and what they differ from only by the plan's change.
 * Checkpoints miss what a merge does to a submodule or to a file of setup's, and the plan must not seem to undo that.
 */
async function changeAfterMerge({ ctx, ws, request }: Job, merged: string): Promise<{ base: string; result: string }> {
  const place = inRepository(ws.origin);
  const { start } = request;
  const fork = await gitText(ctx, place, ['merge-base', merged, start], { allow: [1] });
  // What the plan only started from, such as uncommitted work, is still no part of its change.
  const base = fork === '' || fork === start ? merged : (await mergeChange(ctx, ws, fork, start, merged)).tree;

  const keptOut = readKeptOut(ws);
  const isKeptOut = keptOutTest(ws.worktree, keptOut);
  const isSetups = (name: Name): boolean =>
    (isKeptOut(name) && statAt(ws.worktree, name) !== null) ||
    keptOut.edits.some((edit) => edit.name === name && edit.fingerprint === fingerprintOf(ws.worktree, name));
  const seen = namesOf(await treeChanges(ctx, place, start, request.result));
  const missed = (await treeChanges(ctx, place, start, base)).filter(
    ({ name, before, after }) => !seen.has(name) && (isSubmodule(before) || isSubmodule(after) || isSetups(name)),
  );
  return { base, result: await treeWith(ctx, ws, request.result, missed, 'after') };
}

/** The plan's change, made on top of `tip`. */
async function mergeOnto(job: Job, tip: string): Promise<Merge> {
  const { ctx, ws, request } = job;
  const merged = await mergedIn(job, tip);
  const { base, result } =
    merged === null ? { base: request.start, result: request.result } : await changeAfterMerge(job, merged);
  if (base === tip) return { tree: await treeOf(ctx, inRepository(ws.origin), result), conflicts: [] };
  return mergeChange(ctx, ws, base, result, tip);
}

/** The files in which the plan builds on changes that `tip` lacks. No merge in the worktree can make up for those. */
async function missingFrom({ ctx, ws, request }: Job, tip: string): Promise<Set<Name>> {
  const place = inRepository(ws.origin);
  const fork = await gitText(ctx, place, ['merge-base', tip, request.start], { allow: [1] });
  if (fork === '' || fork === request.start) return new Set();
  const withStart = await mergeChange(ctx, ws, fork, request.start, tip);
  const lacking = namesOf(await treeChanges(ctx, place, tip, withStart.tree));
  const { conflicts } = await mergeChange(ctx, ws, request.start, request.result, fork);
  return new Set(conflicts.filter((name) => lacking.has(name)));
}

async function explainConflict(job: Job, names: Name[], tip: string, top: string | null): Promise<ApplyResult> {
  const { ctx, ws, request } = job;
  const dirty = new Set(top === null || request.start === ws.origin.commit ? [] : await uncommitted(ctx, top));
  const startedFrom = names.filter((name) => dirty.has(name));
  if (startedFrom.length > 0) {
    return waysOut(ws, `The plan builds on your uncommitted work in ${showNames(startedFrom)}. Commit that work`);
  }
  const target = ws.origin.branch ?? 'HEAD';
  const missing = await missingFrom(job, tip);
  const unfounded = names.filter((name) => missing.has(name));
  if (unfounded.length > 0) {
    return waysOut(
      ws,
      `The plan builds on changes to ${showNames(unfounded)} that ${target} does not have. ` +
        `They are in ${request.start.slice(0, 12)}, which the plan started from. Commit them to ${target}`,
    );
  }
  const named = (await identityIn(ctx, inRepository(ws.origin))) !== null;
  const committing = named ? 'git' : 'git -c user.name=Belay -c user.email=belay@localhost';
  // Not `git add -A`, which would take in the secrets and large files that checkpoints leave out.
  const commands =
    `git read-tree ${request.result.slice(0, 12)} && ${committing} commit -a --no-verify --allow-empty -m plan && ` +
    `${committing} merge --no-ff --no-edit --no-verify ${tip.slice(0, 12)}`;
  return waysOut(
    ws,
    `The plan conflicts with ${target} in ${showNames(names)}. ` +
      `In its worktree, ${ws.worktree}, run \`${commands}\` and resolve the conflicts`,
  );
}

/** Why the checkout at `top` cannot go from commit `tip` to `tree`. */
async function hindrance(
  ctx: GitContext,
  ws: Workspace,
  top: string,
  tip: string,
  tree: string,
): Promise<string | null> {
  const changes = await treeChanges(ctx, inRepository(ws.origin), tip, tree);
  const names = await overlap(ctx, top, changes);
  if (names.length > 0) {
    return `The plan would overwrite your uncommitted work in ${showNames(names)}. Commit, stash or move that work`;
  }
  const folders = unwritable(top, changes);
  return folders.length > 0 ? `These folders of ${top} are read-only: ${showNames(folders)}. Make them writable` : null;
}

function commitRefused(ws: Workspace, cause: string): ApplyResult {
  return blocked(
    `git refused the commit:\n${cause}\nFix that, in the plan's worktree (${ws.worktree}) if it concerns the files, ` +
      `then ${again(ws)}. --message gives another commit message.`,
  );
}

/** Null when the branch moved meanwhile, so that the commit must be built again. */
async function commitOnBranch(job: Job): Promise<ApplyResult | null> {
  const { ctx, ws, request } = job;
  const { branch } = ws.origin;
  const ref = branch === null ? 'HEAD' : `refs/heads/${branch}`;
  const tip = await tipOf(ctx, ws, ref);
  let top = await checkoutFor(ctx, ws, ref);
  if (tip === null || (branch === null && top === null)) {
    const what = branch === null ? 'The detached HEAD' : `The branch ${branch}`;
    return blocked(`${what} that the plan started from is gone. ${toBranch(ws)}.`);
  }
  if (top !== null && samePath(top, ws.worktree)) {
    // A step checked the branch out. The plan's own files must not be taken for a checkout to update.
    await git(ctx, inWorktree(ws), ['update-ref', '--no-deref', 'HEAD', tip]);
    top = null;
  }
  const operation = branch === null ? null : operationOnBranch(ws.origin, branch);
  if (operation !== null) return waysOut(ws, `A ${operation} of ${branch} is in progress. Finish or abort it`);
  const busy = await busyReason(ctx, ws, ref, top);
  if (busy !== null) return waysOut(ws, busy);

  const merge = await mergeOnto(job, tip);
  if (merge.conflicts.length > 0) return explainConflict(job, merge.conflicts, tip, top);
  if (merge.tree === (await treeOf(ctx, inRepository(ws.origin), tip)))
    return { kind: 'applied', commit: null, branch };
  const moved = async (): Promise<boolean> =>
    (await tipOf(ctx, ws, ref)) !== tip || (await checkoutFor(ctx, ws, ref)) !== top;
  const early = top === null ? null : await hindrance(ctx, ws, top, tip, merge.tree);
  if (early !== null) return (await moved()) ? null : waysOut(ws, early);

  const made = await commitAsUser(ctx, ws, merge.tree, tip, request.message);
  if (made.kind === 'refused') return commitRefused(ws, made.cause);
  // Hooks take time and can change files, so everything is looked at once more.
  const late =
    (await busyReason(ctx, ws, ref, top)) ?? (top === null ? null : await hindrance(ctx, ws, top, tip, made.commit));
  if (await moved()) return null;
  if (late !== null) return waysOut(ws, late);

  const result = await finish(job, { ref, from: tip, to: made.commit }, top, made.warnings);
  return result.kind === 'blocked' && (await moved()) ? null : result;
}

/** The parent and tree for a new branch. This never conflicts: at worst the branch holds the plan's files as they are. */
async function branchContent(job: Job): Promise<{ parent: string; tree: string }> {
  const { ctx, ws, request } = job;
  const place = inRepository(ws.origin);
  const { commit } = ws.origin;
  const tip = await currentTip(job);
  if (request.start !== commit && tip !== commit) {
    // What the plan started from may have been committed since. The new branch then need not repeat it.
    const start = await mergeChange(ctx, ws, commit, request.start, tip);
    const committed = start.conflicts.length === 0 && start.tree === (await treeOf(ctx, place, tip));
    const merge = committed ? await mergeOnto(job, tip) : null;
    if (merge?.conflicts.length === 0) return { parent: tip, tree: merge.tree };
  }
  const merged = await mergedIn(job, tip);
  if (merged === null) return { parent: commit, tree: await treeOf(ctx, place, request.result) };
  return { parent: merged, tree: (await changeAfterMerge(job, merged)).result };
}

async function commitOnNewBranch(job: Job, name: string): Promise<ApplyResult> {
  const { ctx, ws, request } = job;
  const obstacle = await branchObstacle(ctx, ws.origin, name);
  if (obstacle !== null) return blocked(`${obstacle} With another name, ${toBranch(ws)}.`);
  const { parent, tree } = await branchContent(job);
  if (tree === (await treeOf(ctx, inRepository(ws.origin), parent))) {
    return { kind: 'applied', commit: null, branch: null };
  }
  const made = await commitAsUser(ctx, ws, tree, parent, request.message);
  if (made.kind === 'refused') return commitRefused(ws, made.cause);
  return finish(job, { ref: `refs/heads/${name}`, from: null, to: made.commit }, null, made.warnings);
}

async function finish(job: Job, landing: Landing, top: string | null, warnings: string[]): Promise<ApplyResult> {
  const { ctx, ws } = job;
  // Before the landing, so that nothing can fail once it has happened.
  await removeScratch(ws);
  ctx.signal?.throwIfAborted();
  job.beforeLanding(landing);
  const cause = await land(ctx, ws, landing, top);
  if (cause !== null) return waysOut(ws, `git could not land the commit:\n${cause}\nFix that`);
  const applied = { kind: 'applied', commit: landing.to, branch: branchOf(landing.ref) } as const;
  return warnings.length > 0 ? { ...applied, warnings } : applied;
}

/** Makes the plan's change one commit, away from the checkout, and then lands it. */
export async function applyPlan(
  ctx: GitContext,
  ws: Workspace,
  request: ApplyRequest,
  beforeLanding: (landing: Landing) => void,
): Promise<ApplyResult> {
  requireRepository(ws);
  const job = { ctx, ws, request, beforeLanding };
  const unfinished = (await takeBackHalfLanding(ctx, ws)) ?? (await unfinishedInWorktree(job));
  if (unfinished !== null) return blocked(`${unfinished}, then ${again(ws)}.`);
  if ((await treeChanges(ctx, inRepository(ws.origin), request.start, request.result)).length === 0) {
    return { kind: 'applied', commit: null, branch: request.newBranch === null ? ws.origin.branch : null };
  }
  try {
    if (request.newBranch !== null) return await commitOnNewBranch(job, request.newBranch);
    for (let tries = 0; tries < BUILD_TRIES; tries++) {
      const result = await commitOnBranch(job);
      if (result !== null) return result;
    }
    return waysOut(ws, `${ws.origin.branch ?? 'HEAD'} keeps moving. Wait until it is still`);
  } finally {
    await removeScratch(ws);
  }
}
