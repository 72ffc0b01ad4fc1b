// Starts the engine, with as many of the threads and as much of the memory as the runtime allows.
import { messageOf } from '../base/errors.js';
import {
  buildName,
  compileWasm,
  hasThreads,
  importScript,
  supportsRelaxedSimd,
  type BuildName,
} from './builds.js';
import { reserveHeap, type Heap } from './heap.js';
import { locateScript, locateWasm, type LocateFile } from './locations.js';
import { lastMessage, setInstance, type Native } from './native.js';
import { isNode } from './platform.js';
import { storageHost } from './storage-host.js';
import { startWorkers, whyNoWorkers, type PoolWorker } from './workers.js';

// For a worker whose script neither loads nor fails.
const WORKER_TIMEOUT_MILLISECONDS = 20_000;

/** What was asked for, and then what was had. */
export interface Threads {
  threads: number;
  threadsReason: string | null;
}

export interface Loaded extends Threads {
  relaxedSimd: boolean;
}

export interface LoadOptions {
  maxMemory?: number;
  locateFile?: LocateFile;
  /** A build that the caller has compiled. */
  given?: { module: WebAssembly.Module; name: BuildName };
}

/** Gives up on threads if there is no shared memory for them. */
function heapFor(state: Threads, maxMemory?: number): Heap {
  if (state.threads > 1) {
    try {
      return reserveHeap(true, maxMemory);
    } catch (error) {
      state.threads = 1;
      state.threadsReason = messageOf(error);
    }
  }
  return reserveHeap(false, maxMemory);
}

async function instantiate(
  name: BuildName,
  compiling: WebAssembly.Module | Promise<WebAssembly.Module>,
  settings: { wasmMemory: WebAssembly.Memory; workers: PoolWorker[] },
): Promise<Native> {
  const [module, script] = await Promise.all([compiling, importScript(name)]);
  return new Promise((resolve, reject) => {
    const instantiateWasm = (
      imports: WebAssembly.Imports,
      receive: (...parts: unknown[]) => void,
    ): void => {
      WebAssembly.instantiate(module, imports)
        .then((instance) => receive(instance, module))
        .catch(reject);
    };
    script.default({ ...settings, host: storageHost, instantiateWasm }).then(resolve, reject);
  });
}

/** Takes each worker that fails out of the count. Resolves when all have started or failed. */
async function watch(workers: PoolWorker[], script: URL, state: Threads): Promise<void> {
  const drop = (worker: PoolWorker, error: unknown): void => {
    worker.terminate();
    if (--state.threads === 1) state.threadsReason = whyNoWorkers(script, error);
  };
  let timer: ReturnType<typeof setTimeout> | undefined;
  const deadline = new Promise((_, reject) => {
    if (!isNode) timer = setTimeout(reject, WORKER_TIMEOUT_MILLISECONDS, 'it did not answer');
  });
  await Promise.all(
    workers.map((worker) =>
      Promise.race([worker.started, deadline]).catch((error) => drop(worker, error)),
    ),
  );
  clearTimeout(timer);
}

/** The result stays up to date, since in Node a worker may yet fail to start. */
export async function load(wanted: Threads, options: LoadOptions): Promise<Loaded> {
  const { maxMemory, locateFile, given } = options;
  const state = {
    ...wanted,
    relaxedSimd: given?.name.endsWith('relaxed') ?? supportsRelaxedSimd(),
  };
  const { memory, limit } = given
    ? reserveHeap(hasThreads(given.name), maxMemory)
    : heapFor(state, maxMemory);
  const name = given?.name ?? buildName(state.threads, state.relaxedSimd);
  let located: Promise<string | URL> | undefined;
  const wasm = () => (located ??= locateWasm(name, locateFile));
  const script =
    state.threads > 1 &&
    (await locateScript(name, wasm).catch(() => {
      state.threads = 1;
      state.threadsReason = `workers need ${name}.js; keep it beside the file that locateFile gives`;
    }));
  // They start while the wasm compiles.
  const workers = script ? await startWorkers(state.threads - 1, script) : [];
  try {
    const compiling = given?.module ?? wasm().then(compileWasm);
    const native = await instantiate(name, compiling, { wasmMemory: memory, workers });
    for (const [table, name, call] of native.direct) Object.assign(native[table], { [name]: call });
    const watching = script && watch(workers, script, state);
    // Work never waits for a worker that is late or lost. So only a browser, where a page's headers
    // often block them, has a reason to see that they start.
    if (!isNode) await watching;
    if (native.Engine.start(state.threads > 1 ? workers.length + 1 : 1, limit) < 0)
      throw new Error(lastMessage({ native, memory }));
    setInstance({ native, memory });
    return state;
  } catch (error) {
    for (const worker of workers) worker.terminate();
    throw error;
  }
}
