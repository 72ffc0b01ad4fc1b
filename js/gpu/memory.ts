// Device memory: a pool of whole buffers, and tensors' data spread over as many as it needs.

// GPUBufferUsage is not a global in Node.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [1, 4, 8, 64, 128];

export const Usage = {
  data: STORAGE | COPY_SRC | COPY_DST,
  uniforms: UNIFORM | COPY_DST,
  readback: MAP_READ | COPY_DST,
};

const POOL_BYTES = 512 * 2 ** 20;

export const roundUp = (count: number, step: number): number => Math.ceil(count / step) * step;

/** One buffer of a plan. Each page but the last is `pageBytes` long. */
export type Pages = readonly GPUBuffer[];

export class DeviceMemory {
  // The longest unused first.
  private idle: GPUBuffer[] = [];
  private idleBytes = 0;

  constructor(
    private readonly device: GPUDevice,
    readonly pageBytes: number,
  ) {}

  /** A buffer of at least `bytes`, with whatever it last held. */
  take(bytes: number, usage: number): GPUBuffer {
    // Eight sizes an octave, so that similar requests share buffers and waste little.
    const size = Math.min(
      roundUp(bytes, Math.max(256, 2 ** Math.floor(Math.log2(bytes) - 3))),
      Math.max(bytes, this.pageBytes),
    );
    const at = this.idle.findLastIndex((buffer) => buffer.size === size && buffer.usage === usage);
    if (at < 0) return this.device.createBuffer({ size, usage });
    this.idleBytes -= size;
    return this.idle.splice(at, 1)[0];
  }

  /** Commands run in order, so a buffer may be given back as soon as its last use is recorded. */
  giveBack(buffers: Pages): void {
    for (const buffer of buffers) {
      this.idle.push(buffer);
      this.idleBytes += buffer.size;
    }
  }

  /** Only between submits, since it destroys buffers. */
  trim(keptBytes = POOL_BYTES): void {
    while (this.idleBytes > keptBytes || this.idle.length > 1024) {
      const oldest = this.idle.shift() as GPUBuffer;
      this.idleBytes -= oldest.size;
      oldest.destroy();
    }
  }

  /** The length of each page of `bytes`, padded so that vector loads stay inside. */
  pageSizes(bytes: number): number[] {
    const padded = roundUp(bytes, 16);
    return Array.from({ length: Math.ceil(padded / this.pageBytes) }, (_, page) =>
      Math.min(this.pageBytes, padded - page * this.pageBytes),
    );
  }

  allocate(bytes: number, usage = Usage.data): Pages {
    return this.pageSizes(bytes).map((size) => this.take(size, usage));
  }

  // Through a mapping, which unlike `writeBuffer` takes any length from any kind of memory.
  upload(data: Uint8Array): Pages {
    return this.pageSizes(data.length).map((size, page) => {
      const buffer = this.device.createBuffer({ size, usage: Usage.data, mappedAtCreation: true });
      const start = page * this.pageBytes;
      new Uint8Array(buffer.getMappedRange()).set(data.subarray(start, start + size));
      buffer.unmap();
      return buffer;
    });
  }
}
