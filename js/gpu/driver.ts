// Runs schedules on one device, and deals with its failures.
import { throwIfAborted } from '../base/arguments.js';
import { Choice, devices, type GpuDriver, type SharedRun } from '../engine/devices.js';
import { checked } from '../engine/exchange.js';
import { engine, lastMessage } from '../engine/native.js';
import { messageOf, OpError } from '../base/errors.js';
import { DeviceFault, DeviceRun, type Resources } from './device-run.js';
import { InputCache } from './input-cache.js';
import { DeviceMemory } from './memory.js';
import type { Schedule } from './schedule.js';
import { Doubt } from './wgsl/doubts.js';
import { PRELUDE } from './wgsl/prelude.js';

const MAX_PIPELINES = 512;
const ALL_STEPS = 2 ** 31 - 1;

type Outcome = 'done' | 'doubtful' | DeviceFault;

export class Driver implements GpuDriver {
  private readonly resources: Resources;
  // The longest unused first.
  private readonly pipelines = new Map<string, Promise<GPUComputePipeline>>();
  private whyLost: string | undefined;

  constructor(
    /** Kept, since the device lives only as long as this does. */
    readonly source: GPU,
    device: GPUDevice,
    readonly description: string,
    pageBytes: number,
  ) {
    this.resources = {
      device,
      memory: new DeviceMemory(device, pageBytes),
      inputs: new InputCache(),
    };
    void device.lost.then(({ message }) =>
      this.close(`the device was lost (${message}); initGpu() may find another`),
    );
  }

  close(why: string): void {
    if (this.whyLost !== undefined) return;
    this.whyLost = why;
    this.resources.inputs.clear();
    this.resources.device.destroy();
    if (devices.gpu !== this) return;
    devices.gpu = undefined;
    devices.whyNoGpu = why;
  }

  forget(storage: number): void {
    const { inputs } = this.resources;
    if (inputs.has(storage)) queueMicrotask(() => inputs.drop(storage));
  }

  async run(shared: SharedRun): Promise<void> {
    const { operation, run, choice } = shared;
    const { Runs } = engine().native;
    const status = Runs.schedule(run, choice);
    // Work that is too large for the GPU to split is still the CPU's to try.
    if (status < 0 && choice === Choice.Auto) return;
    checked(operation, status);
    const schedule = JSON.parse(lastMessage()) as Schedule;
    if (schedule.segments.length === 0) return;
    const outcome = await this.follow(schedule, shared);
    if (outcome === 'done') return;
    if (outcome instanceof DeviceFault) {
      // Any buffer made since the fault may be invalid.
      this.resources.inputs.clear();
      this.resources.memory.trim(0);
      if (choice === Choice.Gpu) {
        throw new OpError(
          outcome.isOutOfMemory ? 'OutOfMemory' : 'DeviceUnavailable',
          `${operation}: the GPU failed: ${this.whyLost ?? outcome.message}`,
        );
      }
    }
    // Caches are filled only when a run finishes, so nothing of this attempt is left.
    checked(operation, Runs.restart(run));
  }

  private async follow(schedule: Schedule, shared: SharedRun): Promise<Outcome> {
    const { operation, run, choice, signal } = shared;
    const heeded = Doubt.Flushed | (choice === Choice.Auto ? Doubt.OutOfRange : 0);
    const deviceRun = new DeviceRun(this.resources, shared, schedule);
    try {
      for (const segment of schedule.segments) {
        const compiling = Promise.all(
          segment.dispatches.map(({ shader }) => this.pipelineFor(schedule.shaders[shader])),
        );
        compiling.catch(() => undefined); // awaited below, unless a CPU step throws first
        await shared.runOnCpu(segment.firstStep);
        let doubts, start;
        try {
          const pipelines = await compiling;
          start = performance.now();
          doubts = await deviceRun.runSegment(segment, pipelines);
        } catch (error) {
          if (error instanceof OpError) throw error;
          // A mapping that cannot be allocated is a RangeError.
          return error instanceof DeviceFault
            ? error
            : new DeviceFault(messageOf(error), error instanceof RangeError);
        }
        if (this.whyLost !== undefined) return new DeviceFault(this.whyLost);
        throwIfAborted(operation, signal);
        if (doubts & heeded) return 'doubtful';
        const progress = engine().native.Runs.skipTo(
          run,
          segment.endStep,
          performance.now() - start,
        );
        shared.report(checked(operation, progress));
      }
      if (choice === Choice.Gpu || schedule.lateResults.length === 0) return 'done';
      // The GPU's rounding can take a later step out of its domain, as it can a cosine past 1.
      await shared.runOnCpu(ALL_STEPS);
      return deviceRun.lateResultsAreFinite() ? 'done' : 'doubtful';
    } finally {
      deviceRun.release();
    }
  }

  private pipelineFor(code: string): Promise<GPUComputePipeline> {
    const { device } = this.resources;
    const pipeline =
      this.pipelines.get(code) ??
      device.createComputePipelineAsync({
        layout: 'auto',
        compute: {
          module: device.createShaderModule({ code: code + PRELUDE }),
          entryPoint: 'main',
        },
      });
    this.pipelines.delete(code);
    this.pipelines.set(code, pipeline);
    for (const oldest of this.pipelines.keys()) {
      if (this.pipelines.size <= MAX_PIPELINES) break;
      this.pipelines.delete(oldest);
    }
    return pipeline;
  }
}
