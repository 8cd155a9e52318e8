// Starts a worker. Its code is a bundle of its own, so that it need not be compiled again for every attempt.

import path from 'node:path';
import { requireCompiled } from '../system/code-cache';
import type * as Main from './main';

const { exports: main, keepCompiled } = requireCompiled<typeof Main>(path.join(__dirname, 'worker-main.js'));
main.awaitJob(keepCompiled);
