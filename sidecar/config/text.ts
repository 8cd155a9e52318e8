// From the bytes of a plan or settings file to its text.

import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { BelayError, codeOf, messageOf } from '../protocol/errors';
import { MAX_FILE_BYTES, MIB } from '../protocol/limits';
import { unlessMissing } from '../system/files';

export function checkSize(name: string, bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new BelayError(
    'bad-input',
    `${name}: A plan or settings file may hold ${MAX_FILE_BYTES / MIB} MiB at most. Move long texts into files of the repository.`,
  );
}

/** As YAML prescribes: by the byte order mark, or by where the zero byte of a first ASCII character lies. */
function utf16Order([first, second]: Buffer): 'little' | 'big' | null {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'little';
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? 'big' : null;
}

function decodeText(name: string, bytes: Buffer): string {
  checkSize(name, bytes.length);
  const order = bytes.length % 2 === 0 ? utf16Order(bytes) : null;
  if (order) return (order === 'big' ? Buffer.from(bytes).swap16() : bytes).toString('utf16le');
  const text = bytes.toString('utf8');
  if (isUtf8(bytes)) return text;
  // A legacy code page cannot be told from its neighbours, and a wrong guess would change a command.
  const lines = text.slice(0, text.indexOf('\ufffd') + 1).split('\n');
  throw new BelayError(
    'bad-input',
    `${name}:${lines.length}:${lines.at(-1)?.length}: This is not UTF-8 or UTF-16 text. Save the file as UTF-8.`,
  );
}

function readBytes(file: string): Buffer {
  // Opening a pipe that nobody writes to would block for ever.
  const found = fs.statSync(file);
  if (!found.isFile()) {
    const kind = found.isDirectory() ? 'a folder' : 'a pipe or a device';
    throw new BelayError('bad-input', `${file}: This is ${kind}, where a YAML file is needed.`);
  }
  checkSize(file, found.size);
  return fs.readFileSync(file);
}

function unreadable(name: string, cause: unknown): BelayError {
  if (cause instanceof BelayError) return cause;
  const known = {
    ENOENT: 'There is no such file. Check the path.',
    EISDIR: 'This is a folder, where a YAML file is needed.',
  }[codeOf(cause) ?? ''];
  return new BelayError('bad-input', `${name}: ${known ?? `This file cannot be read (${messageOf(cause)}).`}`, {
    cause,
  });
}

/** Null when there is no such file. */
export function readConfigFile(file: string): string | null {
  try {
    const bytes = unlessMissing(() => readBytes(file));
    return bytes && decodeText(file, bytes);
  } catch (cause) {
    throw unreadable(file, cause);
  }
}

/** Reads a file that may be a pipe or an endless device, which only the process that was given it can do. */
export async function readStream(name: string, stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of stream) {
      checkSize(name, (bytes += chunk.length));
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(name, error);
  }
  return decodeText(name, Buffer.concat(chunks));
}
