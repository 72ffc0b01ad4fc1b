// Outside browsers, `info` counts a worker until it fails. So this waits for one to answer or fail.
import { info, init } from 'lazuli';
import { compute } from './compute.js';
import { workerStarted } from './worker-started.js';

export async function computeOnThreads(options) {
  await init({ threads: 2, ...options });
  if (!(await workerStarted())) throw new Error(`the worker failed: ${info().threadsReason}`);
  return compute();
}
