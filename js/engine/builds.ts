// The four builds of the engine, and how their files are fetched.
import { messageOf, OpError } from '../base/errors.js';
import { asFilePath, importNode, isFilePath } from './platform.js';

export interface Build {
  importScript: () => Promise<typeof import('../wasm/lazuli.js')>;
  wasm: () => URL;
  /** The same script again, as a file for workers to load. */
  script?: () => URL;
}

// Spelt out, so that bundlers can see each file.
export const BUILDS = {
  lazuli: {
    importScript: () => import('../wasm/lazuli.js'),
    wasm: () => new URL('../wasm/lazuli.wasm', import.meta.url),
  },
  'lazuli-relaxed': {
    importScript: () => import('../wasm/lazuli-relaxed.js'),
    wasm: () => new URL('../wasm/lazuli-relaxed.wasm', import.meta.url),
  },
  'lazuli-threads': {
    importScript: () => import('../wasm/lazuli-threads.js'),
    wasm: () => new URL('../wasm/lazuli-threads.wasm', import.meta.url),
    script: () => new URL('../wasm/lazuli-threads.js', import.meta.url),
  },
  'lazuli-threads-relaxed': {
    importScript: () => import('../wasm/lazuli-threads-relaxed.js'),
    wasm: () => new URL('../wasm/lazuli-threads-relaxed.wasm', import.meta.url),
    script: () => new URL('../wasm/lazuli-threads-relaxed.js', import.meta.url),
  },
} satisfies Record<string, Build>;

export type BuildName = keyof typeof BUILDS;

export const hasThreads = (name: BuildName): boolean => 'script' in BUILDS[name];

export const buildName = (threads: number, relaxedSimd: boolean): BuildName =>
  `lazuli${threads > 1 ? '-threads' : ''}${relaxedSimd ? '-relaxed' : ''}`;

/** Which build a module is. scripts/shrink.mjs gives each an empty section of its name. */
export const buildOf = (module: WebAssembly.Module): BuildName | undefined =>
  (Object.keys(BUILDS) as BuildName[]).find(
    (name) => WebAssembly.Module.customSections(module, name).length > 0,
  );

export function supportsRelaxedSimd(): boolean {
  // (module (func (param v128) (result v128) (f32x4.relaxed_madd (local.get 0) (local.get 0) (local.get 0))))
  // prettier-ignore
  return WebAssembly.validate(Uint8Array.of(
    0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0,
    10, 13, 1, 11, 0, 32, 0, 32, 0, 32, 0, 253, 133, 2, 11,
  ));
}

async function readBytes(location: string | URL): Promise<Uint8Array<ArrayBuffer>> {
  if (isFilePath(location))
    return (await importNode('node:fs/promises')).readFile(asFilePath(location));
  const response = await fetch(location);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

async function readWasm(location: string | URL): Promise<BufferSource> {
  const bytes = await readBytes(location);
  const start = new TextDecoder().decode(bytes.subarray(0, 64));
  if (start.startsWith('\0asm')) return bytes;
  throw new Error(/^\s*</.test(start) ? 'it is an HTML page' : 'it is some other kind of file');
}

const failure = (what: string, cure: string) => (cause: unknown) => {
  throw new OpError('LoadFailed', `init: cannot ${what} (${messageOf(cause)}). ${cure}`, { cause });
};

export async function compileWasm(location: string | URL): Promise<WebAssembly.Module> {
  const what = `WebAssembly from ${String(location)}`;
  const bytes = await readWasm(location).catch(
    failure(
      `load ${what}`,
      "Serve that file as it is in the package's dist/wasm, or say where it is with init({ locateFile })",
    ),
  );
  return WebAssembly.compile(bytes).catch(
    failure(
      `compile ${what}`,
      'The file must be whole, the runtime needs WebAssembly SIMD and exceptions, and a ' +
        "Content-Security-Policy needs 'wasm-unsafe-eval' in script-src. Where nothing may be " +
        'compiled, use init({ wasmModule })',
    ),
  );
}

export function importScript(name: BuildName): ReturnType<Build['importScript']> {
  const cure =
    'ServiceWorkerGlobalScope' in globalThis
      ? "In a service worker, add: import 'lazuli/service-worker'"
      : "Serve it as JavaScript, from the package's dist/wasm";
  return BUILDS[name].importScript().catch(failure(`import ${name}.js`, cure));
}
