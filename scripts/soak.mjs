// `npm run chaos` and `npm run crash-points`: the long form of two tests that `npm test` runs briefly.
import { ensureDependencies, node } from './tools.mjs';

ensureDependencies();
node(['scripts/build.mjs']);
node(['scripts/build.mjs', '--test']);
const env = { FAULTS: '2000', STRIDE: '1', ...process.env };
node(['node_modules/mocha/bin/mocha.js', `test/chaos/${process.argv[2]}.test.ts`], { env });
