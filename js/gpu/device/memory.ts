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

/** A buffer, with what it would take a call into the runtime to ask it. */
export interface Page {
  readonly buffer: GPUBuffer;
  readonly size: number;
  readonly usage: number;
  /** If it is idle, when it became so. */
  idleSince?: number;
}

/** Each but the last is `pageBytes` long. */
export type Pages = readonly Page[];

const classOf = (size: number, usage: number): number => size * 256 + usage;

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
  readonly spent: Page[] = [];
  // By size and usage.
  private readonly idle = new Map<number, Page[]>();
  private idleCount = 0;
  private clock = 0;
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
  take(bytes: number, usage: number, preferred?: Page): Page {
    // Eight sizes an octave, so that similar requests share buffers and waste little.
    const size = Math.min(
      roundedUp(bytes, Math.max(256, 2 ** (28 - Math.clz32(bytes)))),
      Math.max(bytes, this.pageBytes),
    );
    const choices = this.idle.get(classOf(size, usage));
    if (!choices?.length) return { buffer: this.device.createBuffer({ size, usage }), size, usage };
    const at = preferred?.idleSince === undefined ? -1 : choices.lastIndexOf(preferred);
    const [page] = choices.splice(at, 1);
    page.idleSince = undefined;
    this.idleCount--;
    this.idleBytes -= size;
    return page;
  }

  giveBack(pages: Pages): void {
    for (const page of pages) {
      const key = classOf(page.size, page.usage);
      if (!this.idle.get(key)?.push(page)) this.idle.set(key, [page]);
      page.idleSince = this.clock++;
      this.idleCount++;
      this.idleBytes += page.size;
    }
  }

  /** Not while commands are being recorded, since it destroys buffers. */
  trim(keptBytes: number): void {
    if (this.idleBytes > keptBytes || this.idleCount > MOST_IDLE_BUFFERS) {
      const all = [...this.idle.values()]
        .flat()
        .sort((a, b) => Number(a.idleSince) - Number(b.idleSince));
      // It makes room for more than the excess, so that it seldom has to sort.
      let count = Math.max(0, all.length - MOST_IDLE_BUFFERS / 2);
      let bytes = all.slice(count).reduce((sum, { size }) => sum + size, 0);
      while (bytes > keptBytes) bytes -= all[count++].size;
      this.idle.clear();
      this.idleCount = this.idleBytes = 0;
      this.spent.push(...all.splice(0, count));
      this.giveBack(all);
    }
    for (const { buffer } of this.spent.splice(0)) buffer.destroy();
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
    const usage = Usage.data;
    const pages = this.pageSizes(bytes).map((size) => ({
      buffer: this.device.createBuffer({ size, usage, mappedAtCreation }),
      size,
      usage,
    }));
    return new Held(this, pages, bytes, false);
  }

  upload(data: Uint8Array): Held {
    devices.counters.gpuUploadedBytes += data.length;
    if (data.length <= Math.min(LARGEST_WRITTEN, this.pageBytes)) {
      const held = this.allocate(data.length);
      // The queue takes only whole words, and may refuse shared memory.
      const padded = new Uint8Array(roundedUp(data.length, 4));
      padded.set(data);
      this.device.queue.writeBuffer(held.pages[0].buffer, 0, padded);
      return held;
    }
    const held = this.allocateCleared(data.length, true);
    held.pages.forEach(({ buffer }, at) => {
      new Uint8Array(buffer.getMappedRange()).set(
        data.subarray(at * this.pageBytes, (at + 1) * this.pageBytes),
      );
      buffer.unmap();
    });
    return held;
  }
}
