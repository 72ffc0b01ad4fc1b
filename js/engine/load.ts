// Fetches and instantiates one of the four builds of the engine.
import { messageOf, OpError } from '../errors.js';
import { storageHost } from './cells.js';
import type { Instance, Native } from './native.js';
import { asFilePath, importNode, isFilePath, isNode } from './platform.js';

export const PAGE_BYTES = 65536;
/** What the builds are linked with. */
export const INITIAL_BYTES = 16 * 2 ** 20;
export const LARGEST_BYTES = 2 ** 32;

// A worker that a page's policy blocks never answers.
const WORKER_TIMEOUT_MILLISECONDS = 20_000;

// Spelt out, so that bundlers can see each file.
const BUILDS = {
  lazuli: () =>
    [import('../wasm/lazuli.mjs'), new URL('../wasm/lazuli.wasm', import.meta.url)] as const,
  'lazuli-relaxed': () =>
    [
      import('../wasm/lazuli-relaxed.mjs'),
      new URL('../wasm/lazuli-relaxed.wasm', import.meta.url),
    ] as const,
  'lazuli-threads': () =>
    [
      import('../wasm/lazuli-threads.mjs'),
      new URL('../wasm/lazuli-threads.wasm', import.meta.url),
    ] as const,
  'lazuli-threads-relaxed': () =>
    [
      import('../wasm/lazuli-threads-relaxed.mjs'),
      new URL('../wasm/lazuli-threads-relaxed.wasm', import.meta.url),
    ] as const,
};

export function supportsRelaxedSimd(): boolean {
  // (module (func (param v128) (result v128) (f32x4.relaxed_madd (local.get 0) (local.get 0) (local.get 0))))
  // prettier-ignore
  return WebAssembly.validate(Uint8Array.of(
    0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0,
    10, 13, 1, 11, 0, 32, 0, 32, 0, 32, 0, 253, 133, 2, 11,
  ));
}

async function readBytes(location: string | URL): Promise<BufferSource> {
  if (isFilePath(location))
    return (await importNode('node:fs/promises')).readFile(asFilePath(location));
  const response = await fetch(location);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.arrayBuffer();
}

async function compileWasm(location: string | URL): Promise<WebAssembly.Module> {
  try {
    return await WebAssembly.compile(await readBytes(location));
  } catch (cause) {
    throw new OpError(
      'LoadFailed',
      `init: cannot load WebAssembly from ${String(location)} (${messageOf(cause)}). Serve that file ` +
        "as it is in the package's dist/wasm, or say where it is with init({ locateFile })",
      { cause },
    );
  }
}

export interface BuildChoice {
  threads: number;
  relaxedSimd: boolean;
  maxMemory: number;
  locateFile?: (name: string) => string | URL;
}

export async function loadBuild({
  threads,
  relaxedSimd,
  maxMemory,
  locateFile,
}: BuildChoice): Promise<Instance> {
  const name = `lazuli${threads > 1 ? '-threads' : ''}${relaxedSimd ? '-relaxed' : ''}` as const;
  const memory = new WebAssembly.Memory({
    initial: INITIAL_BYTES / PAGE_BYTES,
    maximum: maxMemory / PAGE_BYTES,
    shared: threads > 1,
  });
  const [importing, wasmUrl] = BUILDS[name]();
  // The workers start while this compiles.
  const compiling = compileWasm(locateFile?.(`${name}.wasm`) ?? wasmUrl);
  compiling.catch(() => undefined); // reported below, once there is someone to await it
  const glue = await importing;
  // Except in Node, where workers left waiting for a module would keep the process alive.
  if (isNode) await compiling;
  // In Node the generated code defines a global Worker, which would mislead other libraries.
  const globals = globalThis as { Worker?: unknown };
  const { Worker } = globals;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const native = await new Promise<Native>((resolve, reject) => {
    if (threads > 1)
      timer = setTimeout(
        reject,
        WORKER_TIMEOUT_MILLISECONDS,
        new Error('the workers did not start'),
      );
    const instantiateWasm = (
      imports: WebAssembly.Imports,
      receive: (...parts: unknown[]) => void,
    ): void => {
      compiling
        .then(async (module) => receive(await WebAssembly.instantiate(module, imports), module))
        .catch(reject);
    };
    glue
      .default({ wasmMemory: memory, workers: threads - 1, host: storageHost, instantiateWasm })
      // Work never waits for a worker that is late. So only a browser, whose policy may block them,
      // has a reason to see that they start.
      .then(async (loaded) => {
        if (!isNode) await loaded.pthreadPoolReady;
        resolve(loaded);
      })
      .catch(reject);
  }).finally(() => {
    clearTimeout(timer);
    if (Worker) globals.Worker = Worker;
    else delete globals.Worker;
  });
  if (native.Engine.start(threads, maxMemory) < 0)
    throw new Error('the threads could not be created');
  return { native, memory };
}
