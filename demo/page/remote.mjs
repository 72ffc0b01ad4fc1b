// Calls into a worker, which starts when it is first needed. The page's own thread never loads Lazuli.

export const wasCancelled = (error) => error.code === 'Cancelled';

/** Lets WebGPU run on a software adapter, which shows that it works and says nothing of speed. */
export const allowSoftware = new URLSearchParams(location.search).has('software-gpu');

export class Remote {
  #create;
  #worker;
  #calls = new Map();
  #nextId = 0;

  constructor(create) {
    this.#create = create;
  }

  /** Rejects with `{ code, message }`. */
  call(name, argument, { onProgress, transfer } = {}) {
    this.#worker ??= this.#start();
    const id = this.#nextId++;
    this.#worker.postMessage({ id, name, argument }, transfer);
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject, onProgress }));
  }

  /** Ends the worker, even in an endless loop. The next call starts another. */
  stop(reason = { code: 'Cancelled', message: 'Cancelled' }) {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#calls.values()) reject(reason);
    this.#calls.clear();
  }

  #start() {
    const worker = this.#create();
    worker.onerror = ({ message = 'The worker could not be loaded' }) =>
      this.stop({ code: 'WorkerFailed', message });
    worker.onmessage = ({ data }) => {
      const call = this.#calls.get(data?.id);
      if (!call) return;
      if ('progress' in data) return call.onProgress?.(data.progress);
      this.#calls.delete(data.id);
      if (data.error) call.reject(data.error);
      else call.resolve(data.result);
    };
    return worker;
  }
}
