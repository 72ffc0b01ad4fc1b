// Calls into a worker, which starts when it is first needed. The page's own thread never loads Lazuli.

export const CANCELLED = { code: 'Cancelled', message: 'Cancelled' };
export const wasCancelled = (error) => error.code === CANCELLED.code;

/** Lets WebGPU run on a software adapter, which shows that it works and says nothing of speed. */
export const allowSoftware = new URLSearchParams(location.search).has('software-gpu');

/** One worker, from its start to its end. */
class Connection {
  #worker;
  #calls = new Map();
  #nextId = 0;
  whyEnded;

  constructor(worker, onEvent) {
    this.#worker = worker;
    worker.onerror = ({ message = 'A script of this page could not be loaded.' }) =>
      this.end({ code: 'WorkerFailed', message });
    worker.onmessage = ({ data }) => {
      if (data?.event) return onEvent?.(data.event);
      const call = this.#calls.get(data?.id);
      if (!call) return;
      if ('progress' in data) return call.onProgress?.(data.progress);
      this.#calls.delete(data.id);
      if (data.error) call.reject(data.error);
      else call.resolve(data.result);
    };
  }

  call(name, argument, { onProgress, transfer } = {}) {
    if (this.whyEnded) return Promise.reject(this.whyEnded);
    const id = this.#nextId++;
    this.#worker.postMessage({ id, name, argument }, transfer);
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject, onProgress }));
  }

  end(reason) {
    this.whyEnded ??= reason;
    this.#worker.terminate();
    for (const { reject } of this.#calls.values()) reject(reason);
    this.#calls.clear();
  }
}

export class Remote {
  #create;
  #prepare;
  #onEvent;
  #connection;
  #prepared;

  /** Every new worker goes through `prepare` before any call, however the last one ended. */
  constructor(create, { prepare, onEvent } = {}) {
    this.#create = create;
    this.#prepare = prepare;
    this.#onEvent = onEvent;
  }

  /** Resolves once a worker is prepared. After a failure, it tries again with a new one. */
  ready() {
    if (!this.#connection || this.#connection.whyEnded) this.#prepared = this.#connect();
    return this.#prepared;
  }

  /** Rejects with `{ code, message }`. */
  async call(name, argument, options) {
    return (await this.ready()).call(name, argument, options);
  }

  /** Ends the worker, even in an endless loop. The next call starts another. */
  stop() {
    this.#connection?.end(CANCELLED);
  }

  async #connect() {
    const connection = (this.#connection = new Connection(this.#create(), this.#onEvent));
    try {
      await this.#prepare?.(connection);
      return connection;
    } catch (error) {
      connection.end(error);
      throw error;
    }
  }
}
