import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { loadSqlite } from '../../sidecar/system/sqlite';
import { DIST, type Sandbox } from './sandbox';

export function openDatabaseOf(box: Sandbox) {
  return loadSqlite(DIST).open(path.join(box.home, 'belay.db'));
}

export function editDatabase<T>(box: Sandbox, edit: (db) => T): T {
  const db = openDatabaseOf(box);
  try {
    return edit(db);
  } finally {
    db.close();
  }
}

/** Puts the sandbox's home on a small file system of its own. False where this user may not mount one. */
export function mountSmallHome(box: Sandbox, megabytes: number) {
  fs.mkdirSync(box.home);
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m,mode=700`, 'tmpfs', box.home]).status !== 0) {
    console.error('\n!!! SKIPPING a full-disk test: it needs the right to mount a tmpfs.\n');
    return false;
  }
  const close = box.close.bind(box);
  box.close = async () => {
    await box.killEverything();
    spawnSync('umount', ['-l', box.home]);
    await close();
  };
  return true;
}

/** Takes all the free space beside `file`. */
export function fillDisk(file: string) {
  try {
    for (;;) fs.appendFileSync(file, Buffer.alloc(64 * 1024));
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
  }
}
