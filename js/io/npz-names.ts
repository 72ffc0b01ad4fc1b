// The names by which an archive's entries load.
import type { ZipEntry } from './zip-directory.js';

export const SUFFIX = '.npy';

export interface NamedEntries {
  entries: Map<string, ZipEntry>;
  /** The name in use, by a name of its own for each entry that a later one replaces. */
  replaced: Map<string, string>;
}

/**
 * As in NumPy, a name is the path without `.npy`, and the last entry with a path is the one that
 * counts. Beside `x`, `x.npy` keeps its suffix.
 */
export function nameEntries(listed: ZipEntry[]): NamedEntries {
  const latest = new Map(listed.map((entry) => [entry.name, entry]));
  const taken = new Set<string>();
  const names = new Map<string, string>();
  for (const path of [...latest.keys()].sort((a, b) => a.length - b.length)) {
    const stem = path.endsWith(SUFFIX) ? path.slice(0, -SUFFIX.length) : path;
    const name = taken.has(stem) ? path : stem;
    taken.add(name);
    names.set(path, name);
  }
  const nameOf = (entry: ZipEntry): string => names.get(entry.name) as string;

  const replaced = new Map<string, string>();
  let number = 0;
  for (const entry of listed) {
    if (latest.get(entry.name) === entry) continue;
    do number++;
    while (taken.has(`${nameOf(entry)}#${number}`));
    replaced.set(`${nameOf(entry)}#${number}`, nameOf(entry));
  }
  return {
    entries: new Map([...latest.values()].map((entry) => [nameOf(entry), entry])),
    replaced,
  };
}
