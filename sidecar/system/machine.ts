import fs from 'node:fs';
import os from 'node:os';

/** The one-minute load average. Windows has none. */
export function loadPerCore(): number | null {
  return process.platform === 'win32' ? null : (os.loadavg()[0] ?? 0) / os.availableParallelism();
}

/** Memory that programs could have. macOS counts its file cache as used, which would hold plans for no reason. */
export function freeMemoryBytes(): number | null {
  return process.platform === 'darwin' ? null : os.freemem();
}

export function freeDiskBytes(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize;
}

/** This process's runtime. An upgrade may have removed its file, but Linux can still run it. */
export function ownExecutable(): string {
  return process.platform === 'linux' && !fs.existsSync(process.execPath)
    ? `/proc/${process.pid}/exe`
    : process.execPath;
}
