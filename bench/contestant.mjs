import { setTimeout as sleep } from 'node:timers/promises';
import { formatThreads } from './format.mjs';

const IDLE_POLL_MS = 15;
const IDLE_CPU_MS = 3;
const IDLE_LIMIT_MS = 3000;

function withinLimit(reply, limitMs) {
  let timer;
  const expiry = new Promise((_, reject) => {
    const giveUp = () => reject(new Error(`did not finish in ${limitMs / 1000} s`));
    timer = setTimeout(giveUp, limitMs);
  });
  return Promise.race([reply, expiry]).finally(() => clearTimeout(timer));
}

/** One library at one thread count (or, without one, its default), in a process of its own. */
export class Contestant {
  #host;
  #process;
  /** What the process said as it started. */
  started;
  /** Things that a reader of the results should know. */
  notes = new Set();
  replyLimitMs = 30_000;

  constructor(host, library, threads) {
    this.#host = host;
    this.library = library;
    this.threads = threads;
  }

  get title() {
    const { library, threads } = this;
    return threads ? `${library.title} (${formatThreads(threads)})` : library.title;
  }

  /** Runs a command, and returns once the process is idle again. */
  async call(command, argument) {
    try {
      if (!this.#process) await this.#start();
      const value = await withinLimit(this.#process.call(command, argument), this.replyLimitMs);
      await this.#untilIdle();
      return value;
    } catch (error) {
      // It may still be computing, or be corrupt. The next workload gets a new process.
      await this.stop();
      throw error;
    }
  }

  async stop() {
    await this.#process?.kill();
    this.#process = undefined;
  }

  async #start() {
    const { library, threads } = this;
    this.#process = await this.#host.spawn();
    this.started = await withinLimit(
      this.#process.call('start', { library, threads }),
      this.replyLimitMs,
    );
    if (this.started.note) this.notes.add(this.started.note);
    if (threads && this.started.threads !== threads) {
      this.notes.add(`its thread count could not be set, and is ${this.started.threads}`);
    }
  }

  // Thread pools spin for a while after their work, and V8 compiles and collects in the background.
  // Either would take a core from the next contestant.
  async #untilIdle() {
    const deadline = performance.now() + IDLE_LIMIT_MS;
    let before = await this.#process.cpuMs();
    while (performance.now() < deadline) {
      await sleep(IDLE_POLL_MS);
      const now = await this.#process.cpuMs();
      if (now - before < IDLE_CPU_MS) return;
      before = now;
    }
    this.notes.add('the CPU stayed busy after its turn, so other times may be too high');
  }
}
