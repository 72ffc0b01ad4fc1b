// The index of a sharded checkpoint, which says what file beside it has each tensor.
import { isPlainObject, tagOf } from '../base/arguments.js';
import { isFilePath } from '../engine/platform.js';
import { describeKind, kindOf } from './formats.js';
import { readJson } from './json.js';
import { malformed, quote, type Input } from './loading.js';
import type { Source } from './source.js';

// A root, a drive, a URL, a backslash or a parent, which Windows also finds before dots and spaces.
const LEAVES_FOLDER = /^\/|^[a-z]:|:\/|\\|(^|\/)\.\.[. ]*(\/|$)/i;
const UNWRITABLE = /[\p{Control}\p{Surrogate}]/u;

/** Whether a location is a path, where `?`, `#` and `%` are characters like any other. */
const isPlainPath = (location: string | URL): location is string =>
  isFilePath(location) && !/^file:/.test(String(location));

export function isIndex(source: Source): source is string | URL {
  if (typeof source !== 'string' && tagOf(source) !== 'URL') return false;
  const location = source as string | URL;
  if (isPlainPath(location)) return /\.json$/i.test(location);
  // These two have no folder.
  return /^(?!data:|blob:)[^?#]*\.json($|[?#])/i.test(String(location));
}

function checkShard(input: Input, name: string, shard: unknown): string {
  if (typeof shard !== 'string')
    throw malformed(input, `the index must give ${quote(name)} the name of a file`);
  const path = shard
    .split('/')
    .filter((segment) => segment !== '' && segment !== '.')
    .join('/');
  if (path !== '' && !LEAVES_FOLDER.test(shard) && !UNWRITABLE.test(shard)) return path;
  throw malformed(
    input,
    `the index puts ${quote(name)} in ${quote(shard)}, which is not a file within the index's folder`,
  );
}

/** Gives the path of each tensor's shard, by the tensor's name. */
export async function readIndex(input: Input): Promise<Map<string, string>> {
  const kind = await kindOf(input);
  if (kind && kind !== 'json')
    throw malformed(input, `the index must be JSON in UTF-8, but it is ${describeKind(kind)}`);
  const index = await readJson(input, 'the index', 0, input.reader.size);
  if (!isPlainObject(index) || !isPlainObject(index.weight_map))
    throw malformed(input, 'this JSON has no weight_map, so it is not a .safetensors.index.json');
  return new Map(
    Object.entries(index.weight_map).map(([name, shard]) => [name, checkShard(input, name, shard)]),
  );
}

/** A shard's URL keeps the index's query, which may choose a revision or grant access. */
export function locateShard(index: string | URL, shard: string): string | URL {
  if (isPlainPath(index)) {
    const folder = index.slice(0, Math.max(index.lastIndexOf('/'), index.lastIndexOf('\\')) + 1);
    return (folder || './') + shard;
  }
  // A Request resolves a relative URL as `fetch` does.
  const base = new URL(isFilePath(index) ? index : new Request(index).url);
  return new URL(shard.split('/').map(encodeURIComponent).join('/') + base.search, base);
}
