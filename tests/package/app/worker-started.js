// `init` does not wait for workers outside browsers, so these programs listen for the first to answer.
import { Worker } from 'node:worker_threads';

const { emit } = Worker.prototype;

const firstAnswer = new Promise((resolve) => {
  Worker.prototype.emit = function (event, ...rest) {
    if (event === 'message' || event === 'error') resolve(event === 'message');
    return emit.call(this, event, ...rest);
  };
});

export function workerStarted() {
  const keepAlive = setInterval(() => {}, 1000);
  return firstAnswer.finally(() => clearInterval(keepAlive));
}
