/** A live process. Zombies are left out: they can do nothing, and no signal removes them. */
export interface ProcessEntry {
  pid: number;
  parent: number;
  /** The process group and the session; 0 where the system has none. */
  group: number;
  session: number;
  /** When it started, in the system's own unit. Later is larger. */
  started: number;
}

export interface ProcessTable {
  /** Changes with every boot. */
  bootId(): string;
  find(pid: number): ProcessEntry | null;
  list(): ProcessEntry[];
  /** The value of an environment variable in a process from the latest `list`, where the system shows it. */
  variable(pid: number, name: string): string | null;
}
