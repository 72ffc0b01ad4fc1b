// One run's work on the device, and the buffers that it holds there between segments.
import { devices, type SharedRun } from '../engine/devices.js';
import { checked } from '../engine/exchange.js';
import { engine, heapBytes } from '../engine/native.js';
import { allFinite } from './finite.js';
import type { InputCache } from './input-cache.js';
import type { DeviceMemory, Pages } from './memory.js';
import { Recorder } from './recorder.js';
import type { Dispatch, Schedule, Segment, Upload } from './schedule.js';

const MAP_MODE_READ = 1;

export interface Resources {
  device: GPUDevice;
  memory: DeviceMemory;
  inputs: InputCache;
}

/** A failure that the device reported, as against one of the engine's or the user's. */
export class DeviceFault extends Error {
  constructor(
    message: string,
    readonly isOutOfMemory = false,
  ) {
    super(message);
  }
}

export class DeviceRun {
  private readonly buffers = new Map<number, Pages>();
  // Pooled buffers go back after the last dispatch that uses them. Uploads are let go at the end.
  private readonly lastUses = new Map<number, Dispatch>();
  private readonly cleanUps: (() => void)[] = [];

  constructor(
    private readonly resources: Resources,
    private readonly shared: SharedRun,
    private readonly schedule: Schedule,
  ) {
    for (const { dispatches, uploads } of schedule.segments) {
      for (const dispatch of dispatches)
        for (const { buffer } of dispatch.windows) this.lastUses.set(buffer, dispatch);
      this.cleanUps.push(() => uploads.forEach(({ buffer }) => this.buffers.delete(buffer)));
    }
    for (const { buffer } of schedule.segments.flatMap(({ uploads }) => uploads))
      this.lastUses.delete(buffer);
  }

  /** Resolves to the `Doubt`s that the shaders raised. */
  async runSegment(segment: Segment, pipelines: GPUComputePipeline[]): Promise<number> {
    const { device, memory } = this.resources;
    const readbacks = new Map<number, Pages>();
    // Nothing awaits inside the scopes, so they catch this run's errors and no other's.
    device.pushErrorScope('validation');
    device.pushErrorScope('internal');
    device.pushErrorScope('out-of-memory');
    let errors, doubts;
    try {
      doubts = this.submit(segment, pipelines, readbacks);
    } finally {
      errors = Promise.all([
        device.popErrorScope(),
        device.popErrorScope(),
        device.popErrorScope(),
      ]);
      errors.catch(() => undefined); // awaited below, unless the submit itself has thrown
    }
    const pages = [doubts, ...readbacks.values()].flat();
    try {
      const mapping = await Promise.allSettled(pages.map((page) => page.mapAsync(MAP_MODE_READ)));
      const [outOfMemory, internal, invalid] = await errors;
      const error = outOfMemory ?? internal ?? invalid;
      if (error) throw new DeviceFault(error.message, error === outOfMemory);
      for (const result of mapping) if (result.status === 'rejected') throw result.reason;

      for (const [buffer, mapped] of readbacks) this.download(buffer, mapped);
      return new Uint32Array(doubts[0].getMappedRange())[0];
    } finally {
      for (const page of pages) page.unmap();
      memory.giveBack(pages);
    }
  }

  /** Only once the CPU has run every step. */
  lateResultsAreFinite(): boolean {
    return this.schedule.lateResults.every(({ buffer, dtype }) =>
      allFinite(this.hostBytes(buffer), dtype),
    );
  }

  release(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
    for (const pages of this.buffers.values()) this.resources.memory.giveBack(pages);
    this.resources.memory.trim();
  }

  private submit(
    { uploads, dispatches, downloads }: Segment,
    pipelines: GPUComputePipeline[],
    readbacks: Map<number, Pages>,
  ): Pages {
    const { device, memory } = this.resources;
    const { sizes } = this.schedule;
    for (const upload of uploads) this.upload(upload);
    const pagesOf = (buffer: number): Pages => {
      const pages = this.buffers.get(buffer) ?? memory.allocate(sizes[buffer]);
      this.buffers.set(buffer, pages);
      return pages;
    };
    const retire = (buffer: number): void => {
      memory.giveBack(this.buffers.get(buffer) ?? []);
      this.buffers.delete(buffer);
    };
    const recorder = new Recorder(device, memory, dispatches);
    const downloaded = new Set(downloads);
    dispatches.forEach((dispatch, index) => {
      recorder.dispatch(dispatch, pipelines[index], pagesOf);
      for (const { buffer } of dispatch.windows) {
        if (this.lastUses.get(buffer) === dispatch && !downloaded.has(buffer)) retire(buffer);
      }
    });
    for (const buffer of downloads)
      readbacks.set(buffer, recorder.readBack(pagesOf(buffer), sizes[buffer]));
    const doubts = recorder.readBackDoubts();
    recorder.submit();
    devices.counters.gpuDispatches += dispatches.length;
    return doubts;
  }

  private hostBytes(buffer: number, offset = 0): Uint8Array {
    const address = checked(
      this.shared.operation,
      engine().native.Runs.addressOf(this.shared.run, buffer),
    );
    return heapBytes(address - offset, this.schedule.sizes[buffer]);
  }

  private upload({ buffer, offset }: Upload): void {
    const storage = this.schedule.storages[buffer];
    const bytes = this.schedule.sizes[buffer];
    const copy = (): Pages => {
      devices.counters.gpuUploadedBytes += bytes;
      return this.resources.memory.upload(this.hostBytes(buffer, offset));
    };
    if (storage === 0) {
      const pages = copy();
      this.buffers.set(buffer, pages);
      this.cleanUps.push(() => pages.forEach((page) => page.destroy()));
      return;
    }
    const [pages, letGo] = this.resources.inputs.hold(storage, bytes, copy);
    this.buffers.set(buffer, pages);
    this.cleanUps.push(letGo);
  }

  private download(buffer: number, mapped: Pages): void {
    const { pageBytes } = this.resources.memory;
    const target = this.hostBytes(buffer);
    mapped.forEach((page, index) => {
      const length = Math.min(pageBytes, target.length - index * pageBytes);
      target.set(new Uint8Array(page.getMappedRange(), 0, length), index * pageBytes);
    });
  }
}
