import fs from 'node:fs';
import { codeOf } from '../../protocol/errors';
import type { ProcessEntry, ProcessTable } from './types';

const GONE_OR_FOREIGN = new Set(['ENOENT', 'ESRCH', 'EACCES', 'EPERM']);

function read(pid: number, file: string): string | null {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    if (GONE_OR_FOREIGN.has(codeOf(error) ?? '')) return null;
    throw error;
  }
}

function find(pid: number): ProcessEntry | null {
  const stat = read(pid, 'stat');
  if (!stat) return null;
  // The program's name comes second, in brackets, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  const field = (index: number): number => Number(fields[index]);
  // A process whose first thread has ended shows as a zombie while its other threads still run.
  if ((fields[0] === 'Z' || fields[0] === 'X') && field(17) <= 1) return null;
  return { pid, parent: field(1), group: field(2), session: field(3), started: field(19) };
}

export const linuxTable: ProcessTable = {
  bootId: () => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(),
  find,
  list: () => fs.readdirSync('/proc').flatMap((name) => (/^\d/.test(name) ? (find(Number(name)) ?? []) : [])),
  variable: (pid, name) =>
    read(pid, 'environ')
      ?.split('\0')
      .find((entry) => entry.startsWith(`${name}=`))
      ?.slice(name.length + 1) ?? null,
};
