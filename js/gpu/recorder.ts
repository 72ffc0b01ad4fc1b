// Records one segment's commands.
import { roundUp, Usage, type DeviceMemory, type Pages } from './memory.js';
import type { Dispatch, Window } from './schedule.js';

// The largest that a device may ask of a uniform binding's offset.
const UNIFORM_ALIGNMENT = 256;
const DOUBT_BYTES = 4;

export class Recorder {
  private readonly encoder: GPUCommandEncoder;
  private pass: GPUComputePassEncoder | undefined;
  private readonly uniforms: Int32Array<ArrayBuffer>;
  private readonly uniformBuffer: GPUBuffer;
  private uniformOffset = 0;
  private readonly doubts: GPUBuffer;

  constructor(
    private readonly device: GPUDevice,
    private readonly memory: DeviceMemory,
    dispatches: readonly Dispatch[],
  ) {
    this.encoder = device.createCommandEncoder();
    const bytes = dispatches.reduce(
      (sum, { uniforms }) => sum + roundUp(4 * uniforms.length, UNIFORM_ALIGNMENT),
      0,
    );
    this.uniforms = new Int32Array(bytes / 4);
    this.uniformBuffer = memory.take(bytes, Usage.uniforms);
    [this.doubts] = memory.allocate(DOUBT_BYTES);
    this.encoder.clearBuffer(this.doubts);
  }

  dispatch(
    { uniforms, windows, groups }: Dispatch,
    pipeline: GPUComputePipeline,
    pagesOf: (buffer: number) => Pages,
  ): void {
    this.uniforms.set(uniforms, this.uniformOffset / 4);
    const resources: GPUBufferBinding[] = [
      { buffer: this.uniformBuffer, offset: this.uniformOffset, size: 4 * uniforms.length },
      { buffer: this.doubts, size: DOUBT_BYTES },
    ];
    this.uniformOffset += roundUp(4 * uniforms.length, UNIFORM_ALIGNMENT);
    const { pageBytes } = this.memory;
    // A window across two pages is bound as a copy.
    const copies = new Map<Window, GPUBuffer>();
    for (const window of windows) {
      const offset = window.offset % pageBytes;
      if (offset + window.size <= pageBytes) {
        resources.push({
          buffer: pagesOf(window.buffer)[Math.floor(window.offset / pageBytes)],
          offset,
          size: window.size,
        });
        continue;
      }
      const copy = this.memory.take(window.size, Usage.data);
      this.copyWindow(window, pagesOf(window.buffer), copy, 'out');
      copies.set(window, copy);
      resources.push({ buffer: copy, size: window.size });
    }

    const entries = resources.map((resource, binding) => ({ binding, resource }));
    this.pass ??= this.encoder.beginComputePass();
    this.pass.setPipeline(pipeline);
    this.pass.setBindGroup(
      0,
      this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }),
    );
    this.pass.dispatchWorkgroups(...groups);

    for (const [window, copy] of copies)
      if (window.isWritten) this.copyWindow(window, pagesOf(window.buffer), copy, 'back');
    this.memory.giveBack([...copies.values()]);
  }

  /** Copies a buffer to pages that can be mapped. */
  readBack(pages: Pages, bytes: number): Pages {
    const targets = this.memory.allocate(bytes, Usage.readback);
    this.memory
      .pageSizes(bytes)
      .forEach((size, page) =>
        this.commands().copyBufferToBuffer(pages[page], 0, targets[page], 0, size),
      );
    return targets;
  }

  readBackDoubts(): Pages {
    return this.readBack([this.doubts], DOUBT_BYTES);
  }

  submit(): void {
    this.device.queue.writeBuffer(this.uniformBuffer, 0, this.uniforms);
    this.device.queue.submit([this.commands().finish()]);
    this.memory.giveBack([this.uniformBuffer, this.doubts]);
  }

  private commands(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = undefined;
    return this.encoder;
  }

  private copyWindow(
    { offset, size }: Window,
    pages: Pages,
    copy: GPUBuffer,
    direction: 'out' | 'back',
  ): void {
    const { pageBytes } = this.memory;
    for (let done = 0; done < size;) {
      const page = pages[Math.floor((offset + done) / pageBytes)];
      const within = (offset + done) % pageBytes;
      const length = Math.min(size - done, pageBytes - within);
      if (direction === 'out') this.commands().copyBufferToBuffer(page, within, copy, done, length);
      else this.commands().copyBufferToBuffer(copy, done, page, within, length);
      done += length;
    }
  }
}
