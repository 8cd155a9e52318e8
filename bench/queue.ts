// What a submission and a step cost with a long queue behind them.

import assert from 'node:assert/strict';
import { gate, type Sandbox } from '../test/support/sandbox';
import { type Belay, startBelay } from './belay';
import { inSandbox, median, timed, written } from './measure';
import { atMost, FLAT, type Row } from './report';
import { idle, mark } from './steps';

const QUEUED = 100;
const STEPS = 100;
/** With the plan that is timed, these fill the default number of slots. */
const BLOCKERS = 3;

interface Queue {
  /** What the plans wait for: in words, and as their reason's code. */
  waitsFor: string;
  reason: string;
  /** Sees to it that later plans have to wait, and returns what submits one. */
  hold(box: Sandbox, engine: Belay, running: string): Promise<() => Promise<unknown>>;
}

const QUEUES: Queue[] = [
  {
    waitsFor: 'a slot',
    reason: 'parallel-limit',
    async hold(box, engine) {
      for (let count = 0; count < BLOCKERS; count++) await engine.submit([`${mark('blocked')}; sleep 600`]);
      await written(box, 'blocked', BLOCKERS);
      return () => engine.submit(['true']);
    },
  },
  {
    waitsFor: 'each other',
    reason: 'dependency',
    hold: async (_box, engine, after) => async () => (after = await engine.submit(['true'], { after })),
  },
  {
    waitsFor: 'memory',
    reason: 'machine-busy',
    async hold(box, engine) {
      box.settings({ minFreeMemory: '1000000GB' });
      return () => engine.submit(['true']);
    },
  },
];

async function beside(box: Sandbox, { waitsFor, reason, hold }: Queue): Promise<Row[]> {
  const engine = await startBelay(box);
  const stage = (name: string): string[] => [gate(`go-${name}`), mark(name), ...idle(STEPS - 1), mark(name)];
  const running = await engine.submit([mark('begun'), ...stage('short'), ...stage('long'), 'sleep 600']);
  await written(box, 'begun');
  const submit = await hold(box, engine, running);

  let queued = 0;
  const costsAt = async (name: string, length: number) => {
    const submissions = [];
    for (; queued < length; queued++) submissions.push(await timed(submit));
    box.open(`go-${name}`);
    await written(box, name);
    const stepsMs = await timed(() => written(box, name, 2));
    const { plans } = await engine.request('belay/list', { states: ['queued'] });
    assert.equal(plans.filter((plan) => plan.reason?.code === reason).length, length);
    return { submit: median(submissions.slice(-QUEUED)), step: stepsMs / STEPS };
  };
  const [short, long] = [await costsAt('short', QUEUED), await costsAt('long', 10 * QUEUED)];
  return (['submit', 'step'] as const).map((cost) => {
    const work = `growth: one ${cost}, ${(10 * QUEUED).toLocaleString('en')} wait for ${waitsFor}`;
    return atMost({ work, unit: 'ms', belay: long[cost], reference: short[cost], of: `${QUEUED} wait` }, FLAT);
  });
}

export async function longQueue(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const queue of QUEUES) rows.push(...(await inSandbox((box) => beside(box, queue))));
  return rows;
}
