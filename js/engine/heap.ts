// Reserves the engine's memory.
import { messageOf, OpError } from '../base/errors.js';

const PAGE_BYTES = 65536;
/** What the builds are linked with. */
export const INITIAL_BYTES = 16 * 2 ** 20;
const LARGEST_BYTES = 2 ** 32;
// With less room than this, threads are not worth what they cost.
const SMALLEST_FALLBACK_BYTES = 2 ** 28;

export interface Heap {
  memory: WebAssembly.Memory;
  /** The most that it may grow to, in bytes. */
  limit: number;
}

/** Halves the limit until the runtime agrees: iOS, for one, refuses a large shared memory. */
export function reserveHeap(shared: boolean, maxMemory = LARGEST_BYTES): Heap {
  for (let bytes = Math.min(maxMemory, LARGEST_BYTES); ; bytes /= 2) {
    const maximum = Math.floor(bytes / PAGE_BYTES);
    try {
      const initial = INITIAL_BYTES / PAGE_BYTES;
      const memory = new WebAssembly.Memory({ initial, maximum, shared });
      return { memory, limit: maximum * PAGE_BYTES };
    } catch (cause) {
      if (bytes / 2 >= SMALLEST_FALLBACK_BYTES) continue;
      throw new OpError(
        'OutOfMemory',
        `init: the runtime refused ${shared ? 'shared ' : ''}memory of up to ${maximum * PAGE_BYTES} ` +
          `bytes (${messageOf(cause)}); a smaller init({ maxMemory }) may be granted`,
        { cause },
      );
    }
  }
}
