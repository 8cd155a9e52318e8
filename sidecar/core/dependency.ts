// A plan submitted with --after starts from the other plan's result, and is applied after it.

import type { Work } from './agenda';
import { type Draft, record } from './draft';
import { headCommit } from './history';
import { type Plan, reasonOf, type Status } from './plan';

export type Dependency = Plan;

/** The commit that holds the plan's finished work; null while there is none. */
export function resultOf(plan: Plan): string | null {
  const finished = plan.verification.stage === 'passed' && plan.status.state !== 'cancelled' && plan.pause === null;
  return plan.landed?.commit ?? (plan.landed || finished ? headCommit(plan) : null);
}

function awaitResult(draft: Draft, dependency: Dependency | null): Status | null {
  const { plan } = draft;
  const failed = (message: string): Status => ({ state: 'errored', reason: 'dependency-failed', message });
  if (dependency === null) {
    return failed(`Plan ${plan.after}, which this one follows, was deleted. Resume this plan to run it without.`);
  }
  const { state } = dependency.status;
  plan.start = resultOf(dependency);
  if (plan.start !== null) {
    record(draft, 'info', 'dependency-ready', `Starting on top of the result of plan ${dependency.id}.`);
    return null;
  }
  if (state === 'errored' || state === 'cancelled') {
    const what = state === 'errored' ? 'has errored' : 'was cancelled';
    return failed(`Plan ${dependency.id}, which this one follows, ${what}. This plan goes on when that one does.`);
  }
  const why =
    state === 'stuck' || state === 'review' ? `, which waits for you (${state}, ${reasonOf(dependency)})` : '';
  return { state: 'queued', reason: 'dependency', message: `Waiting for plan ${dependency.id}${why}.` };
}

/** What stands in the way of `work`, if anything. */
export function awaitDependency(draft: Draft, work: Work, dependency: Dependency | null): Status | null {
  const { plan } = draft;
  if (work.kind === 'prepare' && plan.start === null) return awaitResult(draft, dependency);
  if (work.kind !== 'apply' || work.landing || dependency === null) return null;
  if (dependency.landed) {
    // Branches that are made for review stack, as the plans do.
    const branch = dependency.landed.branch;
    if (work.branch !== null && branch !== null) plan.origin = { ...plan.origin, branch };
    return null;
  }
  if (work.automatic || dependency.chores.some((chore) => chore.kind === 'apply')) {
    return { state: 'queued', reason: 'dependency', message: `Waiting until plan ${dependency.id} is applied.` };
  }
  plan.chores = plan.chores.slice(1);
  const message = `This plan builds on plan ${dependency.id}. Apply that one first: belay apply ${dependency.id}`;
  return { state: 'review', reason: 'apply-blocked', message };
}

/** Whether the scheduler looks at the plan: it is queued, or it goes on as soon as the plan that it follows does. */
export function isWaiting(plan: Plan): boolean {
  return plan.status.state === 'queued' || reasonOf(plan) === 'dependency-failed';
}
