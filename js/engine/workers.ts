// Starts the workers of the builds with threads. Each runs the same script as the thread that called
// `init`, and finds from its own name that it is a worker.
import { messageOf } from '../base/errors.js';
import { importNode, isNode } from './platform.js';

const NAME = 'em-pthread';

// The script is written for browsers, so this gives a Node worker the globals that it looks for. It
// is text because a bundler would lose one more file. It listens before the script has loaded, since
// Bun drops a message that finds no listener. It imports a file's text, since a bundler may have
// copied the file to where `.js` means CommonJS. Bun does not mind that, and takes no URL so long.
const NODE_PROGRAM = `import('node:worker_threads').then(async ({ parentPort, workerData }) => {
  const postMessage = (message) => parentPort.postMessage(message);
  const globals = { self: globalThis, name: '${NAME}', WorkerGlobalScope: Object, postMessage, onmessage: null };
  for (const [key, value] of Object.entries(globals))
    Object.defineProperty(globalThis, key, { value, writable: true });
  const script = workerData.startsWith('file:') && !process.versions.bun
    ? import('node:fs').then(({ readFileSync }) =>
        import('data:text/javascript;base64,' + readFileSync(new URL(workerData), 'base64')))
    : import(workerData);
  parentPort.on('message', (data) => script.then(() => onmessage({ data })));
  await script;
})`;

interface Listeners {
  message: (data: unknown) => void;
  error: (error: unknown) => void;
}

interface Port {
  postMessage(message: unknown): void;
  terminate(): unknown;
}

type Spawn = (listeners: Listeners) => Port;

/** As much of a browser's `Worker` as Emscripten uses. */
export class PoolWorker {
  onmessage?: (event: { data: unknown }) => void;
  /** Resolves once the worker has the engine, and rejects if it fails before that. */
  readonly started: Promise<void>;
  #port: Port | undefined;
  #hasStarted = false;
  #reject!: (error: Error) => void;

  constructor(spawn: Spawn) {
    this.started = new Promise((resolve, reject) => {
      this.#reject = reject;
      this.#port = spawn({
        message: (data) => {
          this.#hasStarted = true;
          resolve();
          this.onmessage?.({ data });
        },
        error: (error) => this.#fail(error),
      });
    });
    // The loader looks later, once the wasm has compiled.
    this.started.catch(() => undefined);
  }

  #fail(error: unknown): void {
    if (this.#hasStarted) throw error;
    this.#reject(new Error(messageOf(error)));
  }

  postMessage(message: unknown): void {
    try {
      this.#port?.postMessage(message);
    } catch (error) {
      // Bun throws if the worker has already ended.
      this.#fail(error);
    }
  }

  terminate(): void {
    this.#port?.terminate();
  }
}

async function spawnInNode(script: URL): Promise<Spawn> {
  const { Worker } = await importNode('node:worker_threads');
  return (listeners) => {
    // A worker would inherit this process's flags, and refuse some, such as --input-type.
    const worker = new Worker(NODE_PROGRAM, { eval: true, execArgv: [], workerData: script.href });
    worker.on('message', listeners.message).on('error', listeners.error).unref();
    return worker;
  };
}

function spawnInBrowser(script: URL): Spawn {
  // A worker's own script must be of the page's origin, but may import from any. A blob is the second
  // choice, because many a Content-Security-Policy allows only 'self'. WebKit would ask a
  // static import for the page's Cross-Origin-Embedder-Policy header, which no CDN sends.
  const source =
    'const early = []; onmessage = (event) => early.push(event);' +
    `import(${JSON.stringify(script.href)}).then(() => early.map((event) => onmessage(event)), reportError)`;
  const url =
    script.origin === globalThis.origin
      ? script
      : URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  return (listeners) => {
    const worker = new Worker(url, { type: 'module', name: NAME });
    worker.onmessage = ({ data }) => listeners.message(data);
    worker.onerror = (event) => {
      event.preventDefault();
      listeners.error(new Error(event.message || 'it was blocked or not found'));
    };
    return worker;
  };
}

export async function startWorkers(count: number, script: URL): Promise<PoolWorker[]> {
  const spawn = isNode ? await spawnInNode(script) : spawnInBrowser(script);
  return Array.from({ length: count }, () => new PoolWorker(spawn));
}

export const whyNoWorkers = (script: URL, error: unknown): string =>
  `a worker could not start from ${script.href} (${messageOf(error)}); ` +
  (isNode
    ? 'keep that file in place, and allow worker threads'
    : "serve that file as JavaScript with the page's Cross-Origin-Embedder-Policy header, and " +
      "allow it in the Content-Security-Policy's worker-src, with blob: if it is of another origin");
