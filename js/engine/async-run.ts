// Drives a run in slices, so that the event loop turns between them.
import {
  checkOptions,
  checkProgressOptions,
  throwIfAborted,
  type ProgressOptions,
} from '../base/arguments.js';

import type { Wrapper } from './calls.js';
import { currentCall, reachableCells } from './cells.js';
import { Choice, chooseDevice, devices, type Device } from './devices.js';
import { giveWay, timeLeft } from './event-loop.js';
import { checked } from './exchange.js';
import { engine, lastMessage, type Native } from './native.js';
import type { PlanStep } from './plan.js';
import { withData } from './sending.js';
import { takeTensors } from './tensors.js';

export type { Device };

/** Options of `materializeAsync` and `runAsync`. */
export interface RunOptions extends ProgressOptions {
  /** The default is `'auto'`. */
  device?: Device;
}

const FINISHED = 2;
const ALL_STEPS = 2 ** 31 - 1;

export interface RunRequest {
  operation: string;
  items: unknown[];
  isTimed?: boolean;
  start: (native: Native) => number;
}

export const runInSlices = <T>(
  wrapper: Wrapper<T>,
  request: RunRequest,
  options?: RunOptions,
): Promise<T[]> =>
  drive(request, options, (run, cells) => {
    Object.assign(currentCall, { items: request.items, cells });
    return takeTensors(wrapper, request.operation, engine().native.Runs.finish(run), true);
  });

/** Times each step, and drops the results. */
export const profileInSlices = (
  request: RunRequest,
  options?: RunOptions,
): Promise<Required<PlanStep>[]> =>
  drive({ ...request, isTimed: true }, options, (run, _, choice) => {
    checked(request.operation, engine().native.Runs.profile(run, choice));
    return JSON.parse(lastMessage()) as Required<PlanStep>[];
  });

async function drive<T>(
  request: RunRequest,
  options: RunOptions | undefined,
  finish: (run: number, cells: ReturnType<typeof reachableCells>, choice: Choice) => T,
): Promise<T> {
  const { operation, items } = request;
  const { device, signal, onProgress } = checkOptions(operation, options, [
    'device',
    'signal',
    'onProgress',
  ]);
  const choice = chooseDevice(operation, device);
  checkProgressOptions(operation, { signal, onProgress });
  // The cells are collected now, since a cache that another run fills first drops those beneath it.
  const [run, cells] = withData(
    operation,
    items,
    (native) => [checked(operation, request.start(native)), reachableCells()] as const,
  );
  const { Runs } = engine().native;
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
  try {
    if (request.isTimed) checked(operation, Runs.startTiming(run));
    if (choice === Choice.Auto || choice === Choice.Gpu) {
      await devices.gpu?.run({ operation, run, choice, signal, report, runOnCpu });
    }
    await runOnCpu(ALL_STEPS);
    throwIfAborted(operation, signal);
    report(1);
    return finish(run, cells, choice);
  } finally {
    currentCall.items = currentCall.cells = undefined;
    Runs.release(run);
  }
}
