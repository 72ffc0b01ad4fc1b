import { init } from 'lazuli';
import { compute } from './compute.js';
import { workerStarted } from './worker-started.js';

await init({ threads: 2 });
if (!(await workerStarted)) throw new Error('the worker failed');
process.stdout.write(JSON.stringify(await compute()));
