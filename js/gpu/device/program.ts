// A schedule's dispatches, made ready for one device: their pipelines, uniforms and bindings.
import { devices } from '../../engine/devices.js';
import { dispatchesOf } from '../lowering/commands.js';
import type { Schedule } from '../lowering/schedule.js';
import type { Dispatch } from '../shaders/shader.js';
import { valueIn, type Values } from '../shaders/sizes.js';
import { withLibrary } from '../wgsl/library.js';
import { roundedUp, Usage, type Held, type Page, type Pages } from './memory.js';
import type { Batch, Queue } from './queue.js';

const MOST_PIPELINES = 2048;
// In words. It is the largest that a device may ask of a uniform binding's offset.
const UNIFORM_ALIGNMENT = 64;
// A loop's state goes back and forth between a few buffers.
const BIND_GROUPS_KEPT = 4;

type Pipeline = [pipeline: GPUComputePipeline, layout: GPUBindGroupLayout];

export class Pipelines {
  // The longest unused first.
  private readonly known = new Map<string, Promise<Pipeline>>();

  constructor(private readonly device: GPUDevice) {}

  of(code: string): Promise<Pipeline> {
    const pipeline = this.known.get(code) ?? this.compile(code);
    this.known.delete(code);
    this.known.set(code, pipeline);
    if (this.known.size > MOST_PIPELINES)
      this.known.delete(this.known.keys().next().value as string);
    return pipeline;
  }

  private async compile(code: string): Promise<Pipeline> {
    devices.counters.gpuShadersCompiled++;
    const module = this.device.createShaderModule({ code: withLibrary(code) });
    try {
      const pipeline = await this.device.createComputePipelineAsync({
        layout: 'auto',
        compute: { module },
      });
      return [pipeline, pipeline.getBindGroupLayout(0)];
    } catch (error) {
      this.known.delete(code);
      throw error;
    }
  }
}

interface Ready {
  pipeline?: Pipeline;
  uniforms: GPUBufferBinding;
  /** The most recent first. */
  bound: [Page[], GPUBindGroup][];
}

export class Program {
  /** Resolves when every pipeline is ready. */
  readonly compiled: Promise<unknown>;
  /** Of making its buffer. */
  readonly fault: ReturnType<Queue['watch']>;
  /** What each buffer was last in. If it is again, its bindings need not be made anew. */
  readonly lastPages = new Map<number, Pages>();
  private readonly ready = new Map<Dispatch, Ready>();
  private readonly words: Int32Array<ArrayBuffer>;
  /** The place of each word that a run decides, and of its value. */
  private readonly varying: [number, number][] = [];
  private buffer!: GPUBuffer;
  private isWritten = false;

  constructor(
    private readonly queue: Queue,
    pipelines: Pipelines,
    schedule: Schedule,
  ) {
    const dispatches = schedule.segments.flatMap(({ commands }) => commands.flatMap(dispatchesOf));
    const lengths = dispatches.map(({ uniforms }) => roundedUp(uniforms.length, UNIFORM_ALIGNMENT));
    this.words = new Int32Array(lengths.reduce((sum, length) => sum + length, 4));
    this.fault = queue.watch(() => {
      this.buffer = queue.device.createBuffer({
        size: this.words.byteLength,
        usage: Usage.uniforms,
      });
    });
    let start = 0;
    const compiling = dispatches.map(async (dispatch, at) => {
      const { uniforms, code } = dispatch;
      uniforms.forEach((size, place) => {
        if (typeof size === 'number') this.words[start + place] = size;
        else this.varying.push([start + place, size.place]);
      });
      const ready: Ready = {
        uniforms: { buffer: this.buffer, offset: 4 * start, size: 4 * uniforms.length },
        bound: [],
      };
      this.ready.set(dispatch, ready);
      start += lengths[at];
      ready.pipeline = await pipelines.of(code);
    });
    this.compiled = Promise.all(compiling);
    // It is awaited, unless the run has failed before that.
    this.compiled.catch(() => undefined);
  }

  /** Before each submit, since runs that overlap share the buffer. */
  setUniforms(values: Values): void {
    const { words } = this;
    for (const [word, place] of this.varying) {
      const value = values[place] | 0;
      this.isWritten &&= words[word] === value;
      words[word] = value;
    }
    if (!this.isWritten) this.queue.device.queue.writeBuffer(this.buffer, 0, words);
    this.isWritten = true;
  }

  /** `held` has the memory of each window. */
  record(batch: Batch, dispatch: Dispatch, values: Values, held: Held[]): void {
    const ready = this.ready.get(dispatch) as Ready;
    const [pipeline] = ready.pipeline as Pipeline;
    const groups = valueIn(values, dispatch.groups);
    const known = ready.bound.find(([pages]) =>
      pages.every((page, at) => page === held[at].pages[0]),
    );
    if (known) return batch.dispatch(pipeline, known[1], groups);

    const { memory, limits } = this.queue;
    const afterwards: (() => void)[] = [];
    const bindings = dispatch.windows.map(({ part, isWritten }, at): GPUBufferBinding => {
      const { pages } = held[at];
      if (!part)
        return { buffer: pages[0].buffer, size: Math.min(pages[0].size, limits.bindingBytes) };
      const [start, size] = part.map((each) => valueIn(values, each));
      const offset = start % memory.pageBytes;
      if (offset + size <= memory.pageBytes)
        return { buffer: pages[Math.floor(start / memory.pageBytes)].buffer, offset, size };
      // A window across two pages is bound as a copy.
      const copy = memory.take(size, Usage.data);
      this.copyWindow(batch, [start, size], pages, copy.buffer, 'out');
      afterwards.push(() => {
        if (isWritten) this.copyWindow(batch, [start, size], pages, copy.buffer, 'back');
        memory.giveBack([copy]);
      });
      return { buffer: copy.buffer, size };
    });
    const resources = [ready.uniforms, { buffer: this.queue.status }, ...bindings];
    const group = this.queue.device.createBindGroup({
      layout: (ready.pipeline as Pipeline)[1],
      entries: resources.map((resource, binding) => ({ binding, resource })),
    });
    if (dispatch.windows.every(({ part }) => !part)) {
      ready.bound.unshift([held.map(({ pages }) => pages[0]), group]);
      ready.bound.splice(BIND_GROUPS_KEPT);
    }
    batch.dispatch(pipeline, group, groups);
    for (const finish of afterwards) finish();
  }

  private copyWindow(
    batch: Batch,
    [offset, size]: number[],
    pages: Pages,
    copy: GPUBuffer,
    direction: 'out' | 'back',
  ): void {
    const { pageBytes } = this.queue.memory;
    for (let done = 0; done < size;) {
      const page = pages[Math.floor((offset + done) / pageBytes)].buffer;
      const within = (offset + done) % pageBytes;
      const length = Math.min(size - done, pageBytes - within);
      if (direction === 'out')
        batch.commands().copyBufferToBuffer(page, within, copy, done, length);
      else batch.commands().copyBufferToBuffer(copy, done, page, within, length);
      done += length;
    }
  }
}
