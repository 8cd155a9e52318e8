import type net from 'node:net';
import * as vscode from 'vscode';
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  type LanguageClientOptions,
  RevealOutputChannelOn,
} from 'vscode-languageclient/node';
import { type Request, type Transport, transportOver, typedRequest } from '../../sidecar/client/index';
import { BelayError, messageOf } from '../../sidecar/protocol/errors';
import { CHANGED, type Changes, type Result } from '../../sidecar/protocol/methods';

const PING_MS = 2500;
/** Counted in ticks, not read from a clock, so that a laptop's sleep is not taken for a frozen engine. */
const MISSED_PINGS = 3;

export interface Listener {
  snapshot(snapshot: Result<'belay/subscribe'>): void;
  changes(changes: Changes): void;
}

/** One connection to one engine. */
export interface Session {
  request: Request;
  ended: Promise<'closed' | 'silent'>;
  close(): void;
}

/** The files for which the engine gives diagnostics, completion, hover and lenses. */
export function servedFiles(home: string): { scheme: 'file'; pattern: string }[] {
  const literalHome = home.replaceAll('\\', '/').replace(/[*?[{}]/g, '[$&]');
  return ['**/*.plan.{yaml,yml,json}', '**/.belay/config.yaml', `${literalHome}/config.yaml`].map((pattern) => ({
    scheme: 'file',
    pattern,
  }));
}

/** The view and the status bar report a lost engine, so the library's own pop-ups would only repeat them. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

function clientOptions(home: string, log: vscode.LogOutputChannel): LanguageClientOptions {
  return {
    documentSelector: servedFiles(home),
    outputChannel: log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    initializationFailedHandler: () => false,
    // The library's own restarts give up at the fifth crash. The link makes a new session instead, however often.
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => ({ action: CloseAction.DoNotRestart, handled: true, message: 'The engine connection ended.' }),
    },
  };
}

/** Speaks LSP and the `belay/*` methods over a socket, and resolves once the listener has its snapshot. */
export async function openSession(
  socket: net.Socket,
  home: string,
  log: vscode.LogOutputChannel,
  listener: Listener,
): Promise<Session> {
  const streams = (): Promise<Transport> => Promise.resolve(transportOver(socket));
  const client = new QuietClient('belay', 'Belay', streams, clientOptions(home, log));
  const request = typedRequest((method, params) => client.sendRequest(method, params));

  let missed = 0;
  const pings = setInterval(() => {
    if (++missed > MISSED_PINGS) socket.destroy();
    if (missed !== 1) return;
    request('belay/engine/info', {}).then(
      () => (missed = 0),
      (error) => log.debug(`A ping failed: ${messageOf(error)}`),
    );
  }, PING_MS);
  const ended = new Promise<'closed' | 'silent'>((resolve) => {
    socket.once('close', () => {
      clearInterval(pings);
      resolve(missed > MISSED_PINGS ? 'silent' : 'closed');
    });
  });

  let early: Changes[] | null = [];
  client.onNotification(CHANGED, (changes: Changes) => void (early ? early.push(changes) : listener.changes(changes)));
  try {
    const subscribed = client.start().then(() => request('belay/subscribe', {}));
    const snapshot = await Promise.race([subscribed, ended]);
    if (typeof snapshot === 'string') throw new Error('it hung up');
    listener.snapshot(snapshot);
  } catch (cause) {
    socket.destroy();
    if (cause instanceof BelayError) throw cause;
    throw new BelayError('engine-unreachable', `The engine could not be reached (${messageOf(cause)}).`, { cause });
  }
  for (const changes of early) listener.changes(changes);
  early = null;
  return { request, ended, close: () => socket.destroy() };
}
