// What the rest of the API knows of the GPU. The driver in `gpu/` is loaded only by `initGpu`.
import { invalid } from '../base/arguments.js';
import { OpError } from '../base/errors.js';

/** Where work may run. */
export type Device = 'auto' | 'cpu' | 'gpu';

/** The engine's `DeviceChoice`. */
export const enum Choice {
  Cpu,
  Auto,
  Gpu,
  NoGpu,
}

/** A run that has started in the engine. */
export interface SharedRun {
  operation: string;
  run: number;
  choice: Choice;
  signal: AbortSignal | undefined;
  report: (progress: number) => void;
  runOnCpu: (endStep: number) => Promise<void>;
}

export interface GpuDriver {
  readonly description: string;
  /** Takes the run at least as far as its last GPU step, or leaves it at its start for the CPU. */
  run(run: SharedRun): Promise<void>;
  /** Says that a storage is gone. The engine calls this, so it must not call back at once. */
  forget(storage: number): void;
}

export const devices = {
  gpu: undefined as GpuDriver | undefined,
  whyNoGpu: 'call "await initGpu()" first',
  counters: { gpuDispatches: 0, gpuUploadedBytes: 0 },
};

export function chooseDevice(operation: string, device: unknown = 'auto'): Choice {
  if (device === 'cpu') return Choice.Cpu;
  if (device === 'auto') return devices.gpu ? Choice.Auto : Choice.NoGpu;
  if (device !== 'gpu') throw invalid(operation, 'device', "'auto', 'cpu' or 'gpu'", device);
  if (devices.gpu) return Choice.Gpu;
  throw new OpError('DeviceUnavailable', `${operation}: no GPU is in use: ${devices.whyNoGpu}`);
}
