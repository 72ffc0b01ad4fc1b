// The index of a sharded checkpoint, which says what file beside it has each tensor.
import { isPlainObject } from '../base/arguments.js';
import { describeKind, kindOf } from './formats.js';
import { readJson } from './json.js';
import { malformed, quote, type Input } from './loading.js';
import { hasFolder, isPlainPath, pathWithinFolder } from './neighbours.js';
import type { Source } from './source.js';

export const isIndex = (source: Source): source is string | URL =>
  hasFolder(source) &&
  (isPlainPath(source) ? /\.json$/i : /^[^?#]*\.json($|[?#])/i).test(String(source));

function checkShard(input: Input, name: string, shard: unknown): string {
  if (typeof shard !== 'string')
    throw malformed(input, `the index must give ${quote(name)} the name of a file`);
  const path = pathWithinFolder(shard);
  if (path) return path;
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
