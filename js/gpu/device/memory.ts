// Device memory: a pool of whole buffers, and tensors' data spread over as many as it needs.
import { devices } from '../../engine/devices.js';

// GPUBufferUsage is not a global in Node.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [1, 4, 8, 64, 128];

export const Usage = {
  data: STORAGE | COPY_SRC | COPY_DST,
  uniforms: UNIFORM | COPY_DST,
  readback: MAP_READ | COPY_DST,
};

const MOST_IDLE_BUFFERS = 4096;
// Up to here, copying through the queue costs less than a new buffer does.
const LARGEST_WRITTEN = 2 ** 20;

export const roundedUp = (count: number, step: number): number => Math.ceil(count / step) * step;

/** Each page but the last is `pageBytes` long. */
export type Pages = readonly GPUBuffer[];

/** One tensor's memory, which goes back when the last of its holders lets go. */
export class Held {
  holders = 1;

  constructor(
    private readonly memory: DeviceMemory,
    readonly pages: Pages,
    readonly bytes: number,
    private readonly isPooled = true,
  ) {
    memory.count(bytes);
  }

  share(): this {
    this.holders++;
    return this;
  }

  /** Commands run in order, so this may be called as soon as the last use is recorded. */
  release(): void {
    if (--this.holders > 0) return;
    this.memory.count(-this.bytes);
    if (this.isPooled) this.memory.giveBack(this.pages);
    else this.memory.spent.push(...this.pages);
  }
}

export class DeviceMemory {
  /** To destroy, once no command that is still being recorded uses them. */
  readonly spent: GPUBuffer[] = [];
  // The longest unused first, and the same by size and usage.
  private readonly idle = new Map<GPUBuffer, Set<GPUBuffer>>();
  private readonly alike = new Map<number, Set<GPUBuffer>>();
  private idleBytes = 0;
  private liveBytes = 0;
  private isClosed = false;

  constructor(
    private readonly device: GPUDevice,
    readonly pageBytes: number,
  ) {}

  count(bytes: number): void {
    if (this.isClosed) return;
    this.liveBytes += bytes;
    devices.counters.gpuLiveBytes += bytes;
  }

  close(): void {
    this.count(-this.liveBytes);
    this.isClosed = true;
  }

  /** A buffer of at least `bytes`, with whatever it last held. It is `preferred`, if that is idle. */
  take(bytes: number, usage: number, preferred?: GPUBuffer): GPUBuffer {
    // Eight sizes an octave, so that similar requests share buffers and waste little.
    const size = Math.min(
      roundedUp(bytes, Math.max(256, 2 ** Math.floor(Math.log2(bytes) - 3))),
      Math.max(bytes, this.pageBytes),
    );
    const choices = this.alike.get(size * 256 + usage);
    const buffer =
      preferred && choices?.has(preferred) ? preferred : choices?.values().next().value;
    if (!buffer) return this.device.createBuffer({ size, usage });
    this.remove(buffer);
    return buffer;
  }

  giveBack(buffers: Pages): void {
    for (const buffer of buffers) {
      const { size, usage } = buffer;
      const others = this.alike.get(size * 256 + usage) ?? new Set();
      this.alike.set(size * 256 + usage, others.add(buffer));
      this.idle.set(buffer, others);
      this.idleBytes += size;
    }
  }

  /** Not while commands are being recorded, since it destroys buffers. */
  trim(keptBytes: number): void {
    for (const oldest of this.idle.keys()) {
      if (this.idleBytes <= keptBytes && this.idle.size <= MOST_IDLE_BUFFERS) break;
      this.remove(oldest);
      this.spent.push(oldest);
    }
    for (const buffer of this.spent.splice(0)) buffer.destroy();
  }

  /** The length of each page of `bytes`, padded so that vector loads stay inside. */
  pageSizes(bytes: number): number[] {
    const sizes = [];
    for (let rest = roundedUp(bytes, 16); rest > 0; rest -= this.pageBytes)
      sizes.push(Math.min(rest, this.pageBytes));
    return sizes;
  }

  allocate(bytes: number, preferred?: Pages): Held {
    const pages = this.pageSizes(bytes).map((size, page) =>
      this.take(size, Usage.data, preferred?.[page]),
    );
    return new Held(this, pages, bytes);
  }

  /** New memory, which is all zeros. */
  allocateCleared(bytes: number, mappedAtCreation = false): Held {
    const pages = this.pageSizes(bytes).map((size) =>
      this.device.createBuffer({ size, usage: Usage.data, mappedAtCreation }),
    );
    return new Held(this, pages, bytes, false);
  }

  upload(data: Uint8Array, preferred?: Pages): Held {
    devices.counters.gpuUploadedBytes += data.length;
    if (data.length <= Math.min(LARGEST_WRITTEN, this.pageBytes)) {
      const held = this.allocate(data.length, preferred);
      // The queue takes only whole words, and may refuse shared memory.
      const padded = new Uint8Array(roundedUp(data.length, 4));
      padded.set(data);
      this.device.queue.writeBuffer(held.pages[0], 0, padded);
      return held;
    }
    const held = this.allocateCleared(data.length, true);
    held.pages.forEach((page, at) => {
      new Uint8Array(page.getMappedRange()).set(
        data.subarray(at * this.pageBytes, (at + 1) * this.pageBytes),
      );
      page.unmap();
    });
    return held;
  }

  private remove(buffer: GPUBuffer): void {
    const others = this.idle.get(buffer) as Set<GPUBuffer>;
    others.delete(buffer);
    if (others.size === 0) this.alike.delete(buffer.size * 256 + buffer.usage);
    this.idle.delete(buffer);
    this.idleBytes -= buffer.size;
  }
}
