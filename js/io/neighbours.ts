// Files that another file names, which must lie within its folder.
import { tagOf } from '../base/arguments.js';
import { isFilePath } from '../engine/platform.js';
import type { Source } from './source.js';

// A root, a drive, a URL, a backslash or a parent, which Windows also finds before dots and spaces.
const LEAVES_FOLDER = /^\/|^[a-z]:|:\/|\\|(^|\/)\.\.[. ]*(\/|$)/i;
const UNWRITABLE = /[\p{Control}\p{Surrogate}]/u;

/** Whether a location is a path, where `?`, `#` and `%` are characters like any other. */
export const isPlainPath = (location: string | URL): location is string =>
  isFilePath(location) && !/^file:/.test(String(location));

const isLocation = (source: Source): source is string | URL =>
  typeof source === 'string' || tagOf(source) === 'URL';

export const hasFolder = (source: Source): source is string | URL =>
  isLocation(source) && !/^(data|blob):/i.test(String(source));

/** `name` without empty segments, or undefined if it is not that of a file within the folder. */
export function pathWithinFolder(name: string): string | undefined {
  const path = name
    .split('/')
    .filter((segment) => segment !== '' && segment !== '.')
    .join('/');
  return path === '' || LEAVES_FOLDER.test(name) || UNWRITABLE.test(name) ? undefined : path;
}

/** A neighbour's URL keeps the file's query, which may choose a revision or grant access. */
export function locateBeside(file: string | URL, path: string): string | URL {
  if (isPlainPath(file)) {
    const folder = file.slice(0, Math.max(file.lastIndexOf('/'), file.lastIndexOf('\\')) + 1);
    return (folder || './') + path;
  }
  // A Request resolves a relative URL as `fetch` does.
  const base = new URL(isFilePath(file) ? file : new Request(file).url);
  return new URL(path.split('/').map(encodeURIComponent).join('/') + base.search, base);
}
