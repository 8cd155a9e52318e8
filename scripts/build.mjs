// Bundles the product into dist/. With --test, builds build/test/dist instead: the same code with
// crash points and a settable clock.
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { licencesOf } from './licences.mjs';
import { constants, PROGRAMS } from './programs.mjs';
import { root } from './tools.mjs';

const test = process.argv.includes('--test');
const top = test ? path.join(root, 'build', 'test') : root;
const outdir = path.join(top, 'dist');

const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  logLevel: 'warning',
  minify: !test,
  define: constants(test),
};

/** Leaves what is imported from `filter` to be loaded from a file of its own, since merely skimming it slows a start. */
const separate = (filter, file) => ({
  name: file,
  setup: ({ onResolve }) => onResolve({ filter }, () => ({ path: `./${file}`, external: true })),
});

/** Puts `contents` in the place of one of Node's modules, wherever it is imported in one of the given ways. */
const standIn = (module, kinds, contents) => ({
  name: module,
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`^(node:)?${module}$`) }, ({ kind, namespace }) =>
      kinds.includes(kind) && namespace === 'file' ? { path: module, namespace: module } : null,
    );
    onLoad({ filter: /^/, namespace: module }, () => ({ contents }));
  },
});

/** Loads a module when one of its functions is first called. Each takes a tenth as long to load as Node to start. */
const lazy = (module, functions) =>
  standIn(
    module,
    ['import-statement', 'require-call'],
    functions.map((name) => `export const ${name} = (...args) => require('node:${module}').${name}(...args);`).join(''),
  );

/** Otherwise every file with `import fs from 'node:fs'` makes a copy of the module's hundred properties. */
const shared = (module) => standIn(module, ['import-statement'], `export default require('node:${module}');`);

const lazyCrypto = lazy('crypto', ['createHash', 'randomBytes', 'randomInt', 'randomUUID']);

/** For the programs that are started over and over. */
const quickStart = (...plugins) => ({
  plugins: [lazyCrypto, lazy('fs/promises', ['stat']), shared('fs'), shared('path'), ...plugins],
  supported: { 'dynamic-import': false },
});

const bundles = [
  {
    entryPoints: { engine: PROGRAMS.engine },
    plugins: [
      lazyCrypto,
      lazy('child_process', ['execFileSync', 'fork', 'spawn', 'spawnSync']),
      shared('fs'),
      shared('path'),
    ],
  },
  { entryPoints: { worker: PROGRAMS.worker }, ...quickStart() },
  { entryPoints: { 'worker-main': PROGRAMS['worker-main'] }, ...quickStart(separate(/^\.\.\/agents$/, 'agents.js')) },
  { entryPoints: { agents: 'sidecar/agents/index.ts' } },
  {
    entryPoints: { belay: PROGRAMS.belay },
    banner: { js: '#!/usr/bin/env node' },
    ...quickStart(separate(/\/toolbox$/, 'toolbox.js')),
  },
  { entryPoints: { toolbox: 'sidecar/cli/toolbox.ts' } },
  { entryPoints: { extension: 'src/extension.ts' }, external: ['vscode'] },
  { entryPoints: { webview: 'src/webview/main.ts' }, platform: 'browser', target: 'chrome130' },
];

rmSync(outdir, { recursive: true, force: true });
const results = await Promise.all(bundles.map((bundle) => build({ ...common, ...bundle, metafile: true })));
writeFileSync(path.join(outdir, 'third-party-licences.txt'), licencesOf(results));
cpSync(path.join(root, 'node_modules', 'better-sqlite3', 'prebuilds'), path.join(top, 'prebuilds'), {
  recursive: true,
});
