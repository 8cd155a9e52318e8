import fs from 'node:fs';
import { codeOf } from '../protocol/errors';
import type { Database, Sqlite } from './sqlite';

/**
 * Takes a lock that the kernel releases however its holder ends; null when another process has it. Node has no file
 * locks of its own, and SQLite's work on every system. The lock lasts as long as the returned handle is kept.
 */
export function tryLock(sqlite: Sqlite, file: string): Database | null {
  const handle = sqlite.open(file, { timeout: 0 });
  try {
    handle.pragma('journal_mode = MEMORY');
    // Unlike an exclusive lock, a reserved one does not wait for readers, so of two rivals one always wins.
    handle.exec('BEGIN IMMEDIATE');
    return handle;
  } catch (error) {
    handle.close();
    if (codeOf(error) === 'SQLITE_BUSY') return null;
    if (codeOf(error) !== 'SQLITE_NOTADB') throw error;
    fs.truncateSync(file); // Only the lock on it matters, not what it holds.
    return tryLock(sqlite, file);
  }
}
