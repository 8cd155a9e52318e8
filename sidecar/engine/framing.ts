import { Transform } from 'node:stream';
import { formatBytes } from '../protocol/format';
import { MAX_REQUEST_BYTES } from '../protocol/limits';

const MAX_HEADER_BYTES = 1024;

/**
 * Passes LSP messages through unchanged, and fails on a header that is malformed or announces too much. The library's
 * reader would buffer whatever a client claims to be sending.
 */
export function framingGuard(): Transform {
  let header = '';
  let bodyLeft = 0;
  const check = (chunk: Buffer): Error | null => {
    for (let at = 0; at < chunk.length;) {
      if (bodyLeft > 0) {
        const taken = Math.min(bodyLeft, chunk.length - at);
        bodyLeft -= taken;
        at += taken;
        continue;
      }
      header += chunk.toString('latin1', at, ++at);
      if (header.length > MAX_HEADER_BYTES) return new Error('A message must start with a Content-Length header.');
      if (!header.endsWith('\r\n\r\n')) continue;
      const lengths = [...header.matchAll(/^content-length: *(\d+) *\r$/gim)];
      if (lengths.length !== 1) return new Error('A message must have one Content-Length header.');
      bodyLeft = Number(lengths[0]?.[1]);
      header = '';
      if (bodyLeft > MAX_REQUEST_BYTES)
        return new Error(`A request may hold ${formatBytes(MAX_REQUEST_BYTES)} at most.`);
    }
    return null;
  };
  return new Transform({ transform: (chunk: Buffer, _encoding, done) => done(check(chunk), chunk) });
}
