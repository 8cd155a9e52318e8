// Keeps the caps. An agent whose tokens have a price is watched, and stopped when the ledger reaches a cap. One that
// tells its cost only at the end cannot be: it gets a share of the daily cap to itself, stops there, and then goes on
// with a new share.

import { localDay } from './calendar';
import { priceOf, routesLeft } from './crew';
import type { Draft, World } from './draft';
import { formatMicro, toMicro } from './money';
import { type Plan, type Route, runOf, type Status } from './plan';

export interface Spending {
  /** The plans that are processing. */
  running: readonly Plan[];
  spentToday: number;
}

/** The most that an attempt may spend, and how much of that is set aside from the daily cap. */
export interface Allowance {
  budget: number | null;
  reserved: number;
}

/** However many slots are free, a share is not cut finer than this: each one that runs out interrupts its agent. */
const MAX_SHARES = 4;

/** Infinite when there is no cap. */
function microOf(capUsd: number | null | undefined): number {
  return typeof capUsd === 'number' ? toMicro(capUsd) : Infinity;
}

/** What is left of the daily cap, less what running attempts may still spend unseen. */
function leftToday({ machine }: World, { running, spentToday }: Spending): number {
  const reserved = running.reduce((sum, plan) => sum + (runOf(plan)?.reserved ?? 0), 0);
  return microOf(machine.dailyCapUsd) - spentToday - reserved;
}

/** Stops a plan whose cap, or the day's, has been spent. */
export function capGate({ plan, world }: Draft, { spentToday }: Spending): Status | null {
  const planCap = microOf(plan.policy?.settings.planCapUsd);
  if (plan.spend.micro >= planCap) {
    const message = `The plan has spent ${formatMicro(plan.spend.micro)}, and its cap is ${formatMicro(planCap)} (planCap).`;
    return { state: 'errored', reason: 'plan-cap', message };
  }
  const dailyCap = microOf(world.machine.dailyCapUsd);
  if (spentToday < dailyCap) return null;
  const message = `Today's spend is ${formatMicro(spentToday)}, and the cap is ${formatMicro(dailyCap)} (dailyCap). The plan goes on after midnight.`;
  return { state: 'queued', reason: 'daily-cap', message };
}

export function shareGate({ world }: Draft, spending: Spending): Status | null {
  if (leftToday(world, spending) > 0) return null;
  const cap = formatMicro(microOf(world.machine.dailyCapUsd));
  const message = `What is left of today's cap of ${cap} (dailyCap) is set aside for plans that are running.`;
  return { state: 'queued', reason: 'daily-cap', message };
}

/** How often in a row the plan's agent has been stopped today. */
function pausesToday({ plan: { attempts }, world }: Draft): number {
  const today = localDay(world.now);
  const other = attempts.findLastIndex((it) => it.outcome !== 'cancelled' || localDay(it.startedAt) !== today);
  return attempts.length - 1 - other;
}

function shareOf(draft: Draft, spending: Spending): number {
  const { world } = draft;
  const agents = spending.running.filter((other) => other.attempts.at(-1)?.agent);
  const holders = agents.filter((other) => runOf(other)?.reserved).length;
  // Shares that are too small for a single call would use up the cap and finish nothing. So they grow.
  const parts = Math.min(MAX_SHARES, world.machine.maxParallel - holders) / 2 ** pausesToday(draft);
  // Watched agents spend from what is not set aside, and would be stopped if that were nothing.
  return Math.ceil(leftToday(world, spending) / Math.max(parts, agents.length > holders ? 2 : 1));
}

export function allowance(draft: Draft, route: Route, spending: Spending): Allowance {
  const { plan, world } = draft;
  const unseen = world.machine.dailyCapUsd !== null && priceOf(route, world.machine) === null;
  const ofPlan = microOf(plan.policy?.settings.planCapUsd) - plan.spend.micro;
  const budget = Math.min(ofPlan, unseen ? shareOf(draft, spending) : leftToday(world, spending));
  return { budget: budget === Infinity ? null : budget, reserved: unseen ? budget : 0 };
}

/** The running plans whose agents must stop for the daily cap. Each is admitted anew, or told what it waits for. */
export function overDailyCap(world: World, spending: Spending): Plan[] {
  const left = leftToday(world, spending);
  if (left === Infinity) return [];
  return spending.running.filter((plan) => {
    const [run, agent] = [runOf(plan), plan.attempts.at(-1)?.agent];
    if (!run || !agent) return false;
    if (run.reserved > 0) return left < 0;
    // An attempt that is neither watched nor within a share began before there was a cap.
    const [route] = routesLeft(plan, agent.seat);
    return left <= 0 || (run.spent === 0 && route !== undefined && priceOf(route, world.machine) === null);
  });
}
