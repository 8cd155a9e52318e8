// Runs the benchmarks that are named, or all of them, and prints a Markdown table. See docs/performance.md.

import os from 'node:os';
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../test/support/sandbox';
import type { Comparison } from './git';
import { closeSandboxes, exec, inSandbox } from './measure';
import { memory } from './memory';
import { output } from './output';
import { longQueue } from './queue';
import { atMost, machine, type Row, table } from './report';
import { longPlan, step } from './steps';
import { cancel, rerun, told } from './stopping';
import { stored } from './stored';

/** Starting git costs more from a larger process, so this runs in one that is bundled and small, as a worker is. */
async function git(): Promise<Row[]> {
  const outfile = path.join(ROOT, 'build', 'bench', 'git.js');
  const contents = "require('./git').gitBench().then((results) => console.log(JSON.stringify(results)));";
  await build({ stdin: { contents, resolveDir: __dirname }, outfile, bundle: true, platform: 'node' });
  const results: Comparison[] = JSON.parse((await exec(process.execPath, [outfile])).stdout);
  return results.map(({ name, belayMs, referenceMs, targetRatio }) => {
    const [work, command] = name.split(', against ');
    const pair = { work: `${work}, 20,000 files`, belay: belayMs, reference: referenceMs, of: `\`${command}\`` };
    return atMost({ ...pair, unit: 'ms' }, targetRatio);
  });
}

const BENCHMARKS: Record<string, () => Promise<Row[]>> = {
  told: () => inSandbox(told),
  rerun: () => inSandbox(rerun),
  cancel: () => inSandbox(cancel),
  step: () => inSandbox(step),
  memory,
  stored: () => inSandbox(stored),
  'long-plan': () => inSandbox(longPlan),
  'long-queue': longQueue,
  output,
  // Last, since the disk is still busy with its 200,000 files for a while afterwards.
  git,
};

async function main(asked: string[]): Promise<number> {
  const names = asked.length > 0 ? asked : Object.keys(BENCHMARKS);
  const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
  if (unknown !== undefined) {
    console.error(`There is no benchmark "${unknown}". There are: ${Object.keys(BENCHMARKS).join(', ')}.`);
    return 2;
  }
  if (process.platform !== 'linux') {
    console.error('The benchmarks read /proc, so they run only on Linux.');
    return 2;
  }
  const load = os.loadavg()[0].toFixed(1);
  const rows: Row[] = [];
  for (const name of names) {
    const began = performance.now();
    rows.push(...(await BENCHMARKS[name]()));
    console.error(`Measured ${name} in ${((performance.now() - began) / 1000).toFixed(0)} s`);
  }
  console.log(`\nOn ${machine()}, with a load of ${load} at the start:\n\n${table(rows)}`);
  return rows.some((row) => row.met === false) ? 1 : 0;
}

for (const name of ['SIGINT', 'SIGTERM'])
  process.once(name, () => void closeSandboxes().finally(() => process.exit(1)));
void main(process.argv.slice(2)).then((code) => (process.exitCode = code));
