// npm runs this after an install in the checkout, before packing, and when installing from a git URL.
import fs from 'node:fs';
import path from 'node:path';
import { npm, root } from './tools.mjs';

// A global install from git leaves out the development dependencies, and its settings would make this one global too.
if (!fs.existsSync(path.join(root, 'node_modules', 'esbuild'))) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_config_(global|prefix|location)$/i.test(name)),
  );
  npm(['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'], { env });
}
await import('./build.mjs');
