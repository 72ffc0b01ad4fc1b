// What differs between Node and browsers. Deno and Bun count as Node.

// Electron's pages have Node's `process`, and jsdom gives Node a `document`. So this looks for
// something that only a real browser has.
export const isNode =
  typeof process === 'object' &&
  typeof process.versions?.node === 'string' &&
  !('crossOriginIsolated' in globalThis);

interface NodeModules {
  'node:fs': typeof import('node:fs');
  'node:fs/promises': typeof import('node:fs/promises');
  'node:https': typeof import('node:https');
  'node:module': typeof import('node:module');
  'node:os': typeof import('node:os');
  'node:url': typeof import('node:url');
  'node:worker_threads': typeof import('node:worker_threads');
  ws: typeof import('ws');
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
