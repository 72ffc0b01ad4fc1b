import { computeOnThreads } from './on-threads.js';

process.stdout.write(JSON.stringify(await computeOnThreads()));
