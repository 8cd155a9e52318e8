import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { type EngineLaunch, spawnEngine } from '../system/engine-process';
import { readText, unlessMissing } from '../system/files';
import { ownExecutable } from '../system/machine';
import { homeFile } from '../system/paths';
import { dial, socketPath } from '../system/sockets';

const MAX_TRIES = 12;
const MAX_PAUSE_MS = 30_000;
const AFTER_CRASH_MS = 5000;

/** A connection alone proves nothing: the kernel still accepts for an engine that is in the middle of dying. */
async function engineAnswers(home: string): Promise<boolean> {
  const socket = await dial(socketPath(home, 'engine'));
  if (socket === null) return false;
  const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'belay/engine/info' });
  socket.write(`Content-Length: ${request.length}\r\n\r\n${request}`);
  return new Promise<boolean>((resolve) => {
    socket.once('data', () => resolve(true)).once('close', () => resolve(false));
  }).finally(() => socket.destroy());
}

/** Whether there is nothing to do: an engine answers, it was stopped on purpose, or its home has gone. */
async function settled(home: string): Promise<boolean> {
  if (!fs.existsSync(homeFile(home, 'launch')) || fs.existsSync(homeFile(home, 'stopped'))) return true;
  return engineAnswers(home);
}

async function startOne(home: string): Promise<void> {
  const crashedAt = unlessMissing(() => fs.statSync(homeFile(home, 'crashed')))?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - crashedAt) < AFTER_CRASH_MS) await delay(AFTER_CRASH_MS);
  const launch = JSON.parse(readText(homeFile(home, 'launch')) ?? '') as EngineLaunch;
  const execPath = fs.existsSync(launch.execPath) ? launch.execPath : ownExecutable();
  await spawnEngine({ ...launch, execPath }, home, ['--unless-stopped']);
}

/** Sees to it that an engine runs again, so that plans go on with no client open. */
export async function reviveEngine(home: string, firstPauseMs: number): Promise<void> {
  await delay(firstPauseMs);
  for (let tries = 0; tries < MAX_TRIES && !(await settled(home)); tries++) {
    // An engine that cannot start writes why in its log, and says it again to the next client that tries.
    await Promise.allSettled([startOne(home)]);
    if (!(await settled(home))) await delay(Math.min(100 * 2 ** tries, MAX_PAUSE_MS));
  }
}
