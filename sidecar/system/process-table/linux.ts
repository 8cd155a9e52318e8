import fs from 'node:fs';
import { codeOf } from '../../protocol/errors';
import type { ProcessEntry, ProcessTable } from './types';

const GONE_OR_FOREIGN = new Set(['ENOENT', 'ESRCH', 'EACCES', 'EPERM']);

/** An object, since Node builds one for every call that is given a string. */
const AS_TEXT = { encoding: 'utf8' } as const;
/** The state, parent, group, session, threads and start time. They follow the program's name, which may hold anything. */
const STAT = /\) (\S) (\d+) (-?\d+) (-?\d+)(?: \S+){13} (\d+) \S+ (\d+) [^)]*$/;

function read(pid: number, file: string): string | null {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, AS_TEXT);
  } catch (error) {
    if (GONE_OR_FOREIGN.has(codeOf(error) ?? '')) return null;
    throw error;
  }
}

function find(pid: number): ProcessEntry | null {
  const fields = STAT.exec(read(pid, 'stat') ?? '');
  if (fields === null) return null;
  const field = (index: number): number => Number(fields[index]);
  // A process whose first thread has ended shows as a zombie while its other threads still run.
  if ((fields[1] === 'Z' || fields[1] === 'X') && field(5) <= 1) return null;
  return { pid, parent: field(2), group: field(3), session: field(4), started: field(6) };
}

/** Often most of the table, and never part of an attempt. In a container, number 2 is an ordinary process. */
function kernelThreads(): Set<string> {
  return new Set(read(2, 'stat')?.startsWith('2 (kthreadd) ') ? read(2, 'task/2/children')?.split(' ') : []);
}

function list(): ProcessEntry[] {
  const names = fs.readdirSync('/proc');
  // Asked for second, so that a number which passes from the kernel to a program meanwhile is not passed over.
  const kernel = kernelThreads();
  return names.flatMap((name) => (/^\d/.test(name) && !kernel.has(name) ? (find(Number(name)) ?? []) : []));
}

export const linuxTable: ProcessTable = {
  bootId: () => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(),
  find,
  list,
  variable: (pid, name) =>
    read(pid, 'environ')
      ?.split('\0')
      .find((entry) => entry.startsWith(`${name}=`))
      ?.slice(name.length + 1) ?? null,
};
