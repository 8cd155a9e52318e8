import os from 'node:os';

/** The home folder as a program with this environment would find it. */
export function userHome(env: Record<string, string>): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || os.userInfo().homedir;
}
