// A BullMQ worker that runs each job's shell command. Its one argument is its options, as JSON.

import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { Worker } from 'bullmq';

const run = async (job) => void (await promisify(exec)(job.data.command));
await new Worker('bench', run, JSON.parse(process.argv[2])).waitUntilReady();
console.log('ready');
