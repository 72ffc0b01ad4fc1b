// What stays on the device between runs, and the budget that it must fit.
import type { Held } from './memory.js';
import type { Queue } from './queue.js';

// Beside the most that one run has read. It is less on a device whose buffers are very small.
const ALLOWANCE = 2 ** 30;
// Each thing counts for at least this share of the allowance, which bounds how many there are.
const MOST_RESIDENTS = 2 ** 14;
// Memory this large is mapped on demand, and so takes no room until it is touched.
const BALLAST_BYTES = 2 ** 26;

export interface Resident {
  readonly held: Held | undefined;
  /** Frees its device memory, having saved what only that holds. */
  evict(): Promise<void> | void;
}

export class Residents {
  /** The copies of tensors that the host has too, by storage. Tensors never change, so they stay right. */
  readonly copies = new Map<number, Resident>();
  // The weight of each. The longest unused is first.
  private readonly weights = new Map<Resident, number>();
  private weight = 0;
  private allowance: number;
  private largestDemand = 0;
  // The garbage collector cannot see device memory. These stand for it, so that it looks for kept
  // results that nothing refers to long before they would be spilled.
  private readonly ballast: ArrayBuffer[] = [];
  private evicting = Promise.resolve();

  constructor(readonly queue: Queue) {
    this.allowance = Math.min(ALLOWANCE, 4 * queue.memory.pageBytes);
  }

  /** Adds it, or makes it the most recently used. */
  touch(resident: Resident): void {
    this.remove(resident);
    const weight = Math.max(resident.held?.bytes ?? 0, this.allowance / MOST_RESIDENTS);
    this.weights.set(resident, weight);
    this.weight += weight;
  }

  remove(resident: Resident): void {
    this.weight -= this.weights.get(resident) ?? 0;
    this.weights.delete(resident);
  }

  addCopy(storage: number, held: Held): void {
    void this.copies.get(storage)?.evict();
    const evict = (): void => {
      this.copies.delete(storage);
      this.remove(copy);
      held.release();
    };
    const copy = { held, evict };
    this.copies.set(storage, copy);
    this.touch(copy);
  }

  dropCopies(): void {
    for (const copy of this.copies.values()) void copy.evict();
  }

  /** For the end of a run, which has read this much. */
  tidy(demand = 0): void {
    this.largestDemand = Math.max(this.largestDemand, demand);
    const wanted = Math.max(0, Math.floor((this.weight - this.largestDemand) / BALLAST_BYTES));
    this.ballast.splice(wanted);
    try {
      while (this.ballast.length < wanted) this.ballast.push(new ArrayBuffer(BALLAST_BYTES));
    } catch {
      // Without it, garbage is spilled more often.
    }
    this.queue.memory.trim(this.allowance / 2 + this.largestDemand);
  }

  get isOverBudget(): boolean {
    return this.weight > this.allowance + this.largestDemand;
  }

  /** Evicts what no run is using, the longest unused first. What cannot be saved stays. */
  evictUntil(isEnough: () => boolean): Promise<void> {
    const evictSome = async (): Promise<void> => {
      for (const resident of [...this.weights.keys()]) {
        if (isEnough()) return;
        if (this.weights.has(resident) && resident.held?.holders === 1) await resident.evict();
      }
    };
    return (this.evicting = this.evicting.then(evictSome).catch(() => undefined));
  }

  /** For when the device has run out of memory, and so has less than the budget supposed. */
  async makeAllRoom(): Promise<void> {
    this.allowance = Math.min(this.allowance, Math.max(this.weight / 2, this.allowance / 4));
    this.dropCopies();
    this.queue.memory.trim(0);
    await this.evictUntil(() => false);
    this.queue.memory.trim(0);
  }
}
