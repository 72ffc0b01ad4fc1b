// The worker that runs the visitor's code. It does one thing at a time, and is replaced if it hangs.
import { allowSoftware, CANCELLED, Remote } from '../remote.mjs';

// A new worker must load every file again, so work that is about to end is let end.
const GRACE_MILLISECONDS = 500;

export class Sandbox {
  /** The loaded files, by name. They are kept here, since their tensors end with each worker. */
  files = new Map();
  #remote;
  #turn = 0;
  #idle = Promise.resolve(true);
  #latestRun;

  /** `onStart` gets each new worker's `info()`, or nothing if it cannot start. */
  constructor(onStart) {
    const create = () => new Worker(new URL('../../workers/playground/main.mjs', import.meta.url));
    this.#remote = new Remote(create, {
      prepare: (worker) => this.#prepare(worker, onStart),
      onEvent: (event) => event.runId === this.#latestRun?.runId && this.#latestRun.onEvent(event),
    });
  }

  /** A failure is left for the next call to meet and report. */
  start() {
    this.#remote.ready().catch(() => {});
  }

  /** `onEvent` gets the run's `{ log }`, `{ hidden }` and `{ error }`, even after it has ended. */
  run(code, device, onEvent) {
    const runId = (this.#latestRun?.runId ?? 0) + 1;
    this.#latestRun = { runId, onEvent };
    return this.#call('run', { runId, code, device });
  }

  nextFrame() {
    return this.#call('frame');
  }

  /** It takes the place of a file of the same name. Resolves to `{ variables, skipped }`. */
  async load(name, blob, onProgress) {
    const takenNames = [...this.files.values()]
      .filter((other) => other.name !== name)
      .flatMap(({ variables }) => variables.map((variable) => variable.name));
    // With `takenNames` kept, a later worker gives each variable the same name.
    const file = { name, blob, takenNames };
    const loaded = await this.#call('load', file, { onProgress });
    this.files.set(name, { ...file, variables: loaded.variables });
    return loaded;
  }

  remove(name) {
    this.files.delete(name);
    // Only a new worker gives the memory back.
    this.stop();
  }

  /** Lets the call that is under way finish, or stops it if it does not soon. */
  async endWork() {
    const turn = ++this.#turn;
    const grace = new Promise((resolve) => setTimeout(resolve, GRACE_MILLISECONDS, false));
    const isIdle = await Promise.race([this.#idle, grace]);
    if (!isIdle && turn === this.#turn) this.#remote.stop();
  }

  stop() {
    this.#turn++;
    this.#remote.stop();
  }

  async #prepare(worker, onStart) {
    try {
      onStart(await worker.call('start', { allowSoftware }));
    } catch (error) {
      if (error !== CANCELLED) onStart();
      throw error;
    }
    for (const file of this.files.values()) await worker.call('load', file);
  }

  /** A later call cancels this one. */
  async #call(name, argument, options) {
    const ending = this.endWork();
    const turn = this.#turn;
    await ending;
    const worker = turn === this.#turn && (await this.#remote.ready());
    if (turn !== this.#turn) throw CANCELLED;
    const answer = worker.call(name, argument, options);
    this.#idle = Promise.allSettled([answer]);
    return answer;
  }
}
