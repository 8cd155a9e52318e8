// Builds the product and writes belay.vsix. .vscodeignore lists what goes in.
import path from 'node:path';
import { createVSIX } from '@vscode/vsce';

const root = path.dirname(import.meta.dirname);
const packagePath = path.join(root, 'belay.vsix');

await import('./build.mjs');
await createVSIX({
  cwd: root,
  packagePath,
  // Everything is bundled.
  dependencies: false,
  // With no repository URL, the README's links have nothing to be rewritten to.
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
console.log(`Install it with: code --install-extension ${path.relative(process.cwd(), packagePath)}`);
