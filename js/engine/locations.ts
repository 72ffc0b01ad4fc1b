// Finds a build's files. Each bundler does something else with the URLs that name them.
import { OpError } from '../base/errors.js';
import { BUILDS, type Build, type BuildName } from './builds.js';
import { importNode, isFilePath, isNode } from './platform.js';

export type LocateFile = (name: string) => string | URL;

function attempt<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch {
    return undefined;
  }
}

/** Where the package or its bundler says that a file is, unless it cannot be there. */
async function declared(url: () => URL): Promise<URL | undefined> {
  // Next.js gives a relative `href`, even on its server. A CommonJS bundle has no URL to start from.
  const found = attempt(() => new URL(url().href, isNode ? undefined : globalThis.location?.href));
  if (!found || !isFilePath(found)) return found;
  const { existsSync } = await importNode('node:fs');
  return attempt(() => existsSync(found)) === false ? undefined : found;
}

/** A bundle for Node often leaves the files in the installed package. */
async function leftBehind(file: string): Promise<URL | undefined> {
  const bundle = import.meta.url ?? attempt(() => __filename);
  if (!isNode || !bundle) return undefined;
  const base = await absolute(bundle);
  const { createRequire } = await importNode('node:module');
  const installed = attempt(() => createRequire(base).resolve(`lazuli/wasm/${file}`));
  return installed ? absolute(installed) : new URL(`../wasm/${file}`, base);
}

async function absolute(location: string | URL): Promise<URL> {
  const text = String(location);
  if (isFilePath(text) && !text.startsWith('file:'))
    return (await importNode('node:url')).pathToFileURL(text);
  return new URL(text, globalThis.location?.href);
}

export async function locateWasm(name: BuildName, locateFile?: LocateFile): Promise<string | URL> {
  const file = `${name}.wasm`;
  const found =
    locateFile?.(file) ?? (await declared(BUILDS[name].wasm)) ?? (await leftBehind(file));
  if (found !== undefined) return found;
  throw new OpError(
    'LoadFailed',
    `init: cannot find ${file}, since import.meta.url is not set here. Say where it is with ` +
      'init({ locateFile }), or import it and pass it as init({ wasmModule })',
  );
}

/** The script for workers: where it is declared to be, or else beside the wasm. */
export async function locateScript(
  name: BuildName,
  wasm: () => Promise<string | URL>,
): Promise<URL> {
  const { script } = BUILDS[name] as Required<Build>;
  return (await declared(script)) ?? new URL(`${name}.js`, await absolute(await wasm()));
}
