// The safetensors format: the length of a JSON header, the header, then every tensor's bytes.
import { checkOptions, describe, invalid } from '../base/arguments.js';
import { dtypeInfo } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { refuseSurplus } from '../base/surplus.js';
import { readElements } from './elements.js';
import {
  checkLoadOptions,
  Loaded,
  select,
  type LoadedTensors,
  type LoadOptions,
} from './entries.js';
import { load, malformed, quote, withFile, within, type Input, type Job } from './loading.js';
import { part } from './progress.js';
import { METADATA, readHeader, writeHeader, type Entry } from './safetensors-header.js';
import { locateBeside } from './neighbours.js';
import { isIndex, readIndex } from './safetensors-index.js';
import {
  byteLength,
  checkNamed,
  checkNoneLost,
  checkText,
  entriesOf,
  joinFile,
  withTensors,
  type Named,
} from './saving.js';
import type { Source } from './source.js';

/** The tensors of a `.safetensors` file, by name. */
export interface Safetensors extends LoadedTensors {
  /** The text that the file's header carries, by name. It is empty if there is none. */
  readonly metadata: Record<string, string>;
}

class LoadedSafetensors extends Loaded implements Safetensors {
  metadata: Record<string, string> = {};
}

async function readEntries(
  input: Input,
  entries: Map<string, Entry>,
  dataStart: number,
  loaded: Loaded,
): Promise<void> {
  const total = [...entries.values()].reduce((bytes, { start, end }) => bytes + end - start, 0);
  let done = 0;
  for (const [name, { start, end, contents }] of entries) {
    const report = part(input.report, done / total, (done += end - start) / total);
    if (typeof contents === 'string') loaded.skipped.set(name, contents);
    else
      loaded.set(
        name,
        await readElements({ ...within(input, name), report }, dataStart + start, contents),
      );
    await report(1);
  }
}

async function decodeFile(input: Input, names: string[] | undefined): Promise<Safetensors> {
  const { entries, metadata, dataStart } = await readHeader(input);
  const loaded = Object.assign(new LoadedSafetensors(), { metadata });
  await readEntries(input, select(input.label, entries, names), dataStart, loaded);
  return loaded;
}

async function loadShards(
  job: Job,
  index: string | URL,
  names: string[] | undefined,
): Promise<Safetensors> {
  const shardOf = await withFile({ ...job, report: part(job.report, 0, 0) }, index, readIndex);
  const wanted = select(job.label, shardOf, names);
  const shards = new Map([...wanted.values()].map((shard) => [shard, [] as string[]]));
  for (const [name, shard] of wanted) shards.get(shard)?.push(name);

  const loaded = new LoadedSafetensors();
  const notes = new Map<string, string>();
  const decodeShard = async (input: Input, shard: string, own: string[]): Promise<void> => {
    const { entries, metadata, dataStart } = await readHeader(input);
    const absent = own.find((name) => !entries.has(name));
    if (absent !== undefined)
      throw malformed(input, `the index puts ${quote(absent)} in this shard, which lacks it`);
    await readEntries(input, select(input.label, entries, own), dataStart, loaded);
    for (const [key, text] of Object.entries(metadata))
      notes.set((notes.get(key) ?? text) === text ? key : `${key}#${shard}`, text);
    for (const name of names ? [] : entries.keys()) {
      if (shardOf.get(name) === shard) continue;
      const key = shardOf.has(name) || loaded.skipped.has(name) ? `${name}#${shard}` : name;
      loaded.skipped.set(key, `it is in ${quote(shard)}, where the index does not list it`);
    }
  };
  for (const [number, [shard, own]] of [...shards].entries()) {
    // A shard's size is not known until it is opened, so each gets the same share.
    const report = part(job.report, number / shards.size, (number + 1) / shards.size);
    await withFile({ ...within(job, shard), report }, locateBeside(index, shard), (input) =>
      decodeShard(input, shard, own),
    );
  }

  // From the order of the shards to the order that was asked for.
  for (const name of wanted.keys()) {
    const tensor = loaded.has(name) && loaded.get(name);
    if (tensor && loaded.delete(name)) loaded.set(name, tensor);
  }
  return Object.assign(loaded, { metadata: Object.fromEntries(notes) });
}

/** Options of `loadSafetensors`. */
export interface LoadSafetensorsOptions extends LoadOptions {
  /** Whether `BF16` loads as `bf16`, in half the memory of `f32`. 8-bit floats have no dtype to keep. */
  keepDType?: boolean;
}

/**
 * Loads the tensors of a `.safetensors` file by name, or those of its shards from the path or URL of
 * a `.safetensors.index.json`. `BF16` and 8-bit floats load as `f32`, unless `keepDType` keeps the first.
 */
export async function loadSafetensors(
  source: Source,
  options?: LoadSafetensorsOptions,
): Promise<Safetensors> {
  refuseSurplus('loadSafetensors', arguments, 2);
  const operation = 'loadSafetensors';
  const {
    names,
    keepDType = false,
    ...progress
  } = checkLoadOptions(operation, options, ['keepDType']);
  if (typeof keepDType !== 'boolean')
    throw invalid(operation, 'keepDType', 'true or false', keepDType);
  return load(operation, progress, (job) =>
    isIndex(source)
      ? loadShards({ ...job, keepDType }, source, names)
      : withFile({ ...job, keepDType }, source, (input) => decodeFile(input, names)),
  );
}

/** Options of `saveSafetensors`. */
export interface SaveSafetensorsOptions {
  /** Text to put in the file's header, by name. The default is that of a loaded file. */
  metadata?: ReadonlyMap<string, string> | Readonly<Record<string, string>>;
}

/** The bytes of a `.safetensors` file. */
export async function saveSafetensors(
  named: Named,
  options?: SaveSafetensorsOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  refuseSurplus('saveSafetensors', arguments, 2);
  const operation = 'saveSafetensors';
  const { metadata = named instanceof LoadedSafetensors ? named.metadata : {} } = checkOptions(
    operation,
    options,
    ['metadata'],
  );
  const notes = entriesOf(operation, 'metadata', metadata).map(([name, text]) => [
    name,
    checkText(operation, `metadata's ${describe(name)}`, text),
  ]);
  const [names, values] = checkNamed(operation, named);
  checkNoneLost(operation, named, ['texts', 'skipped']);
  if (names.includes(METADATA))
    throw new OpError('InvalidArgument', `${operation}: the format reserves the name ${METADATA}`);
  return withTensors(operation, values, (tensors) => {
    // With the widest elements first, each tensor is aligned for readers that map the file.
    const stored = [...tensors].sort((a, b) => dtypeInfo(b.dtype).bytes - dtypeInfo(a.dtype).bytes);
    let end = 0;
    const offsets = new Map(stored.map((tensor) => [tensor, [end, (end += byteLength(tensor))]]));
    const fields = tensors.map((tensor, index): [string, unknown] => [
      names[index],
      { dtype: tensor.dtype.toUpperCase(), shape: tensor.shape, data_offsets: offsets.get(tensor) },
    ]);
    if (notes.length > 0) fields.unshift([METADATA, Object.fromEntries(notes)]);
    return joinFile(operation, writeHeader(fields), stored);
  });
}
