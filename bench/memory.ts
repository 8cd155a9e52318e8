// The memory of an engine and of a worker, and what an idle engine asks of the processor.

import { spawn } from 'node:child_process';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { AGENTS, useAgents } from '../test/support/agents';
import type { AgentName } from '../test/support/model-server';
import { ROOT, type Sandbox } from '../test/support/sandbox';
import { startBelay } from './belay';
import { cpuMs, inSandbox, residentMb, written } from './measure';
import { atMost, figure, type Row } from './report';
import { runPlan, seed, STORED } from './stored';

const SETTLE_MS = 1000;
const IDLE_MS = 3000;
const MAX_IDLE_PERCENT = 0.1;
const MAX_WORKER_RATIO = 1.4;

/** Returns its pid. It ends with the sandbox. */
function startBareNode(box: Sandbox): number {
  box.write({ 'idle.js': 'setInterval(() => {}, 1e6);' }, box.root);
  return spawn(process.execPath, [path.join(box.root, 'idle.js')], { env: box.env, stdio: 'ignore' }).pid;
}

/** The engine is weighed after it has done some work, since a new one has yet to load much of what it needs. */
async function ofEngine(box: Sandbox): Promise<Row[]> {
  await seed(box, STORED);
  const bare = startBareNode(box);
  const engine = await startBelay(box);
  await box.belay('list');
  await runPlan(engine);
  const id = await engine.submit(['echo $PPID >> "$OUT/worker"; exec sleep 600']);
  const worker = Number(await written(box, 'worker'));
  await delay(SETTLE_MS);
  const workerMb = residentMb(worker);
  await engine.act(id, { type: 'cancel' });

  await delay(IDLE_MS);
  const before = cpuMs(engine.enginePid);
  await delay(IDLE_MS);
  const percent = ((cpuMs(engine.enginePid) - before) / IDLE_MS) * 100;
  const pair = { unit: 'MB' as const, reference: residentMb(bare), of: 'bare Node' };
  return [
    atMost({ ...pair, work: 'memory of the idle engine', belay: residentMb(engine.enginePid) }, 1.7),
    atMost({ ...pair, work: 'memory of a worker that runs a command', belay: workerMb }, MAX_WORKER_RATIO),
    {
      work: 'processor use of the idle engine',
      belay: `${figure(percent)}%`,
      reference: '',
      ratio: '',
      target: `at most ${MAX_IDLE_PERCENT}%`,
      met: percent <= MAX_IDLE_PERCENT,
    },
  ];
}

/** The real agent has written a file, and waits for the scripted model's next answer. */
async function ofAgentWorker(box: Sandbox, agent: AgentName): Promise<Row> {
  const bare = startBareNode(box);
  const model = await useAgents(box, agent, [{ write: { path: 'a.txt', content: 'a' } }, { say: 'Next', stall: true }]);
  const { id } = await box.json('run', 'Write a file.', '--no-plan', '--agent', agent, '--detach');
  await model.request(2);
  await delay(SETTLE_MS);
  const belay = residentMb((await box.json('status', id)).worker.pid);
  const work = `memory of a worker that runs \`${agent}\``;
  return atMost({ work, unit: 'MB', belay, reference: residentMb(bare), of: 'bare Node' }, MAX_WORKER_RATIO);
}

export async function memory(): Promise<Row[]> {
  const { ensureDependencies } = await import('../scripts/tools.mjs');
  ensureDependencies(path.join(ROOT, 'test', 'agents'));
  const [engine, worker, processor] = await inSandbox(ofEngine);
  const agents: Row[] = [];
  for (const agent of AGENTS) agents.push(await inSandbox((box) => ofAgentWorker(box, agent)));
  return [engine, worker, ...agents, processor];
}
