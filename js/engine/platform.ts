// What differs between Node and browsers. Deno and Bun count as Node.

export const isNode = typeof process === 'object' && typeof process.versions?.node === 'string';

interface NodeModules {
  'node:fs/promises': typeof import('node:fs/promises');
  'node:os': typeof import('node:os');
  'node:worker_threads': typeof import('node:worker_threads');
}

/** Imports by a variable name, which bundlers for the browser leave alone. */
export const importNode = <Name extends keyof NodeModules>(
  name: Name,
): Promise<NodeModules[Name]> =>
  import(/* webpackIgnore: true */ /* @vite-ignore */ name) as Promise<NodeModules[Name]>;

export async function coreCount(): Promise<number> {
  return isNode
    ? (await importNode('node:os')).availableParallelism()
    : navigator.hardwareConcurrency;
}

/** Whether a location is for the file system, not for `fetch`. */
export const isFilePath = (location: string | URL): boolean =>
  isNode &&
  (typeof location === 'string'
    ? !/^(https?|data|blob):/i.test(location)
    : location.protocol === 'file:');

/** What `node:fs` takes for such a location. */
export const asFilePath = (location: string | URL): string | URL =>
  typeof location === 'string' && location.startsWith('file:') ? new URL(location) : location;
