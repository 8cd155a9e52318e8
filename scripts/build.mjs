// Bundles the product into dist/. With --test, builds build/test/dist instead: the same code with source maps,
// crash points and a settable clock.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { licencesOf } from './licences.mjs';

const root = path.dirname(import.meta.dirname);
const test = process.argv.includes('--test');
const top = test ? path.join(root, 'build', 'test') : root;
const outdir = path.join(top, 'dist');
const { version } = JSON.parse(readFileSync(path.join(root, 'package.json'), 'utf8'));

const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  logLevel: 'warning',
  minify: !test,
  sourcemap: test && 'external',
  // Code that one bundle left out would count as covered in it.
  treeShaking: !test,
  define: {
    BELAY_VERSION: JSON.stringify(version),
    BELAY_BUILT_AT: String(Date.now()),
    BELAY_TEST_BUILD: String(test),
  },
};

/** Leaves the command line's toolbox to be loaded from its own file, by the commands that need it. */
const separateToolbox = {
  plugins: [
    {
      name: 'toolbox',
      setup: ({ onResolve }) => onResolve({ filter: /\/toolbox$/ }, () => ({ path: './toolbox.js', external: true })),
    },
  ],
  supported: { 'dynamic-import': false },
};

const bundles = [
  { entryPoints: { engine: 'sidecar/engine/main.ts' } },
  { entryPoints: { worker: 'sidecar/worker/main.ts' } },
  { entryPoints: { belay: 'sidecar/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' }, ...separateToolbox },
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
