// Drives a run in slices, so that the event loop turns between them.
import {
  checkOptions,
  checkProgressOptions,
  invalid,
  throwIfAborted,
  type ProgressOptions,
} from '../arguments.js';
import { OpError } from '../errors.js';
import { expectTensors, takeTensors, type Wrapper } from './calls.js';
import { collectCells, setCallSources, type Sources } from './cells.js';
import { checked, withData } from './exchange.js';
import { engine, type Native } from './native.js';

/** Where work may run. */
export type Device = 'auto' | 'cpu' | 'gpu';

/** Options of `materializeAsync` and `runAsync`. */
export interface RunOptions extends ProgressOptions {
  /** The default is `'auto'`. */
  device?: Device;
}

// Half a frame at 60 Hz.
const SLICE_MILLISECONDS = 8;
const FINISHED = 2;

export function checkDevice(operation: string, device: unknown = 'auto'): void {
  if (device === 'gpu') throw new OpError('DeviceUnavailable', `${operation}: no GPU is in use`);
  if (device !== 'auto' && device !== 'cpu')
    throw invalid(operation, 'device', "'auto', 'cpu' or 'gpu'", device);
}

// Timers would wait 4 ms in a browser, and a second in a hidden tab.
function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === 'function') return void setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

export interface RunRequest {
  operation: string;
  inputs: unknown;
  outputCount: number;
  start: (native: Native) => number;
  sources?: Sources;
}

export async function runInSlices<T>(
  wrapper: Wrapper<T>,
  request: RunRequest,
  options?: RunOptions,
): Promise<T[]> {
  const { operation } = request;
  const { device, signal, onProgress } = checkOptions(operation, options, [
    'device',
    'signal',
    'onProgress',
  ]);
  checkDevice(operation, device);
  checkProgressOptions(operation, { signal, onProgress });
  // The cells are collected now, since a cache that another run fills first drops those beneath it.
  const [run, cells] = withData(
    operation,
    [request.inputs],
    (native, beneath) =>
      [checked(operation, request.start(native)), collectCells(beneath)] as const,
    request.sources,
  );
  const { Runs } = engine().native;
  try {
    for (
      let progress;
      (progress = checked(operation, Runs.advance(run, SLICE_MILLISECONDS))) !== FINISHED;
    ) {
      onProgress?.(progress);
      await nextTurn();
      throwIfAborted(operation, signal);
    }
    onProgress?.(1);
    expectTensors(operation, request.outputCount);
    setCallSources(undefined, cells);
    return takeTensors(wrapper, operation, Runs.finish(run));
  } finally {
    setCallSources(undefined);
    Runs.release(run);
  }
}
