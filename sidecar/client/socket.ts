import fs from 'node:fs';
import type net from 'node:net';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { BelayError } from '../protocol/errors';
import { steadyMs } from '../system/clock';
import { type EngineLaunch, spawnEngine, type StartReport } from '../system/engine-process';
import { ensureHome } from '../system/home';
import { homeFile } from '../system/paths';
import { dial, socketPath } from '../system/sockets';
import type { EngineOptions } from './types';

/** How long an engine may take to start, or to answer, before it counts as frozen. */
export const PATIENCE_MS = 15_000;

export function frozenEngine(): BelayError {
  return new BelayError('engine-unreachable', 'The engine does not answer. Run `belay doctor --fix` to replace it.');
}

export function ownLaunch(dist: string): EngineLaunch {
  return { execPath: process.execPath, script: path.join(dist, 'engine.js') };
}

/** Whether there is a plan that is neither applied nor cancelled. It starts no engine. */
export function hasUnfinishedPlans(home: string): boolean {
  return fs.existsSync(homeFile(home, 'unfinished'));
}

/** Starts this client's own engine, and throws what keeps it from running. */
export async function runEngine(
  { home, dist, env }: Omit<EngineOptions, 'start'>,
  args: string[],
): Promise<StartReport> {
  const late = delay(PATIENCE_MS, null, { ref: false });
  const report = await Promise.race([spawnEngine(ownLaunch(dist), home, args, env), late]);
  if (report === null) throw frozenEngine();
  if (report.kind === 'failed') throw new BelayError(report.code, report.message);
  return report;
}

/** Connects to the engine's socket, starting an engine if the options allow it. */
export async function reachEngine({ home, dist, start, env }: EngineOptions): Promise<net.Socket> {
  const deadline = steadyMs() + PATIENCE_MS;
  // Another engine may hold the lock while it starts or while it exits. Only the second needs a new one from us.
  let nextSpawn = 0;
  do {
    const socket = fs.existsSync(home) ? await dial(socketPath(home, 'engine')) : null;
    if (socket) return socket;
    if (start === 'never') throw new BelayError('engine-unreachable', 'The engine is not running.');
    if (steadyMs() < nextSpawn) {
      await delay(10);
      continue;
    }
    ensureHome(home);
    const report = await runEngine({ home, dist, env }, start === 'always' ? [] : ['--unless-stopped']);
    if (report.kind === 'stopped') {
      throw new BelayError('engine-stopped', 'The engine was stopped. Run `belay engine start` to start it again.');
    }
    nextSpawn = steadyMs() + 500;
  } while (steadyMs() < deadline);
  throw frozenEngine();
}
