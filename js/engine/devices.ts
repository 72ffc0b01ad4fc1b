// What the rest of the API knows of the GPU. The driver in `gpu/` is loaded only by `initGpu`.
import { invalid } from '../base/arguments.js';
import { OpError } from '../base/errors.js';
import type { Cell } from './cells.js';

/** Where work may run. */
export type Device = 'auto' | 'cpu' | 'gpu';

/** A run that has started in the engine. */
export interface SharedRun {
  operation: string;
  run: number;
  /** Whether the GPU was asked for, and not left to `'auto'`. */
  insists: boolean;
  keeps: boolean;
  isTimed: boolean;
  cells: Map<number, Cell>;
  signal: AbortSignal | undefined;
  report: (progress: number) => void;
  runOnCpu: (endStep: number) => Promise<void>;
  /** Lets the CPU read a kept argument, whose data has come back. */
  admit: (buffer: number) => void;
}

/** Where a step runs. It has `ms` if the GPU has timed it. */
export interface Place {
  onGpu: boolean;
  why: string;
  ms?: number;
}

/** The driver's part in one run. */
export interface GpuShare {
  /** Resolves to whether the run is done. If not, it is at its start, for the CPU. */
  run(): Promise<boolean>;
  places(): Place[];
  /** Takes the cell of each root, once the run has succeeded. */
  finish(cells: Cell[]): void;
  release(): void;
}

export interface GpuDriver {
  readonly description: string;
  share(run: SharedRun): GpuShare;
  /** Where the steps of a run that has not started would go. */
  place(run: Pick<SharedRun, 'operation' | 'run' | 'insists' | 'keeps'>): Place[];
  /** Says that a storage is gone. The engine calls this, so it must not call back at once. */
  forget(storage: number): void;
}

export const devices = {
  gpu: undefined as GpuDriver | undefined,
  whyNoGpu: 'call "await initGpu()" first',
  counters: {
    gpuDispatches: 0,
    gpuSubmits: 0,
    gpuUploadedBytes: 0,
    gpuDownloadedBytes: 0,
    gpuLiveBytes: 0,
    gpuShadersCompiled: 0,
    gpuSchedulesBuilt: 0,
  },
};

/** The driver, or the reason for using the CPU alone. */
export function chooseDevice(operation: string, device: unknown = 'auto'): GpuDriver | string {
  if (device === 'cpu') return 'the CPU was asked for';
  if (device === 'auto') return devices.gpu ?? 'no GPU is in use';
  if (device !== 'gpu') throw invalid(operation, 'device', "'auto', 'cpu' or 'gpu'", device);
  if (devices.gpu) return devices.gpu;
  throw new OpError('DeviceUnavailable', `${operation}: no GPU is in use: ${devices.whyNoGpu}`);
}

export function checkKeep(operation: string, keep: unknown = false): boolean {
  if (typeof keep === 'boolean') return keep;
  throw invalid(operation, 'keep', 'true or false', keep);
}
