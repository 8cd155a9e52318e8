// An agent that has hit a usage limit, or whose login has expired, is held for every plan at once.

import type { Draft } from './draft';

export interface Hold {
  agent: string;
  kind: 'rate-limit' | 'auth';
  since: number;
  /** From then on one plan at a time may try the agent, until one gets an answer. */
  until: number;
  /** Whether the provider named that time. */
  stated: boolean;
  strikes: number;
  /** The plan that met it first. */
  reporter: string;
}

const MINUTE_MS = 60_000;
const MAX_BACKOFF_MS = 30 * MINUTE_MS;
/** A hold that no plan has tried for this long says nothing about the agent any more. */
const FORGET_AFTER_MS = 60 * MINUTE_MS;

export function holdOn({ world, holds }: Pick<Draft, 'world' | 'holds'>, agent: string): Hold | null {
  const hold = holds.has(agent) ? holds.get(agent) : world.holds.get(agent);
  return hold && world.now - hold.until < FORGET_AFTER_MS ? hold : null;
}

export function placeHold(draft: Draft, agent: string, kind: Hold['kind'], statedAt: number | null): Hold {
  const { now } = draft.world;
  const found = holdOn(draft, agent);
  const earlier = found?.kind === kind ? found : null;
  // Plans that were already running all meet the same limit. Only a failed probe is a further strike.
  if (earlier && now < earlier.until && (statedAt ?? 0) <= earlier.until) return earlier;
  const strikes = (earlier?.strikes ?? 0) + 1;
  const backoff = (firstMs: number): number => now + Math.min(firstMs * 2 ** (strikes - 1), MAX_BACKOFF_MS);
  const hold: Hold = {
    agent,
    kind,
    since: now,
    until: statedAt === null ? backoff(MINUTE_MS) : Math.max(statedAt, backoff(1000)),
    stated: statedAt !== null,
    strikes,
    reporter: earlier?.reporter ?? draft.plan.id,
  };
  draft.holds.set(agent, hold);
  return hold;
}

/** An answer to an attempt that began before the hold was under way already, and proves nothing. */
export function liftHold(draft: Draft, agent: string, attemptStartedAt: number): void {
  const hold = holdOn(draft, agent);
  if (hold && attemptStartedAt >= hold.since) draft.holds.set(agent, null);
}

/** A person may have logged in, or paid for more: try the plan's agents now. */
export function probeNow(draft: Draft, kinds: Hold['kind'][]): void {
  for (const route of Object.values(draft.plan.policy?.crew ?? {}).flat()) {
    const hold = holdOn(draft, route.agent);
    if (hold && kinds.includes(hold.kind)) draft.holds.set(route.agent, { ...hold, until: draft.world.now });
  }
}
