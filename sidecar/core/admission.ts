// Whether a queued plan may start now, and if not, what it waits for.

import { formatBytes, plural } from '../protocol/format';
import type { QueuedReason, Seat } from '../protocol/states';
import { advance, isChore, nextWork, seatOf, upcomingSeat, type Work } from './agenda';
import { clockTime } from './calendar';
import { capInForce, currentRoute, fallBack, fallbacksOf, priceProblem, reportsCost } from './crew';
import { awaitDependency, type Dependency } from './dependency';
import { type Draft, setStatus } from './draft';
import { type Hold, holdOn } from './holds';
import { formatMicro, toMicro } from './money';
import { type Plan, type Route, runOf, type Status } from './plan';
import { skipReader } from './recovery';

export interface Conditions {
  /** The plans that are processing. */
  running: readonly Plan[];
  /** Null where the system cannot measure it. */
  loadPerCore: number | null;
  freeMemoryBytes: number | null;
  spentToday: number;
  /** The plan that this one follows; null when it has been deleted, or there is none. */
  dependency: Dependency | null;
}

export interface Admitted {
  work: Work;
  /** The most that the attempt may spend, and how much of that is set aside from the daily cap. */
  budget: number | null;
  reserved: number;
}

function wait(reason: QueuedReason, message: string): Status {
  return { state: 'queued', reason, message };
}

/** Chores take no slot: a reset or an apply should not wait behind hours of other work. */
function slotsInUse(running: readonly Plan[]): number {
  return running.filter((plan) => !isChore(plan.attempts.at(-1)?.kind ?? 'step')).length;
}

function machineGate({ plan, world: { machine } }: Draft, conditions: Conditions): Status | null {
  const { loadPerCore, freeMemoryBytes } = conditions;
  if (slotsInUse(conditions.running) >= machine.maxParallel) {
    return wait(
      'parallel-limit',
      `Waiting for a free slot: ${plural(machine.maxParallel, 'plan')} may run at once (maxParallel).`,
    );
  }
  if (plan.attempts.length > 0) return null;
  if (machine.maxLoad > 0 && loadPerCore !== null && loadPerCore > machine.maxLoad) {
    const load = loadPerCore.toFixed(loadPerCore < 1 ? 2 : 1);
    return wait('machine-busy', `Machine busy: load ${load} per core, limit ${machine.maxLoad} (maxLoad).`);
  }
  if (freeMemoryBytes !== null && freeMemoryBytes < machine.minFreeMemoryBytes) {
    const figures = `${formatBytes(freeMemoryBytes)} of memory free, ${formatBytes(machine.minFreeMemoryBytes)} needed`;
    return wait('machine-busy', `Machine busy: ${figures} (minFreeMemory).`);
  }
  return null;
}

export function heldStatus({ world: { now, machine } }: Draft, hold: Hold): Status {
  const when = now < hold.until ? clockTime(hold.until, now) : null;
  const next = when === null ? 'Another plan is trying it now.' : `Belay tries again at ${when}.`;
  if (hold.kind === 'auth') {
    return wait('agent-login', `The login of ${hold.agent} has expired or was refused. Log in to it again. ${next}`);
  }
  const limit = `${hold.agent} has reached a usage limit`;
  if (machine.onLimit === 'stop' && when !== null) {
    const message = `${limit}${hold.stated ? `, until ${when}` : ''}. Belay waits for you, since onLimit is stop.`;
    return { state: 'stuck', reason: 'rate-limit', message };
  }
  return wait('rate-limit', hold.stated && when !== null ? `${limit}; the plan resumes ${when}.` : `${limit}. ${next}`);
}

/** The hold that keeps a route from being used now. Once it is due, one plan at a time may probe the agent. */
function blockingHold(draft: Draft, route: Route, running: readonly Plan[]): Hold | null {
  const hold = holdOn(draft, route.agent);
  if (hold === null || draft.world.now < hold.until) return hold;
  const probed = running.some(({ attempts }) => {
    const attempt = attempts.at(-1);
    return attempt?.agent?.name === route.agent && attempt.startedAt >= hold.since;
  });
  return probed ? hold : null;
}

function agentGate(draft: Draft, seat: Seat, conditions: Conditions): Status | null {
  const { plan, world } = draft;
  const blocked = (route: Route): Hold | null => blockingHold(draft, route, conditions.running);
  let hold = blocked(currentRoute(plan, seat));
  while (hold && fallbacksOf(plan, seat).some((route) => !blocked(route))) {
    fallBack(draft, seat, `${hold.agent} is held for all plans.`);
    hold = blocked(currentRoute(plan, seat));
  }
  if (hold) return heldStatus(draft, hold);

  const problem = capInForce(plan.policy, world.machine) && priceProblem(currentRoute(plan, seat), world.machine);
  if (problem) return { state: 'stuck', reason: 'spend-unknown', message: problem };
  const planCap = plan.policy?.settings.planCapUsd ?? null;
  if (planCap !== null && plan.spend.micro >= toMicro(planCap)) {
    const message = `The plan has spent ${formatMicro(plan.spend.micro)}, and its cap is ${formatMicro(toMicro(planCap))} (planCap).`;
    return { state: 'errored', reason: 'plan-cap', message };
  }
  const left = leftToday(draft, conditions);
  if (left === null || left > 0) return null;
  const cap = toMicro(world.machine.dailyCapUsd ?? 0);
  return wait(
    'daily-cap',
    conditions.spentToday >= cap
      ? `Today's spend is ${formatMicro(conditions.spentToday)}, and the cap is ${formatMicro(cap)} (dailyCap). The plan goes on after midnight.`
      : `What is left of today's cap of ${formatMicro(cap)} (dailyCap) is set aside for plans that are running.`,
  );
}

/** What is left of the daily cap, less what running attempts may still spend unseen. Null with no cap. */
export function leftToday(
  { world }: Pick<Draft, 'world'>,
  conditions: Pick<Conditions, 'running' | 'spentToday'>,
): number | null {
  const cap = world.machine.dailyCapUsd;
  const reserved = conditions.running.reduce((sum, plan) => sum + (runOf(plan)?.reserved ?? 0), 0);
  return cap === null ? null : toMicro(cap) - conditions.spentToday - reserved;
}

/**
 * An agent that tells its cost only at the end cannot be watched, so it gets a share of the daily cap to itself, and
 * stops there. It then goes on with a new share. Other agents are stopped when the ledger reaches the cap.
 */
function allowance(draft: Draft, seat: Seat, conditions: Conditions): Omit<Admitted, 'work'> {
  const { plan, world } = draft;
  const planCap = plan.policy?.settings.planCapUsd ?? null;
  const ofPlan = planCap === null ? Infinity : toMicro(planCap) - plan.spend.micro;
  const today = leftToday(draft, conditions);
  const unseen = today !== null && reportsCost(currentRoute(plan, seat));
  const sharers = unseen ? Math.max(1, world.machine.maxParallel - slotsInUse(conditions.running)) : 1;
  const budget = Math.min(ofPlan, Math.ceil((today ?? Infinity) / sharers));
  return { budget: budget === Infinity ? null : budget, reserved: unseen ? budget : 0 };
}

function applyGate(plan: Plan, running: readonly Plan[]): Status | null {
  const other = running.find((it) => it.attempts.at(-1)?.kind === 'apply' && it.origin.gitDir === plan.origin.gitDir);
  return other ? wait('ready', `Waiting while plan ${other.id} is applied to the same repository.`) : null;
}

/** Returns what to start. Otherwise it leaves the reason in the plan's status, and returns null. */
export function admit(draft: Draft, conditions: Conditions): Admitted | null {
  const { plan } = draft;
  const work = nextWork(plan);
  if (work === null) {
    advance(draft);
    return null;
  }
  const seat = upcomingSeat(plan, work);
  let obstacle = awaitDependency(draft, work, conditions.dependency);
  if (work.kind === 'apply') obstacle ??= applyGate(plan, conditions.running);
  if (seat !== null) obstacle ??= agentGate(draft, seat, conditions);
  if (obstacle && work.kind === 'reader' && 'message' in obstacle) {
    skipReader(draft, obstacle.message);
    return admit(draft, conditions);
  }
  if (seat === 'reader' && plan.start !== null) obstacle = null;
  if (!isChore(work.kind)) obstacle ??= machineGate(draft, conditions);
  if (obstacle) {
    setStatus(draft, obstacle);
    return null;
  }
  const spender = seatOf(work);
  return { work, ...(spender ? allowance(draft, spender, conditions) : { budget: null, reserved: 0 }) };
}

/** Plans that have started go first. Otherwise the order of submission holds, since sorting is stable. */
export function byTurn(a: Plan, b: Plan): number {
  return Number(b.attempts.length > 0) - Number(a.attempts.length > 0) || a.createdAt - b.createdAt;
}
