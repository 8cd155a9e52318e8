import which from 'which';

/** The path of a program as the given environment would find it, or null when it is not installed. */
export function findProgram(command: string, env: Record<string, string>): string | null {
  const variable = (name: string): string | undefined =>
    Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1];
  // `which` falls back to this process's own PATH when given none.
  return which.sync(command, { path: variable('PATH') || '/nonexistent', pathExt: variable('PATHEXT'), nothrow: true });
}

/** How to hand a command line to the system's shell, with stderr joined to stdout so that their order is kept. */
export function shellCommand(line: string): { command: string; args: string[]; verbatim: boolean } {
  return process.platform === 'win32'
    ? { command: process.env.ComSpec ?? 'cmd.exe', args: ['/d', '/s', '/c', `"${line}"`], verbatim: true }
    : { command: '/bin/sh', args: ['-c', `exec 2>&1; ${line}`], verbatim: false };
}

export function interactiveShell(env: Record<string, string>): string {
  return process.platform === 'win32' ? (env.ComSpec ?? 'cmd.exe') : (env.SHELL ?? '/bin/sh');
}
