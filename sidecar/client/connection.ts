import { createMessageConnection } from 'vscode-jsonrpc/node';
import { BUILD, isNewer } from '../protocol/build';
import { BelayError, codeOf } from '../protocol/errors';
import { CHANGED, type Changes } from '../protocol/methods';
import type { Build, EngineInfo } from '../protocol/views';
import { afterAwake } from '../system/clock';
import { typedRequest } from './rpc';
import { frozenEngine, ownLaunch, PATIENCE_MS, reachEngine, runEngine } from './socket';
import { transportOver } from './transport';
import type { EngineOptions, Request } from './types';

export interface Client {
  request: Request;
  /** Changes arrive after `belay/subscribe`. */
  onChanged(listener: (changes: Changes) => void): void;
  /** Resolves when the connection has ended, for whatever reason. */
  closed: Promise<void>;
  close(): void;
}

interface Greeted extends Client {
  build: Build;
}

async function greet(options: EngineOptions, patienceMs: number): Promise<Greeted | null> {
  const socket = await reachEngine(options);
  const { reader, writer } = transportOver(socket);
  const connection = createMessageConnection(reader, writer);
  const closed = new Promise<void>((resolve) => socket.once('close', () => resolve(connection.dispose())));
  const request = typedRequest((method, params) => connection.sendRequest(method, params));
  connection.listen();
  let frozen = false;
  const ping = (): Promise<EngineInfo> => {
    const cancel = afterAwake(patienceMs, () => {
      frozen = true;
      socket.destroy();
    });
    return request('belay/engine/info', {}).finally(cancel);
  };
  try {
    const { build } = await ping();
    // A request may rightly take hours. An engine that freezes meanwhile shows as a connection that has ended.
    const pinging = setInterval(() => void ping().catch(() => socket.destroy()), patienceMs).unref();
    void closed.then(() => clearInterval(pinging));
    const onChanged = (listener: (changes: Changes) => void): void => void connection.onNotification(CHANGED, listener);
    return { build, request, onChanged, closed, close: () => socket.destroy() };
  } catch (error) {
    socket.destroy();
    if (frozen) throw frozenEngine();
    if (error instanceof BelayError && error.code === 'engine-unreachable') return null;
    throw error;
  }
}

/** Has a running engine make way for this client's own, once that has shown that it can run here. */
export async function replaceEngine(client: Client, options: Omit<EngineOptions, 'start'>): Promise<void> {
  try {
    await runEngine(options, ['--check']);
    await client.request('belay/engine/replace', ownLaunch(options.dist)).catch(async (error: unknown) => {
      // It may just have made way for another client.
      if (codeOf(error) === 'engine-unreachable') return;
      // One that cannot note its successor, on a full disk say, can still be stopped.
      await client.request('belay/engine/stop', {});
      await client.closed;
      await runEngine(options, []);
    });
    await client.closed;
  } finally {
    client.close();
  }
}

/** Connects to the engine. Unless told to start none, it first replaces one that is older than this client. */
export async function connect(options: EngineOptions, patienceMs = PATIENCE_MS): Promise<Client> {
  for (let tries = 0; tries < 10; tries++) {
    const client = await greet(options, patienceMs);
    if (client === null) continue; // It exited between accepting and answering.
    if (options.start === 'never' || !isNewer(BUILD, client.build)) return client;
    await replaceEngine(client, options);
  }
  throw new BelayError('engine-unreachable', 'The engine keeps exiting. Run `belay doctor` to see why.');
}
