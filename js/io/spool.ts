// Holds the bytes of a stream or a buffer, and gives their memory back as they are used up.
//
// Left to the garbage collector, a download and the tensors made from it took 2.6 times the file's
// size. Shrinking a resizable buffer frees its pages at once.
import { allocating } from '../base/errors.js';
import type { Reader } from './reader.js';

const SLAB_BYTES = 2 ** 20;

/** A runtime without resizable buffers ignores the option, and has no `resize`. */
type Resizable = ArrayBuffer & { resize?(length: number): void };
const ResizableBuffer = ArrayBuffer as new (
  length: number,
  options?: { maxByteLength: number },
) => Resizable;

interface Slab {
  bytes: Uint8Array<Resizable>;
  discarded: number;
}

export class Spool implements Reader {
  size = 0;
  private readonly slabs: Slab[] = [];

  constructor(
    private readonly operation: string,
    /** The most that will be appended. */
    private readonly capacity = Infinity,
  ) {}

  append(chunk: Uint8Array): void {
    const start = this.size;
    this.size += chunk.length;
    while (this.slabs.length * SLAB_BYTES < this.size) this.addSlab();
    for (const [slab, offset, at, length] of this.spans(start, this.size))
      slab.bytes.set(chunk.subarray(at, at + length), offset);
  }

  read(start: number, end: number): Uint8Array {
    const bytes = allocating(this.operation, end - start, () => new Uint8Array(end - start));
    for (const [slab, offset, at, length] of this.spans(start, end))
      bytes.set(slab.bytes.subarray(offset, offset + length), at);
    return bytes;
  }

  discard(start: number, end: number): void {
    for (const [slab, , , length] of this.spans(start, end)) {
      slab.discarded += length;
      if (slab.discarded === SLAB_BYTES) slab.bytes.buffer.resize?.(0);
    }
  }

  close(): void {
    for (const slab of this.slabs.splice(0)) {
      if (slab.bytes.length === SLAB_BYTES) slab.bytes.buffer.resize?.(0);
    }
  }

  private addSlab(): void {
    const length = Math.min(SLAB_BYTES, this.capacity - this.slabs.length * SLAB_BYTES);
    // A resizable buffer costs a mapping of its own, which an archive of small entries cannot afford.
    const options = length === SLAB_BYTES ? { maxByteLength: length } : undefined;
    const buffer = allocating(this.operation, length, () => new ResizableBuffer(length, options));
    this.slabs.push({ bytes: new Uint8Array(buffer), discarded: 0 });
  }

  /** The parts of a range, each with its offset in its slab and in the range. */
  private *spans(
    start: number,
    end: number,
  ): Generator<[slab: Slab, offset: number, at: number, length: number]> {
    for (let position = start; position < end;) {
      const offset = position % SLAB_BYTES;
      const length = Math.min(SLAB_BYTES - offset, end - position);
      yield [this.slabs[Math.floor(position / SLAB_BYTES)], offset, position - start, length];
      position += length;
    }
  }
}
