import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import {
  connect,
  type EngineOptions,
  hasUnfinishedPlans,
  reachEngine,
  type Request,
  restartEngine,
  stopEngine,
} from '../../sidecar/client/index';
import { BelayError, codeOf, messageOf } from '../../sidecar/protocol/errors';
import type { Changes, Result } from '../../sidecar/protocol/methods';
import { openSession, type Session } from './session';

/** How often a window with no engine looks for one that a terminal or another window has started. */
const LOOK_MS = 1000;
const LONGEST_BACKOFF_MS = 30_000;
/** One or two failures in a row may only be an engine that was killed as it started. */
const QUIET_FAILURES = 2;

export type LinkState =
  /** No engine runs, and nothing here needs one. */
  | { kind: 'idle' }
  | { kind: 'connecting' }
  | { kind: 'connected' }
  /** Someone stopped the engine on purpose. */
  | { kind: 'stopped' }
  | { kind: 'unreachable'; message: string };

/** This window's tie to the engine, through any number of crashes and upgrades. */
export interface Link extends vscode.Disposable {
  state(): LinkState;
  onState: vscode.Event<LinkState>;
  onSnapshot: vscode.Event<Result<'belay/subscribe'>>;
  onChanges: vscode.Event<Changes>;
  /** For what the user does. It starts an engine if need be, and asks again when the reply was lost. */
  request: Request;
  /** For what the window does by itself. It fails at once when there is no connection. */
  peek: Request;
  /** For a document that is open, perhaps since before a reload. It waits for the engine, but undoes no stop. */
  whenReached: Request;
  /** Connects as `request` would. */
  reach(): Promise<void>;
  /** The user has turned to Belay, so keep an engine running, unless someone stops it. */
  want(): void;
  restart(): Promise<void>;
  stop(): Promise<void>;
}

export function isLost(error: unknown): boolean {
  return codeOf(error) === 'engine-unreachable';
}

export function openLink(where: Omit<EngineOptions, 'start'>, log: vscode.LogOutputChannel): Link {
  const states = new vscode.EventEmitter<LinkState>();
  const snapshots = new vscode.EventEmitter<Result<'belay/subscribe'>>();
  const changes = new vscode.EventEmitter<Changes>();
  let state: LinkState = { kind: 'idle' };
  let session: Session | null = null;
  let opening: Promise<Session> | null = null;
  let wanted = false;
  let restarting = false;
  let disposed = false;
  let failures = 0;
  let nextStartAt = 0;

  function enter(next: LinkState): void {
    if (disposed || JSON.stringify(next) === JSON.stringify(state)) return;
    state = next;
    log.info(`Engine: ${next.kind}${next.kind === 'unreachable' ? `. ${next.message}` : ''}`);
    states.fire(next);
  }

  async function establish(start: EngineOptions['start']): Promise<Session> {
    // A plain connection first: it replaces an engine that is older than this extension.
    (await connect({ ...where, start })).close();
    const opened = await openSession(await reachEngine({ ...where, start }), where.home, log, {
      snapshot: (snapshot) => snapshots.fire(snapshot),
      changes: (changed) => changes.fire(changed),
    });
    if (disposed) opened.close();
    session = opened;
    failures = nextStartAt = 0;
    enter({ kind: 'connected' });
    void opened.ended.then((how) => {
      session = null;
      if (how === 'silent') enter({ kind: 'unreachable', message: 'The engine has stopped answering.' });
      else enter({ kind: 'connecting' });
      void look();
    });
    return opened;
  }

  function failed(error: unknown, start: EngineOptions['start']): void {
    if (restarting) return;
    if (codeOf(error) === 'engine-stopped') return enter({ kind: 'stopped' });
    log.warn(messageOf(error));
    nextStartAt = performance.now() + Math.min(LONGEST_BACKOFF_MS, 100 * 2 ** ++failures);
    if (start === 'always' || !isLost(error) || failures > QUIET_FAILURES) {
      enter({ kind: 'unreachable', message: messageOf(error) });
    }
  }

  function open(start: EngineOptions['start']): Promise<Session> {
    if (state.kind === 'idle' || state.kind === 'stopped') enter({ kind: 'connecting' });
    const began = performance.now();
    opening = establish(start)
      .catch((error: unknown) => {
        // An engine that kept us waiting this long is frozen, not unlucky.
        if (performance.now() - began > 10_000) failures += QUIET_FAILURES;
        failed(error, start);
        throw error;
      })
      .finally(() => (opening = null));
    return opening;
  }

  async function isListening(): Promise<boolean> {
    try {
      (await reachEngine({ ...where, start: 'never' })).destroy();
      return true;
    } catch (error) {
      if (!isLost(error)) enter({ kind: 'unreachable', message: messageOf(error) });
      return false;
    }
  }

  /** What the window does by itself: join an engine that runs, or start one if there is a reason to. */
  async function look(): Promise<void> {
    const busy = (): boolean => disposed || restarting || session !== null || opening !== null;
    if (busy()) return;
    const listening = await isListening();
    if (busy() || performance.now() < nextStartAt) return;
    if (listening || (state.kind !== 'stopped' && (wanted || hasUnfinishedPlans(where.home)))) {
      // `open` has put any failure into the state and the log.
      await Promise.allSettled([open('unless-stopped')]);
    } else if (state.kind === 'connecting') {
      enter({ kind: 'idle' });
    }
  }

  async function reach(start: EngineOptions['start'] = 'always'): Promise<Session> {
    while (opening) {
      const settled = await Promise.race([Promise.allSettled([opening]), delay(LOOK_MS)]);
      // Waiting out a frozen engine would only repeat what is known.
      if (!settled && state.kind === 'unreachable') throw new BelayError('engine-unreachable', state.message);
    }
    wanted = true;
    return session ?? open(start);
  }

  const request: Request = async (method, params) => {
    const first = await reach();
    try {
      return await first.request(method, params);
    } catch (error) {
      // Submissions and actions carry a key, so asking again cannot do them twice.
      if (!isLost(error) || (await Promise.race([first.ended, delay(LOOK_MS)])) !== 'closed') throw error;
      return (await reach()).request(method, params);
    }
  };

  const looking = setInterval(() => void look(), LOOK_MS);
  void look();

  return {
    state: () => state,
    onState: states.event,
    onSnapshot: snapshots.event,
    onChanges: changes.event,
    request,
    peek: (method, params) =>
      session?.request(method, params) ??
      Promise.reject(new BelayError('engine-unreachable', 'The engine cannot be reached.')),
    whenReached: async (method, params) => (await reach('unless-stopped')).request(method, params),
    reach: async () => void (await reach()),
    want() {
      wanted = true;
      void look();
    },
    async restart() {
      restarting = true;
      enter({ kind: 'connecting' });
      try {
        await restartEngine(where).finally(() => (restarting = false));
      } catch (error) {
        enter(session ? { kind: 'connected' } : { kind: 'unreachable', message: messageOf(error) });
        throw error;
      }
      await reach();
    },
    async stop() {
      await stopEngine(where);
      if (!session) enter({ kind: 'stopped' });
    },
    dispose() {
      disposed = true;
      clearInterval(looking);
      session?.close();
      for (const emitter of [states, snapshots, changes]) emitter.dispose();
    },
  };
}
