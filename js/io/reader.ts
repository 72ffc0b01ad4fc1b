// Random access to a file's bytes, wherever they are.

export interface Reader {
  /** The number of bytes that are really there. */
  readonly size: number;
  /** Gives the bytes from `start` to `end`, which are within `size`. They must not be changed. */
  read(start: number, end: number): Promise<Uint8Array> | Uint8Array;
  close?(): Promise<void>;
}

export const viewOf = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Chunks in memory, which are never joined, since that would hold a second copy. */
export class Chunks implements Reader {
  size = 0;
  private readonly chunks: Uint8Array[] = [];
  private readonly starts: number[] = [];

  append(chunk: Uint8Array): void {
    this.chunks.push(chunk);
    this.starts.push(this.size);
    this.size += chunk.length;
  }

  read(start: number, end: number): Uint8Array {
    const bytes = new Uint8Array(end - start);
    for (let at = start, index = this.indexOf(start); at < end; index++) {
      const part = this.chunks[index].subarray(at - this.starts[index], end - this.starts[index]);
      bytes.set(part, at - start);
      at += part.length;
    }
    return bytes;
  }

  /** The last chunk that starts at or before `position`. */
  private indexOf(position: number): number {
    let low = 0;
    for (let high = this.starts.length; high - low > 1;) {
      const middle = (low + high) >>> 1;
      if (this.starts[middle] <= position) low = middle;
      else high = middle;
    }
    return low;
  }
}
