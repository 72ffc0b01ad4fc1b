// Device copies of tensors. Tensors never change, so a copy stays right for as long as it is kept.
import { engine } from '../engine/native.js';
import type { Pages } from './memory.js';

const BUDGET_BYTES = 2 ** 30;
const MAX_ENTRIES = 4096;

interface Entry {
  pages: Pages;
  bytes: number;
  users: number;
}

export class InputCache {
  // The longest unused first.
  private readonly entries = new Map<number, Entry>();
  private bytes = 0;

  /** Returns the copy, which `upload` makes if there is none, and a function that lets go of it. */
  hold(storage: number, bytes: number, upload: () => Pages): [Pages, () => void] {
    const entry = this.entries.get(storage) ?? { pages: upload(), bytes, users: 0 };
    if (!this.entries.delete(storage)) {
      this.bytes += bytes;
      engine().native.Device.setResident(storage, true);
    }
    this.entries.set(storage, entry);
    entry.users++;
    const letGo = (): void => {
      entry.users--;
      if (this.entries.get(storage) !== entry) destroyIfUnused(entry);
      for (const oldest of this.entries.keys()) {
        if (this.bytes <= BUDGET_BYTES && this.entries.size <= MAX_ENTRIES) break;
        this.drop(oldest);
      }
    };
    return [entry.pages, letGo];
  }

  has(storage: number): boolean {
    return this.entries.has(storage);
  }

  drop(storage: number): void {
    const entry = this.entries.get(storage);
    if (!entry) return;
    this.entries.delete(storage);
    this.bytes -= entry.bytes;
    engine().native.Device.setResident(storage, false);
    destroyIfUnused(entry);
  }

  clear(): void {
    for (const storage of this.entries.keys()) this.drop(storage);
  }
}

function destroyIfUnused({ pages, users }: Entry): void {
  if (users === 0) for (const page of pages) page.destroy();
}
