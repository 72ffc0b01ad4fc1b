// What carries a run's messages, and the queue that both built-in transports put them in.
import { describe, invalid } from '../../base/arguments.js';
import { OpError } from '../../base/errors.js';

/** Carries whole messages to and from each peer, in order. It must keep them private and unchanged. */
export interface Transport {
  /** Resolves once the message is on its way. */
  send(to: string, bytes: Uint8Array): Promise<void>;
  /** Resolves to the next message from a peer, and rejects if none can come. */
  receive(from: string): Promise<Uint8Array>;
  /** Ends every connection. It may be called more than once. */
  close(): void | Promise<void>;
  /**
   * Resolves once a peer is connected, and rejects if it does not come in time. A run calls it as it
   * starts, and again if `receive` fails before the program has begun. A broken connection may be
   * replaced only here. Without it, peers count as connected from the start.
   */
  waitForPeer?(peer: string): Promise<void>;
}

export const LARGEST_MESSAGE = 2 ** 24 + 12;
export const DEFAULT_TIMEOUT = 60_000;
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export function checkTimeout(operation: string, timeout: unknown): void {
  if (typeof timeout !== 'number' || !(timeout > 0 && timeout <= LONGEST_TIMEOUT))
    throw invalid(operation, 'timeout', 'a number of milliseconds above 0 and below 2^31', timeout);
}

export const transportFailure = (reason: string, cause?: unknown): OpError =>
  new OpError('TransportFailed', reason, { cause });

export function peerIn<T>(operation: string, peers: ReadonlyMap<string, T>, name: string): T {
  const peer = peers.get(name);
  if (peer !== undefined) return peer;
  throw transportFailure(`${operation}: ${describe(name)} is not among the peers`);
}

/** Messages in order. Those that came before the end can still be taken. */
export class Mailbox<T = Uint8Array> {
  readonly #messages: T[] = [];
  readonly #waiting: { resolve(message: T): void; reject(error: Error): void }[] = [];
  #ending: Error | undefined;

  get ending(): Error | undefined {
    return this.#ending;
  }

  /** Whether nothing more can be taken. */
  get isSpent(): boolean {
    return this.#ending !== undefined && this.#messages.length === 0;
  }

  put(message: T): void {
    if (this.#ending) return;
    const waiter = this.#waiting.shift();
    if (waiter) waiter.resolve(message);
    else this.#messages.push(message);
  }

  end(error: Error): void {
    this.#ending ??= error;
    for (const waiter of this.#waiting.splice(0)) waiter.reject(error);
  }

  take(): Promise<T> {
    if (this.#messages.length > 0) return Promise.resolve(this.#messages.shift() as T);
    if (this.#ending) return Promise.reject(this.#ending);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }
}
