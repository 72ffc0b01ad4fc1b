// The data of a `DeviceTensor`, for as long as only the device has it.
//
// An assignment may overwrite it in place. It then becomes a successor, and a record of the words
// that changed, from which the host can build it again if it is wanted after all.
import { leave, type Cell, type Remote } from '../../engine/cells.js';
import type { Held } from './memory.js';
import { DeviceFault } from './queue.js';
import type { Resident, Residents } from './residents.js';

/**
 * The records of all the assignments in one submit. It starts as zeros, which stand for no change,
 * so it is right even if the submit never runs.
 */
export class UndoLog implements Resident {
  held: Held | undefined;
  holders = 0;
  /** Of making it. */
  readonly fault: Promise<DeviceFault | undefined>;
  private words: Promise<Uint32Array> | undefined;

  constructor(
    private readonly residents: Residents,
    bytes: number,
  ) {
    const { queue } = residents;
    this.fault = queue.watch(() => (this.held = queue.memory.allocateCleared(bytes)));
    residents.touch(this);
  }

  read(): Promise<Uint32Array> {
    return (this.words ??= this.download((this.held as Held).share()));
  }

  async evict(): Promise<void> {
    await this.read();
  }

  release(): void {
    if (--this.holders === 0) this.free();
  }

  private async download(held: Held): Promise<Uint32Array> {
    try {
      const wasMade = !(await this.fault);
      const bytes = wasMade
        ? await this.residents.queue.download(held)
        : new Uint8Array(held.bytes);
      this.free();
      return new Uint32Array(bytes.buffer);
    } catch (error) {
      this.words = undefined;
      throw error;
    } finally {
      held.release();
    }
  }

  private free(): void {
    this.residents.remove(this);
    this.held?.release();
    this.held = undefined;
  }
}

interface Patch {
  log: UndoLog;
  offset: number;
  bytes: number;
  successor: KeptData;
}

function undo(data: Uint8Array, entries: Uint32Array): void {
  const old = new Uint8Array(entries.buffer, entries.byteOffset, entries.byteLength);
  for (let at = 0; at < entries.length; at += 2) {
    // The last word may run past the end, where a typed array ignores writes.
    for (let byte = 0; entries[at] !== 0 && byte < 4; byte++)
      data[4 * (entries[at] - 1) + byte] = old[4 * (at + 1) + byte];
  }
}

export class KeptData implements Remote, Resident {
  /** Its storage, its predecessor, and the runs that have made it. */
  holders = 1;
  private cell: Cell | undefined;
  private patch: Patch | undefined;
  /** Once it has left the device, for the sake of its predecessor. */
  private bytes: Uint8Array | undefined;
  private leaving: Promise<void> | undefined;

  constructor(
    private readonly residents: Residents,
    /** All that have a cell, by storage. */
    private readonly index: Map<number, KeptData>,
    public held: Held | undefined,
    /** What the patches that lead here take. */
    private readonly patchedBytes = 0,
  ) {
    residents.touch(this);
  }

  attach(cell: Cell): void {
    leave(cell);
    cell.remote = this;
    this.cell = cell;
    this.index.set(cell.id, this);
  }

  /** The engine has no more use for it, though what the engine has given up may. */
  forget(): void {
    if (this.cell?.isNeeded && !this.patch) return;
    if (this.cell?.isNeeded) return void this.index.delete(this.cell.id);
    this.detach();
  }

  /** Once the patches add up to a copy, it is time for one: an old version pins all that follow it. */
  isWorthPatching(bytes: number): boolean {
    return this.held !== undefined && this.patchedBytes + bytes <= 2 * this.held.bytes;
  }

  /** Gives its memory to a successor, which the caller holds too. */
  yieldTo(log: UndoLog, offset: number, bytes: number): KeptData {
    const successor = new KeptData(
      this.residents,
      this.index,
      this.held,
      this.patchedBytes + bytes,
    );
    successor.holders++;
    log.holders++;
    this.patch = { log, offset, bytes, successor };
    this.held = undefined;
    this.residents.remove(this);
    return successor;
  }

  async bringBack(operation: string): Promise<void> {
    try {
      await this.leave(true);
    } catch (error) {
      const { isOutOfMemory, message } = DeviceFault.from(error);
      const cause = isOutOfMemory
        ? message
        : `${message}, and it had the only copy of a DeviceTensor`;
      throw new DeviceFault(cause, isOutOfMemory).asError(operation);
    }
  }

  evict(): Promise<void> {
    return this.leave(false);
  }

  release(): void {
    // Not by recursion, since a line of successors can be far longer than the stack.
    for (let data = this.letGo(); data;) data = data.letGo();
  }

  /** Gives the successor, if that has lost a holder too. */
  private letGo(): KeptData | undefined {
    return --this.holders > 0 ? undefined : this.free();
  }

  private free(): KeptData | undefined {
    const { patch } = this;
    this.residents.remove(this);
    this.held?.release();
    patch?.log.release();
    this.held = this.patch = undefined;
    return patch?.successor;
  }

  private detach(): void {
    if (!this.cell) return;
    this.index.delete(this.cell.id);
    this.cell.remote = undefined;
    this.cell = undefined;
    this.release();
  }

  private leave(leavesCopy: boolean): Promise<void> {
    const moveToHost = async (): Promise<void> => {
      this.holders++;
      try {
        this.bytes = await this.read();
        const { cell, held } = this;
        if (cell) cell.saved = this.bytes;
        if (cell && held && leavesCopy) this.residents.addCopy(cell.id, held.share());
        this.free()?.release();
        this.detach();
      } finally {
        this.leaving = undefined;
        this.release();
      }
    };
    return (this.leaving ??= moveToHost());
  }

  /** All its downloads are sent at once, so that no assignment can come between them. */
  private async read(): Promise<Uint8Array> {
    const patches: Patch[] = [];
    for (let patch = this.patch; patch; patch = patch.successor.patch) patches.push(patch);
    const { bytes, held } = patches.at(-1)?.successor ?? this;
    const [data, ...logs] = await Promise.all([
      bytes?.slice() ?? this.residents.queue.download(held as Held),
      ...patches.map(({ log }) => log.read()),
    ]);
    for (let at = patches.length - 1; at >= 0; at--) {
      const { offset, bytes: length } = patches[at];
      undo(data, logs[at].subarray(offset / 4, (offset + length) / 4));
    }
    return data;
  }
}
