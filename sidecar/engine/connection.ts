// One client's connection: JSON-RPC with LSP framing, the `belay/*` methods, and language features for an editor.

import { setMaxListeners } from 'node:events';
import type net from 'node:net';
import {
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
} from 'vscode-jsonrpc/node';
import * as z from 'zod';
import { BUILD } from '../protocol/build';
import { BelayError, messageOf, RPC_ERROR_CODE } from '../protocol/errors';
import { oneLine } from '../protocol/format';
import { CHANGED } from '../protocol/methods';
import { type Method, PARAMS } from '../protocol/params';
import { explain } from '../store/database';
import { homeFile } from '../system/paths';
import type { Engine } from './engine';
import { framingGuard } from './framing';
import { HANDLERS } from './handlers';
import type { Call, Handler } from './handlers/call';
import { subscribe } from './subscription';

async function dispatch(call: Call, method: string, params: unknown): Promise<unknown> {
  const { engine } = call;
  if (!Object.hasOwn(PARAMS, method))
    throw new ResponseError(ErrorCodes.MethodNotFound, `There is no method ${method}.`);
  try {
    const parsed = PARAMS[method as Method].safeParse(params ?? {}, { jitless: true });
    if (!parsed.success)
      throw new BelayError('bad-input', oneLine(z.prettifyError(parsed.error).replaceAll('✖ ', ''), 1000));
    engine.settings.refresh();
    return await (HANDLERS[method as Method] as Handler<Method>)(call, parsed.data);
  } catch (thrown) {
    const error = explain(thrown, homeFile(engine.home, 'database'));
    if (error instanceof BelayError)
      throw new ResponseError(RPC_ERROR_CODE, error.message, { code: error.code, lacks: error.lacks });
    engine.log.write('error', `${method}: ${error instanceof Error ? error.stack : messageOf(error)}`);
    throw new ResponseError(RPC_ERROR_CODE, `${messageOf(error)} (see ${engine.log.file})`, { code: 'failed' });
  }
}

/** Only an editor pays for loading the language server. Its `exit` ends this connection, never the engine. */
async function initialize(connection: MessageConnection, socket: net.Socket): Promise<object> {
  const [{ createConnection }, language] = await Promise.all([
    import('vscode-languageserver'),
    import('../config/language'),
  ]);
  const watchDog = { shutdownReceived: false, initialize: () => undefined, exit: () => void socket.end() };
  language.attachLanguageFeatures(createConnection(() => connection, watchDog));
  return { capabilities: language.LANGUAGE_CAPABILITIES, serverInfo: { name: 'Belay', version: BUILD.version } };
}

export function serve(engine: Engine, socket: net.Socket, exit: () => void): void {
  const guard = framingGuard();
  const reader = new StreamMessageReader(socket.pipe(guard));
  reader.partialMessageTimeout = 0;
  const writer = new StreamMessageWriter(socket);
  const connection = createMessageConnection(reader, writer);
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  // Whatever is still unsent has nobody left to read it.
  const hangUp = (): void => void socket.destroy();

  reader.onError((error) => {
    const refusal = { jsonrpc: '2.0', id: null, error: { code: ErrorCodes.InvalidRequest, message: error.message } };
    socket.unpipe(guard).resume();
    writer.write(refusal).then(() => socket.end(), hangUp);
  });
  socket.on('error', hangUp);
  socket.once('close', () => {
    closed.abort();
    connection.dispose();
  });

  let subscribed = false;
  const call: Call = {
    engine,
    closed: closed.signal,
    subscribe: () => {
      if (!subscribed)
        subscribe(engine, (changes) => connection.sendNotification(CHANGED, changes).catch(hangUp), closed.signal);
      subscribed = true;
    },
    exit,
  };
  connection.onRequest('initialize', () => initialize(connection, socket));
  connection.onRequest((method, params) => dispatch(call, method, params));
  connection.listen();
}
