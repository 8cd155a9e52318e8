// What the scripts share. It imports nothing that needs installing, since it is what does the installing.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const root = path.dirname(import.meta.dirname);

/** Runs a program to its end, and ends this script if it fails. */
export function run(command, args, options = {}) {
  const { status, error, stdout } = spawnSync(command, args, {
    cwd: root,
    stdio: 'inherit',
    encoding: 'utf8',
    ...options,
  });
  if (status === 0) return stdout;
  console.error(`\nFailed: ${command} ${args.join(' ')}${error ? `\n${error.message}` : ''}`);
  process.exit(status ?? 1);
}

/** As `run`, but returns what the program printed. */
export function capture(command, args, options = {}) {
  return run(command, args, { stdio: ['ignore', 'pipe', 'inherit'], ...options }).trim();
}

/** The arguments with which Node runs the npm that started this script. On Windows, `npm` is only a batch file. */
export function npmArguments(...args) {
  if (!process.env.npm_execpath) throw new Error('Start this script with npm: see "scripts" in package.json.');
  return [process.env.npm_execpath, ...args];
}

export function npm(args, options) {
  run(process.execPath, npmArguments(...args), options);
}

export function node(args, options) {
  run(process.execPath, args, options);
}

/** Installs a folder's locked dependencies, unless they are installed already for this Node. */
export function ensureDependencies(folder = root) {
  const lock = fs.readFileSync(path.join(folder, 'package-lock.json'));
  const wanted = createHash('sha256').update(lock).update(process.versions.modules).digest('hex');
  const stamp = path.join(folder, 'node_modules', '.installed-for');
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === wanted) return;
  console.log(`Installing the dependencies of ${folder}. That can take a few minutes.`);
  npm(['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'], { cwd: folder });
  fs.writeFileSync(stamp, wanted);
}

/** A scratch folder that goes when this script ends. */
export function scratchFolder(name) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), `belay-${name}-`)));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A repository with one commit, and an environment in which nothing of the user's is read or changed. */
export function scratchRepository(folder) {
  const cwd = path.join(folder, 'repo');
  fs.mkdirSync(cwd, { recursive: true });
  fs.writeFileSync(path.join(folder, '.gitconfig'), '[user]\nname = Belay demo\nemail = demo@example.com\n');
  fs.writeFileSync(path.join(cwd, 'README.md'), '# A scratch repository\n');
  const passed = ['PATH', 'TERM', 'LANG', 'NO_COLOR', 'SystemRoot', 'ComSpec', 'PATHEXT'].filter(
    (name) => name in process.env,
  );
  const env = Object.fromEntries(passed.map((name) => [name, process.env[name]]));
  const place = { cwd, env: { ...env, HOME: folder, BELAY_HOME: path.join(folder, 'home'), GIT_CONFIG_NOSYSTEM: '1' } };
  for (const args of ['init -q -b main', 'add .', 'commit -q -m Start']) run('git', args.split(' '), place);
  return place;
}
