import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { Sandbox } from '../test/support/sandbox';
import { until } from '../test/support/wait';
import { peerProgram } from './install';

export interface Bullmq {
  /** Queues shell commands, which one worker runs in order. */
  add(...commands: string[]): Promise<void>;
  /** Resolves when the new worker is ready. */
  startWorker(options?: { lockDuration: number; stalledInterval: number }): Promise<void>;
}

/** A queue on a Redis with default settings, whose socket and files are in the sandbox. */
export async function withBullmq<T>(box: Sandbox, body: (bullmq: Bullmq) => Promise<T>): Promise<T> {
  const { ensureDependencies } = await import('../scripts/tools.mjs');
  ensureDependencies(__dirname);
  const socket = path.join(box.root, 'redis.sock');
  const options = { cwd: box.repo, env: box.env };
  // Redis would overwrite its arguments and environment with a title, and the sandbox finds its processes by those.
  const flags = ['--port', '0', '--unixsocket', socket, '--dir', box.root, '--set-proc-title', 'no'];
  spawn(peerProgram('redis-server'), flags, { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
  await until('Redis to listen', () => fs.existsSync(socket));

  const { Queue } = createRequire(__filename)('bullmq');
  const queue = new Queue('bench', { connection: { path: socket } });
  try {
    return await body({
      add: (...commands) => queue.addBulk(commands.map((command) => ({ name: 'step', data: { command } }))),
      async startWorker(timers) {
        const settings = JSON.stringify({ connection: { path: socket }, ...timers });
        const script = path.join(__dirname, 'bullmq-worker.mjs');
        const worker = spawn(process.execPath, [script, settings], {
          ...options,
          stdio: ['ignore', 'pipe', 'inherit'],
        });
        await once(worker.stdout, 'data');
      },
    });
  } finally {
    await queue.close();
  }
}
