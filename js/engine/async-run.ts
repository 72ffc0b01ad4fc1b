// Drives a run in slices, so that the event loop turns between them.
import {
  checkOptions,
  checkProgressOptions,
  throwIfAborted,
  type ProgressOptions,
} from '../base/arguments.js';

import type { Wrappers } from './calls.js';
import { currentCall, reachableCells, type Cell } from './cells.js';
import { checkKeep, chooseDevice, type Device, type GpuShare, type Place } from './devices.js';
import { giveWay, timeLeft } from './event-loop.js';
import { checked } from './exchange.js';
import { engine } from './native.js';
import { stepsOfRun, type PlanStep } from './plan.js';
import type { Owned } from './references.js';
import { withData } from './sending.js';
import { takeTensors } from './tensors.js';

export type { Device };

/** Options of `materializeAsync` and `runAsync`. */
export interface RunOptions extends ProgressOptions {
  /** The default is `'auto'`. */
  device?: Device;
}

/** The same, with the choice of where the results are. */
export interface KeepOptions<K extends boolean = true> extends RunOptions {
  /** Gives `DeviceTensor`s, which stay where they were computed. The default is false. */
  keep?: K;
}

const FINISHED = 2;
const ALL_STEPS = 2 ** 31 - 1;
const ALL_ARGUMENTS = -1;

export interface RunRequest {
  operation: string;
  items: unknown[];
  /** The class whose `start` takes the items. */
  source: 'Promises' | 'Skeletons';
  isTimed?: boolean;
}

interface EndedRun {
  run: number;
  keeps: boolean;
  share: GpuShare | undefined;
  places: () => Place[] | string;
}

/** The second of `wrappers` is for results that are kept. */
export const runInSlices = <T extends Owned>(
  wrappers: Wrappers<T>,
  request: RunRequest,
  options?: KeepOptions<boolean>,
): Promise<T[]> =>
  drive(request, options, ({ run, keeps, share }) => {
    const status = engine().native.Runs.finish(run, keeps);
    const results = takeTensors(wrappers[Number(keeps)], request.operation, status, true);
    share?.finish(results.map(({ handle }) => handle.items[0] as Cell));
    return results;
  });

/** Times each step, and drops the results. */
export const profileInSlices = (
  request: RunRequest,
  options?: KeepOptions<boolean>,
): Promise<Required<PlanStep>[]> =>
  drive(
    { ...request, isTimed: true },
    options,
    ({ run, places }) => stepsOfRun(request.operation, run, places(), true) as Required<PlanStep>[],
  );

async function drive<T>(
  { operation, items, source, isTimed = false }: RunRequest,
  options: KeepOptions<boolean> | undefined,
  finish: (ended: EndedRun) => T,
): Promise<T> {
  const { device, keep, signal, onProgress } = checkOptions(operation, options, [
    'device',
    'keep',
    'signal',
    'onProgress',
  ]);
  const [gpu, keeps] = [chooseDevice(operation, device), checkKeep(operation, keep)];
  checkProgressOptions(operation, { signal, onProgress });
  // The cells are collected now, since a cache that another run fills first drops those beneath it.
  const [run, cells] = withData(
    operation,
    items,
    (native) => [checked(operation, native[source].start(keeps)), reachableCells()] as const,
  );
  const { Runs } = engine().native;
  const withCells = <R>(call: () => R): R => {
    Object.assign(currentCall, { items, cells });
    try {
      return call();
    } finally {
      currentCall.items = currentCall.cells = undefined;
    }
  };
  const admit = (buffer: number): void =>
    void withCells(() => checked(operation, Runs.admit(run, buffer)));
  let reported = 0;
  // Progress never falls, even if the run starts again on the CPU.
  const report = (progress: number): void => {
    onProgress?.((reported = Math.max(reported, progress)));
  };
  const runOnCpu = async (endStep: number): Promise<void> => {
    for (let mustWait = timeLeft() <= 0; ; mustWait = true) {
      if (mustWait) {
        await giveWay();
        throwIfAborted(operation, signal);
      }
      const progress = checked(operation, Runs.advance(run, timeLeft(), endStep));
      if (progress === FINISHED) return;
      report(progress);
    }
  };
  let share: GpuShare | undefined;
  try {
    if (isTimed) checked(operation, Runs.startTiming(run));
    if (typeof gpu !== 'string') {
      const how = { insists: device === 'gpu', keeps, isTimed, signal };
      share = gpu.share({ operation, run, cells, ...how, report, runOnCpu, admit });
    }
    if (!share || !(await share.run())) {
      for (const { remote } of cells.values()) if (remote) await remote.bringBack(operation);
      admit(ALL_ARGUMENTS);
      await runOnCpu(ALL_STEPS);
    }
    throwIfAborted(operation, signal);
    report(1);
    const places = (): Place[] | string => share?.places() ?? (gpu as string);
    return withCells(() => finish({ run, keeps, share, places }));
  } finally {
    share?.release();
    Runs.release(run);
  }
}
