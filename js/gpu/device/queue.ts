// Sends commands to one device, waits for them, and says how they failed.
import { messageOf, OpError } from '../../base/errors.js';
import { devices } from '../../engine/devices.js';
import type { Limits } from '../shaders/box.js';
import { DeviceMemory, roundedUp, Usage, type Held, type Page } from './memory.js';

const MAP_MODE_READ = 1;
const STATUS_BYTES = 16;

/** A failure of the device's, as against one of the engine's or the user's. */
export class DeviceFault extends Error {
  constructor(
    message: string,
    readonly isOutOfMemory = false,
  ) {
    super(message);
  }

  /** A mapping that cannot be allocated is a RangeError. */
  static from(error: unknown): DeviceFault {
    if (error instanceof OpError) throw error;
    return error instanceof DeviceFault
      ? error
      : new DeviceFault(messageOf(error), error instanceof RangeError);
  }

  asError(operation: string): OpError {
    const code = this.isOutOfMemory ? 'OutOfMemory' : 'DeviceUnavailable';
    return new OpError(code, `${operation}: the GPU failed: ${this.message}`);
  }
}

/** Takes a piece of what was read, and its place in the whole. */
export type Sink = (piece: Uint8Array, offset: number) => void;

interface Piece {
  source: GPUBuffer;
  bytes: number;
  take: (bytes: Uint8Array) => void;
}

/** The commands of one submit. Nothing awaits while they are recorded, so no other run's come between. */
export class Batch {
  readonly pieces: Piece[] = [];
  readonly held: Held[] = [];
  private readonly encoder: GPUCommandEncoder;
  private pass: GPUComputePassEncoder | undefined;
  private pipeline: GPUComputePipeline | undefined;

  constructor(private readonly queue: Queue) {
    this.encoder = queue.device.createCommandEncoder();
  }

  dispatch(pipeline: GPUComputePipeline, bindings: GPUBindGroup, groups: number): void {
    const { workgroups } = this.queue.limits;
    const layers = Math.ceil(groups / workgroups ** 2);
    const rows = Math.ceil(groups / layers / workgroups);
    this.pass ??= this.encoder.beginComputePass();
    if (pipeline !== this.pipeline) this.pass.setPipeline((this.pipeline = pipeline));
    this.pass.setBindGroup(0, bindings);
    this.pass.dispatchWorkgroups(Math.ceil(groups / layers / rows), rows, layers);
    devices.counters.gpuDispatches++;
  }

  /** For commands that are not dispatches. */
  commands(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = this.pipeline = undefined;
    return this.encoder;
  }

  copy(from: Held, to: Held): void {
    this.queue.memory
      .pageSizes(from.bytes)
      .forEach((size, page) =>
        this.commands().copyBufferToBuffer(
          from.pages[page].buffer,
          0,
          to.pages[page].buffer,
          0,
          size,
        ),
      );
  }

  /** Reads what `data` holds when the batch has ended. */
  read(data: Held, sink: Sink): void {
    const { pageBytes } = this.queue.memory;
    this.held.push(data.share());
    data.pages.forEach(({ buffer: source }, page) => {
      const bytes = Math.min(pageBytes, data.bytes - page * pageBytes);
      this.pieces.push({ source, bytes, take: (piece) => sink(piece, page * pageBytes) });
    });
  }
}

/** A buffer to map, and where in it each piece is. */
type Readback = [page: Page, pieces: [Piece, number][], bytes: number];

export class Queue {
  readonly memory: DeviceMemory;
  /** The doubts that shaders raise, and the number of the submit. */
  readonly status: GPUBuffer;
  whyLost: string | undefined;
  private submits = 0;

  constructor(
    readonly device: GPUDevice,
    readonly limits: Limits,
    pageBytes: number,
  ) {
    this.memory = new DeviceMemory(device, pageBytes);
    this.status = device.createBuffer({ size: STATUS_BYTES, usage: Usage.data });
  }

  /** Resolves to the first error that the device reports for `work`, which must not await. */
  watch(work: () => void): Promise<DeviceFault | undefined> {
    const filters = ['validation', 'internal', 'out-of-memory'] as const;
    for (const filter of filters) this.device.pushErrorScope(filter);
    let errors;
    try {
      work();
    } finally {
      errors = Promise.all(filters.map(() => this.device.popErrorScope())).then(
        (each) => {
          const error = each.find(Boolean);
          return error ? new DeviceFault(error.message, error === each[0]) : undefined;
        },
        (error: unknown) => new DeviceFault(messageOf(error)),
      );
    }
    return errors;
  }

  /** Resolves to the `Doubt`s that the shaders raised. `earlier` is what else it has relied on. */
  async submit(
    record: (batch: Batch) => void,
    earlier: Promise<DeviceFault | undefined>[] = [],
  ): Promise<number> {
    const serial = (this.submits = (this.submits % 2 ** 31) + 1);
    let readbacks: Readback[] = [];
    let status = new Uint32Array(2);
    const take = (bytes: Uint8Array): unknown => (status = new Uint32Array(bytes.slice().buffer));
    try {
      const reported = this.watch(() => {
        const batch = new Batch(this);
        try {
          record(batch);
          readbacks = this.readBack(batch, [
            ...batch.pieces,
            { source: this.status, bytes: 8, take },
          ]);
          this.device.queue.writeBuffer(this.status, 0, Uint32Array.of(0, serial));
          this.device.queue.submit([batch.commands().finish()]);
          devices.counters.gpuSubmits++;
        } finally {
          for (const held of batch.held) held.release();
        }
      });
      const mapped = await Promise.allSettled(
        readbacks.map(([{ buffer }, , bytes]) => buffer.mapAsync(MAP_MODE_READ, 0, bytes)),
      );
      const fault = (await Promise.all([...earlier, reported])).find(Boolean);
      if (fault) throw fault;
      for (const result of mapped) if (result.status === 'rejected') throw result.reason;
      for (const [{ buffer }, pieces, length] of readbacks) {
        const bytes = new Uint8Array(buffer.getMappedRange(0, length));
        for (const [piece, offset] of pieces)
          piece.take(bytes.subarray(offset, offset + piece.bytes));
      }
      // It is copied last, so a device that stopped on the way cannot pass for one that has finished.
      if (status[1] !== serial) throw new DeviceFault('it did not finish its work');
      return status[0];
    } catch (error) {
      const fault = DeviceFault.from(error);
      throw this.whyLost === undefined ? fault : new DeviceFault(this.whyLost);
    } finally {
      for (const [{ buffer }] of readbacks) buffer.unmap();
      this.memory.giveBack(readbacks.map(([page]) => page));
    }
  }

  async download(data: Held): Promise<Uint8Array> {
    if (this.whyLost !== undefined) throw new DeviceFault(this.whyLost);
    let bytes: Uint8Array | undefined;
    await this.submit((batch) => {
      bytes = new Uint8Array(data.bytes);
      batch.read(data, (piece, offset) => bytes?.set(piece, offset));
    });
    devices.counters.gpuDownloadedBytes += data.bytes;
    return bytes as Uint8Array;
  }

  /** Pieces share buffers, since each mapping is a wait of its own. */
  private readBack(batch: Batch, pieces: Piece[]): Readback[] {
    const groups: { pieces: [Piece, number][]; bytes: number }[] = [];
    for (const piece of pieces) {
      const padded = roundedUp(piece.bytes, 16);
      if (groups.length === 0 || groups[groups.length - 1].bytes + padded > this.memory.pageBytes)
        groups.push({ pieces: [], bytes: 0 });
      const group = groups[groups.length - 1];
      group.pieces.push([piece, group.bytes]);
      group.bytes += padded;
    }
    return groups.map((group) => {
      const page = this.memory.take(group.bytes, Usage.readback);
      for (const [{ source, bytes }, offset] of group.pieces)
        batch.commands().copyBufferToBuffer(source, 0, page.buffer, offset, roundedUp(bytes, 4));
      return [page, group.pieces, group.bytes];
    });
  }
}
