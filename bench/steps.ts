// What one step costs: beside the peers, in a long plan, and with a long queue behind it.

import assert from 'node:assert/strict';
import { gate, type Sandbox } from '../test/support/sandbox';
import { type Belay, startBelay } from './belay';
import { withBullmq } from './bullmq';
import { median, timed, written } from './measure';
import { startPueue } from './pueue';
import { atMost, faster, FLAT, type Row } from './report';

const STEPS = 100;
const QUEUED = 50;
const STEPS_BESIDE_QUEUE = 40;
/** With the plan that is timed, these fill the default number of slots. */
const BLOCKERS = 3;

/** Each changes a file, so that every checkpoint has a commit to write and flush. */
const edits = (count: number): string[] => Array.from({ length: count }, (_, step) => `echo ${step} > step.txt`);
const idle = (count: number): string[] => Array.from({ length: count }, () => 'true');
const mark = (name: string): string => `echo >> "$OUT/${name}"`;

/** From the submission until the plan is shown as ready, so making the worktree is included. */
async function stepMs(engine: Belay, commands: string[]): Promise<number> {
  return (await timed(async () => engine.shown(await engine.submit(commands), 'review'))) / commands.length;
}

export async function step(box: Sandbox): Promise<Row[]> {
  const [engine, pueue] = [await startBelay(box), await startPueue(box)];
  const commands = edits(STEPS);
  const ending = (name: string): string[] => commands.with(-1, `${commands.at(-1)}; ${mark(name)}`);

  const own = [await stepMs(engine, commands)];
  // Pueue runs one task at a time by default. Adding them is not timed.
  await pueue.command('pause');
  for (const command of ending('pueue')) await pueue.add(command);
  const pueueMs = await timed(() => pueue.command('start').then(() => written(box, 'pueue')));
  own.push(await stepMs(engine, commands));
  const bullmqMs = await withBullmq(box, async (bullmq) => {
    await bullmq.startWorker();
    return timed(() => bullmq.add(...ending('bullmq')).then(() => written(box, 'bullmq')));
  });
  own.push(await stepMs(engine, commands));

  const { plans } = await engine.request('belay/list', { limit: 1 });
  assert.equal((await engine.request('belay/get', { id: plans[0].id })).checkpoints.length, STEPS + 1);
  const pair = { unit: 'ms' as const, belay: median(own) };
  const work = `one step of ${STEPS}, checkpoint included`;
  return [
    faster({ ...pair, work, reference: pueueMs / STEPS, of: 'pueue' }, 6),
    atMost({ ...pair, work: 'the same', reference: bullmqMs / STEPS, of: 'BullMQ' }, null),
  ];
}

/** These steps change nothing, which leaves what grows with the plan a larger share of their cost. */
export async function longPlan(box: Sandbox): Promise<Row[]> {
  const engine = await startBelay(box);
  const reference = await stepMs(engine, idle(STEPS));
  const belay = await stepMs(engine, idle(10 * STEPS));
  const work = 'growth: one step of 1,000 that change nothing';
  return [atMost({ work, unit: 'ms', belay, reference, of: `of ${STEPS}` }, FLAT)];
}

export async function longQueue(box: Sandbox): Promise<Row[]> {
  const engine = await startBelay(box);
  const stage = (name: string): string[] => [
    gate(`go-${name}`),
    mark(name),
    ...idle(STEPS_BESIDE_QUEUE - 1),
    mark(name),
  ];
  await engine.submit([...stage('short'), ...stage('long'), 'sleep 600']);
  for (let count = 0; count < BLOCKERS; count++) await engine.submit([`${mark('blocked')}; sleep 600`]);
  await written(box, 'blocked', BLOCKERS);

  let queued = 0;
  const costsAt = async (name: string, length: number) => {
    const submissions = [];
    for (; queued < length; queued++) submissions.push(await timed(() => engine.submit(['true'])));
    box.open(`go-${name}`);
    await written(box, name);
    const stepsMs = await timed(() => written(box, name, 2));
    assert.equal((await engine.request('belay/list', { states: ['queued'], limit: 0 })).total, length);
    return { submit: median(submissions.slice(-QUEUED)), step: stepsMs / STEPS_BESIDE_QUEUE };
  };
  const [short, long] = [await costsAt('short', QUEUED), await costsAt('long', 10 * QUEUED)];
  return (['submit', 'step'] as const).map((cost) => {
    const work = `growth: one ${cost}, ${10 * QUEUED} plans queued`;
    return atMost({ work, unit: 'ms', belay: long[cost], reference: short[cost], of: `${QUEUED} queued` }, FLAT);
  });
}
