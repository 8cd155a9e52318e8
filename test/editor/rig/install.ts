// Finds a real editor to test in, and installs one where it can.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import which from 'which';
import { isAlive } from '../../support/processes';
import { ROOT } from '../../support/sandbox';
import { until } from '../../support/wait';

export const VSIX = path.join(ROOT, 'belay.vsix');

const CACHE = path.join(os.homedir(), '.cache', 'belay-tests');
const CODE_SERVER = path.join(CACHE, 'code-server');
const INSTALL_LOCK = path.join(CACHE, 'installing');
const LONGEST_INSTALL_MS = 10 * 60_000;

export type Installed =
  { kind: 'desktop'; executable: string } | { kind: 'code-server'; node: string; entry: string; chromium: string };

async function desktop(): Promise<Installed> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Error('there is no display (xvfb-run gives one)');
  }
  return { kind: 'desktop', executable: await downloadAndUnzipVSCode({ cachePath: path.join(CACHE, 'vscode') }) };
}

function install(command: string, ...args: string[]) {
  console.error(`Installing for the editor tests: ${command} ${args.join(' ')}`);
  execFileSync(command, args, { stdio: ['ignore', 'ignore', 'inherit'] });
}

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
  return names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
}

function codeServer(): Installed {
  const entry = path.join(CODE_SERVER, 'share', 'code-server', 'out', 'node', 'entry.js');
  if (!fs.existsSync(entry)) {
    if (!which.sync('micromamba', { nothrow: true })) throw new Error('it is not installed, and neither is micromamba');
    install('micromamba', 'create', '-y', '-q', '-p', CODE_SERVER, '-c', 'conda-forge', 'code-server');
  }
  if (!findChromium()) {
    if (process.getuid?.() !== 0 || !which.sync('apt-get', { nothrow: true }))
      throw new Error('Chromium is not on PATH');
    install('apt-get', 'update');
    install('apt-get', 'install', '-y', '--no-install-recommends', 'chromium');
  }
  // Its own launcher would take whichever `node` is on PATH.
  return { kind: 'code-server', node: path.join(CODE_SERVER, 'bin', 'node'), entry, chromium: findChromium() };
}

/** Test files run in parallel, and only one of them may install. */
function takeLock() {
  fs.mkdirSync(CACHE, { recursive: true });
  try {
    fs.writeFileSync(INSTALL_LOCK, String(process.pid), { flag: 'wx' });
    return true;
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
  }
  const holder = Number(fs.existsSync(INSTALL_LOCK) && fs.readFileSync(INSTALL_LOCK, 'utf8'));
  if (holder > 0 && !isAlive(holder)) fs.rmSync(INSTALL_LOCK, { force: true });
  return false;
}

/** Desktop VS Code if it can be had, or else code-server. BELAY_TEST_EDITOR names the only one to try. */
export async function findEditor(): Promise<Installed> {
  const failures = [];
  await until('another test to finish installing an editor', takeLock, LONGEST_INSTALL_MS);
  try {
    for (const [name, find] of Object.entries({ desktop, 'code-server': codeServer })) {
      if ((process.env.BELAY_TEST_EDITOR ?? name) !== name) continue;
      try {
        return await find();
      } catch (error) {
        failures.push(`${name}: ${error.message}`);
      }
    }
  } finally {
    fs.rmSync(INSTALL_LOCK, { force: true });
  }
  throw new Error(
    `No editor can be had (${failures.join('; ') || 'BELAY_TEST_EDITOR is not desktop or code-server'}).`,
  );
}
