// `npm test`: installs what is missing, then runs lint, types and all tests.
//   --quick     only the tests that need no agent program and no editor, and take least time
//   --coverage  measures the line coverage of sidecar/, child processes included, and enforces its minimum
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { ensureDependencies, node, npm, root } from './tools.mjs';

const { quick, coverage } = parseArgs({
  options: { quick: { type: 'boolean' }, coverage: { type: 'boolean' } },
}).values;

const QUICK = [
  'test/config/*.test.ts',
  'test/core/*.test.ts',
  'test/simulation/*.test.ts',
  'test/cli/run.test.ts',
  'test/cli/recovery.test.ts',
];
/** The slowest come first, so that no core waits for them at the end. */
const AREAS = ['editor', 'chaos', 'agents', 'queue', 'engine', 'git', 'cli', 'simulation', 'config', 'core'];

ensureDependencies();
npm(['run', '--silent', 'lint']);
npm(['run', '--silent', 'types']);
if (!quick) ensureDependencies(path.join(root, 'test', 'agents'));
node([quick ? 'scripts/build.mjs' : 'scripts/package.mjs']);
node(['scripts/build.mjs', '--test']);
// It needs the dependencies, so it is loaded only now.
const { buildForCoverage, reportCoverage } = await import('./coverage.mjs');
if (coverage) buildForCoverage();

const areas = new Set([...AREAS, ...fs.readdirSync(path.join(root, 'test'))]);
// The editor runs the packaged extension, which is not measured, and chaos would reach different lines each time.
if (coverage) for (const area of ['editor', 'chaos']) areas.delete(area);
const all = [...areas].flatMap((area) =>
  fs
    .readdirSync(path.join(root, 'test', area))
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => `test/${area}/${name}`),
);

const rawCoverage = path.join(root, 'build', 'coverage');
fs.rmSync(rawCoverage, { recursive: true, force: true });
// Most tests wait for other processes much of the time.
const jobs = String(Math.min(os.availableParallelism() + 1, 8));
const mocha = spawnSync(
  process.execPath,
  ['node_modules/mocha/bin/mocha.js', '--parallel', '--jobs', jobs, ...(quick ? QUICK : all)],
  {
    cwd: root,
    stdio: 'inherit',
    env: { ...process.env, ...(coverage && { NODE_V8_COVERAGE: rawCoverage }) },
  },
);
if (coverage) reportCoverage(rawCoverage);
if (mocha.status !== 0) process.exit(1);
