// Runs one program of an attempt, and leaves none of its processes behind.

import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { identify, isRunning } from '../system/processes';
import { signalAll, type Stage, sweep } from '../system/sweep';
import type { Attempt } from './attempt';

export interface Exit {
  code: number | null;
  signal: string | null;
}

export interface Program {
  child: ChildProcessWithoutNullStreams;
  /** Resolves when the program itself has ended; with `stopped` if Belay made it. It rejects if it cannot start. */
  exit: Promise<Exit & { stopped: boolean }>;
  /** Ends the program, politely first, and all that it started. Resolves when their output has been read. */
  end(): Promise<void>;
}

export interface ProgramSpec {
  command: string;
  args: string[];
  env: Record<string, string>;
  verbatim?: boolean;
  /** A politer way to stop it than SIGTERM. */
  interrupt?: () => void;
}

/** A process that escaped the sweep could hold the pipes open for ever. */
const DRAIN_MS = 1000;
/** At a shutdown every process is killed. This is how long the worker waits to see whether it is one of them. */
const SHUTDOWN_WAIT_MS = 200;

export function workingFolder({ job: { workspace } }: Attempt): string {
  return path.join(workspace.worktree, workspace.origin.subdir);
}

export function describeExit({ code, signal }: Exit): string {
  return signal === null ? `exited with code ${code}` : `was killed by ${signal}`;
}

function killedFromOutside({ code, signal }: Exit): boolean {
  return signal === 'SIGKILL' || signal === 'SIGTERM' || code === 137 || code === 143;
}

export function startProgram(attempt: Attempt, spec: ProgramSpec): Program {
  const cwd = workingFolder(attempt);
  const child = spawn(spec.command, spec.args, {
    cwd,
    env: { ...attempt.env, ...spec.env, PWD: cwd },
    // A session of its own: the program's `kill 0` then spares the worker. On Windows it would open a console.
    detached: process.platform !== 'win32',
    windowsHide: true,
    windowsVerbatimArguments: spec.verbatim,
  }) as ChildProcessWithoutNullStreams;
  const identity = child.pid === undefined ? null : identify(child.pid);
  if (identity) {
    attempt.family.leaders[1] = identity;
    attempt.journal({ type: 'spawned', process: identity });
  }

  const closed = new Promise<void>((resolve) => child.once('close', () => resolve()));
  let ending: Promise<void> | null = null;
  const end = (): Promise<void> =>
    (ending ??= (async () => {
      const { graceMs } = attempt.job;
      const interruptible = spec.interrupt && identity && isRunning(identity);
      const polite: Stage[] = interruptible
        ? [{ act: () => spec.interrupt?.(), waitMs: graceMs, leader: identity }]
        : [];
      await sweep(attempt.family, [...polite, signalAll('SIGTERM', graceMs)]);
      await Promise.race([closed, delay(DRAIN_MS, undefined, { ref: false })]);
    })());

  let stopped = false;
  const exit = new Promise<Exit & { stopped: boolean }>((resolve, reject) => {
    attempt.onStop = () => {
      // It has finished, and only the news is still on its way.
      if (ending !== null || identity === null || !isRunning(identity)) return attempt.abortGitSoon();
      stopped = true;
      attempt.journalStop();
      // Should the program survive even SIGKILL, the engine finds it and says so.
      end().then(() => resolve({ code: null, signal: 'SIGKILL', stopped }), reject);
    };
    child.once('error', reject);
    child.once('exit', (code, signal) => {
      const wait = ending === null && killedFromOutside({ code, signal });
      if (wait) setTimeout(() => resolve({ code, signal, stopped }), SHUTDOWN_WAIT_MS);
      else resolve({ code, signal, stopped });
    });
  }).finally(() => (attempt.onStop = null));
  return { child, exit, end };
}
