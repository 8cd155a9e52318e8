import type net from 'node:net';
import { type MessageReader, type MessageWriter, SocketMessageReader, SocketMessageWriter } from 'vscode-jsonrpc/node';

export interface Transport {
  reader: MessageReader;
  writer: MessageWriter;
}

export function transportOver(socket: net.Socket): Transport {
  const reader = new SocketMessageReader(socket);
  // If the engine dies half way through a message, this timer would run for ever and keep the process alive.
  reader.partialMessageTimeout = 0;
  return { reader, writer: new SocketMessageWriter(socket) };
}
