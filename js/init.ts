// Start-up, and what the running engine reports.
import { checkFunction, checkOptions, invalid, tagOf } from './base/arguments.js';
import { buildOf, hasThreads } from './engine/builds.js';
import { devices } from './engine/devices.js';
import { checked, reserve, results } from './engine/exchange.js';
import { INITIAL_BYTES } from './engine/heap.js';
import { load, type Loaded, type LoadOptions, type Threads } from './engine/load.js';
import { engine } from './engine/native.js';
import { coreCount, isNode } from './engine/platform.js';
import { messageOf, OpError } from './base/errors.js';
import { refuseSurplus } from './base/surplus.js';

/** Options of `init`. None is needed. */
export interface InitOptions {
  /** How many threads to use, counting the caller. The default is the number of cores, at most 8. */
  threads?: number;
  /** The most that the engine's heap may grow to, in bytes: from 16 MiB to the default, 4 GiB. */
  maxMemory?: number;
  /** Gives the location of a `.wasm` file, from its name. */
  locateFile?: (name: string) => string | URL;
  /** One of the package's `.wasm` files as a `WebAssembly.Module`, for a host that compiles no code. */
  wasmModule?: object;
}

/** The build in use. */
export interface Info {
  /** How many threads compute, counting the caller. */
  threads: number;
  /** Why there is only one thread, and the cure; `null` if there are more. */
  threadsReason: string | null;
  /** Whether the build uses relaxed SIMD, whose fused multiply-add makes products faster. */
  relaxedSimd: boolean;
  /** The description of the GPU in use, or `null`. */
  gpu: string | null;
}

/** The engine's counters. */
export interface Stats {
  /** Tensor data and scratch in the engine's heap. */
  liveBytes: number;
  /** The most that `liveBytes` has been. */
  peakBytes: number;
  /** Plans built, as opposed to found in the cache. */
  plansBuilt: number;
  /** Plan steps run on the CPU. */
  cpuSteps: number;
  /** Shader dispatches sent to the GPU. */
  gpuDispatches: number;
  /** Tensor data copied to the GPU. */
  gpuUploadedBytes: number;
  /** Tensor data copied back. */
  gpuDownloadedBytes: number;
  /** The GPU's memory that holds tensors now. */
  gpuLiveBytes: number;
  /** Batches of commands sent to the GPU, each of which is waited for. */
  gpuSubmits: number;
  /** Shaders compiled. */
  gpuShadersCompiled: number;
  /** Lists of dispatches built. A plan that runs again needs no new one. */
  gpuSchedulesBuilt: number;
}

const DEFAULT_MAX_THREADS = 8;
const MAX_THREADS = 64;

let starting: Promise<void> | undefined;
let loaded: Loaded;

function whyOneThread(requested: number | undefined, wanted: number): string | null {
  if (requested === 1) return 'init() was given threads: 1; leave that out to use every core';
  if (wanted === 1) return 'this machine reports one core; init({ threads }) overrides that';
  if (isNode) return null;
  if (typeof Worker !== 'function') return 'no worker can be started here, as in a service worker';
  if (globalThis.crossOriginIsolated)
    return 'SharedArrayBuffer' in globalThis
      ? null
      : 'this browser has SharedArrayBuffer turned off';
  return (
    'the page is not cross-origin isolated; serve it with the headers ' +
    'Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp'
  );
}

async function chooseThreads(
  requested: number | undefined,
  { given }: LoadOptions,
): Promise<Threads> {
  if (given && !hasThreads(given.name))
    return {
      threads: 1,
      threadsReason: `the wasmModule is ${given.name}.wasm, which has no threads`,
    };
  const wanted = requested ?? Math.min(await coreCount(), DEFAULT_MAX_THREADS);
  const threadsReason = whyOneThread(requested, wanted);
  return { threads: threadsReason ? 1 : wanted, threadsReason };
}

async function start(threads: number | undefined, options: LoadOptions): Promise<void> {
  loaded = await load(await chooseThreads(threads, options), options);
}

function checkModule(module: object): LoadOptions['given'] {
  const name = tagOf(module) === 'WebAssembly.Module' && buildOf(module);
  if (name) return { module, name };
  throw invalid('init', 'wasmModule', 'a WebAssembly.Module of a file in lazuli/wasm', module);
}

/** Loads the best build of the engine for this runtime. Later calls share the first one's result. */
export async function init(options?: InitOptions): Promise<void> {
  refuseSurplus('init', arguments, 1);
  const { threads, maxMemory, locateFile, wasmModule } = checkOptions('init', options, [
    'threads',
    'maxMemory',
    'locateFile',
    'wasmModule',
  ]);
  if (
    threads !== undefined &&
    !(Number.isInteger(threads) && threads >= 1 && threads <= MAX_THREADS)
  ) {
    throw invalid('init', 'threads', `an integer from 1 to ${MAX_THREADS}`, threads);
  }
  if (maxMemory !== undefined && !(typeof maxMemory === 'number' && maxMemory >= INITIAL_BYTES)) {
    throw invalid('init', 'maxMemory', `a number of bytes, at least ${INITIAL_BYTES}`, maxMemory);
  }
  if (locateFile !== undefined) checkFunction('init', 'locateFile', locateFile);
  const given = wasmModule === undefined ? undefined : checkModule(wasmModule);
  starting ??= start(threads, { maxMemory, locateFile, given }).catch((cause: unknown) => {
    starting = undefined;
    throw cause instanceof OpError
      ? cause
      : new OpError('LoadFailed', `init: ${messageOf(cause)}`, { cause });
  });
  return starting;
}

/** Options of `initGpu`. */
export interface GpuOptions {
  /** A WebGPU `GPU` object. The default is `navigator.gpu`, or in Node the `webgpu` package's. */
  gpu?: { requestAdapter(options?: object): Promise<unknown> };
  /** Accepts an adapter that runs on the CPU, which is slower than using the CPU directly. */
  allowSoftware?: boolean;
}

/** Loads the WebGPU driver, and resolves to whether a device is now in use. */
export async function initGpu(options?: GpuOptions): Promise<boolean> {
  refuseSurplus('initGpu', arguments, 1);
  const { gpu, allowSoftware = false } = checkOptions('initGpu', options, ['gpu', 'allowSoftware']);
  if (
    gpu !== undefined &&
    typeof (gpu as Partial<typeof gpu> | null)?.requestAdapter !== 'function'
  ) {
    throw invalid('initGpu', 'gpu', 'a GPU object, such as navigator.gpu', gpu);
  }
  if (typeof allowSoftware !== 'boolean')
    throw invalid('initGpu', 'allowSoftware', 'true or false', allowSoftware);
  await starting;
  engine('initGpu');
  const { connect } = await import('./gpu/connect.js').catch((cause: unknown) => {
    throw new OpError('LoadFailed', `initGpu: cannot load the driver (${messageOf(cause)})`, {
      cause,
    });
  });
  return connect(gpu as GPU | undefined, allowSoftware);
}

/** Which build is running, and on how many threads. */
export function info(): Info {
  refuseSurplus('info', arguments, 0);
  engine('info');
  return { ...loaded, gpu: devices.gpu?.description ?? null };
}

/** The engine's counters, now. */
export function stats(): Stats {
  refuseSurplus('stats', arguments, 0);
  reserve('stats', 4);
  checked('stats', engine('stats').native.Engine.counters());
  const [liveBytes, peakBytes, plansBuilt, cpuSteps] = results();
  return { liveBytes, peakBytes, plansBuilt, cpuSteps, ...devices.counters };
}
