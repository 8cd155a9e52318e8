// The command line's connection to the engine. It outlives any one engine.

import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, connect, type EngineOptions, homeFile, type Request, resolveHome } from '../client/index';
import { type BelayError, codeOf, type ErrorCode } from '../protocol/errors';
import { steadyMs } from '../system/clock';
import { note } from './output';

/** How many engines in a row may fail at once, before the fault counts as lasting. */
const MAX_LOSSES = 8;
const STEADY_MS = 1000;
const PAUSE_MS = 100;

export function enginePlace(): Omit<EngineOptions, 'start'> {
  return { home: resolveHome(), dist: __dirname };
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BelayError {
  return codes.some((code) => code === codeOf(error));
}

export function noteProblems(problems: string[]): void {
  for (const problem of problems) note(`Warning: ${problem}`);
}

let current: Promise<Client> | undefined;

async function firstConnection(): Promise<Client> {
  const client = await connect({ ...enginePlace(), start: 'always' });
  // If this engine is lost already, the command's own request finds that out and reconnects.
  const [info] = await Promise.allSettled([client.request('belay/engine/info', {})]);
  if (info.status === 'fulfilled') noteProblems(info.value.problems);
  return client;
}

/** With `onStopped`, it waits for someone to undo a `belay engine stop`. Without, that is an error. */
async function reconnect(onStopped?: () => void): Promise<Client> {
  const place = enginePlace();
  let told = false;
  for (let losses = 1; ; await delay(PAUSE_MS * losses)) {
    const waiting = onStopped !== undefined && fs.existsSync(homeFile(place.home, 'stopped'));
    if (waiting && !told) onStopped();
    told ||= waiting;
    try {
      return await connect({ ...place, start: waiting ? 'never' : 'unless-stopped' });
    } catch (error) {
      if (onStopped && hasCode(error, 'engine-stopped')) continue;
      if (!hasCode(error, 'engine-unreachable') || (!waiting && ++losses > MAX_LOSSES)) throw error;
    }
  }
}

/** Runs `work`, and runs it again on a new connection whenever the engine is lost. So it must be safe to repeat. */
export async function withEngine<T>(work: (client: Client) => Promise<T>, onStopped?: () => void): Promise<T> {
  for (let losses = 1; ; losses++) {
    const connection = (current ??= firstConnection());
    const client = await connection;
    const began = steadyMs();
    try {
      return await work(client);
    } catch (error) {
      if (onStopped && steadyMs() - began > STEADY_MS) losses = 0;
      if (!hasCode(error, 'engine-unreachable') || losses >= MAX_LOSSES) throw error;
      client.close();
      if (current === connection) current = reconnect(onStopped);
    }
  }
}

/** A request that changes something must carry a `key`, since it may be sent twice. */
export const request: Request = (method, params) => withEngine((client) => client.request(method, params));
