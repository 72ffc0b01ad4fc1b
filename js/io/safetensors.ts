// The safetensors format: the length of a JSON header, the header, then every tensor's bytes.
import { checkOptions, describe, isPlainObject, type ProgressOptions } from '../arguments.js';
import { DTYPES, dtypeInfo } from '../dtype.js';
import { messageOf, OpError } from '../errors.js';
import type { Tensor } from '../values/classes.js';
import { readElements, storedBytes, type StoredArray } from './elements.js';
import { checkFormat } from './formats.js';
import { checkPresent, load, malformed, readRange, type Input } from './loading.js';
import { part } from './progress.js';
import { viewOf } from './reader.js';
import {
  byteLength,
  checkNamed,
  checkText,
  entriesOf,
  joinFile,
  withTensors,
  type Named,
} from './saving.js';
import type { Source } from './source.js';

const LENGTH_BYTES = 8;
const ALIGNMENT = 8;
/** The reference implementation's limit. */
const MAX_HEADER_BYTES = 100_000_000;
const METADATA = '__metadata__';

const DTYPE_BY_NAME = new Map<string, StoredArray['dtype']>(
  [...DTYPES.filter((dtype) => dtype !== 'u128'), 'bf16' as const].map((dtype) => [
    dtype.toUpperCase(),
    dtype,
  ]),
);

/** The tensors of a `.safetensors` file, by name. */
export interface Safetensors extends Map<string, Tensor> {
  /** The text that the file's header carries, by name. It is empty if there is none. */
  readonly metadata: Record<string, string>;
}

interface Entry extends StoredArray {
  name: string;
  start: number;
  end: number;
}

const isSizes = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((size) => Number.isSafeInteger(size) && size >= 0);

const within = (input: Input, name: string): Input => ({
  ...input,
  label: `${input.label}: ${describe(name)}`,
});

function parseEntry(input: Input, name: string, fields: unknown): Entry {
  const {
    dtype: dtypeName,
    shape,
    data_offsets: offsets,
  } = isPlainObject(fields) ? fields : ({} as Record<string, unknown>);
  if (typeof dtypeName !== 'string' || !isSizes(shape) || !isSizes(offsets) || offsets.length !== 2)
    throw malformed(input, 'the header must give it a dtype, a shape and two data_offsets');
  const dtype = DTYPE_BY_NAME.get(dtypeName);
  if (!dtype)
    throw new OpError(
      'UnsupportedDType',
      `${input.label}: its dtype is ${describe(dtypeName)}; those that load are ${[...DTYPE_BY_NAME.keys()].join(' ')}`,
    );
  const [start, end] = offsets;
  const needed = storedBytes({ dtype, shape });
  if (end - start !== needed)
    throw malformed(
      input,
      `its shape needs ${needed} bytes of ${dtype}, but its data_offsets span ${end - start}`,
    );
  return { name, dtype, shape, start, end };
}

function parseMetadata(input: Input, metadata: unknown): Record<string, string> {
  if (isPlainObject(metadata) && Object.values(metadata).every((text) => typeof text === 'string'))
    return metadata as Record<string, string>;
  throw malformed(input, `the header's ${METADATA} must map names to strings`);
}

/** The format has tensors fill the data exactly, which also stops them from sharing bytes. */
function checkCoverage(input: Input, entries: Entry[], dataStart: number): void {
  let covered = 0;
  for (const { name, start, end } of [...entries].sort(
    (a, b) => a.start - b.start || a.end - b.end,
  )) {
    if (start !== covered)
      throw malformed(
        input,
        `${describe(name)} starts at offset ${start}, but the data before it ends at ${covered}`,
      );
    covered = end;
  }
  checkPresent(input, 'the data', dataStart + covered);
  const surplus = input.reader.size - dataStart - covered;
  if (surplus > 0) throw malformed(input, `${surplus} bytes follow the last tensor`);
}

async function readHeader(
  input: Input,
): Promise<[fields: Record<string, unknown>, dataStart: number]> {
  const length = Number(viewOf(await input.reader.read(0, LENGTH_BYTES)).getBigUint64(0, true));
  if (length > MAX_HEADER_BYTES)
    throw new OpError(
      'LimitExceeded',
      `${input.label}: the header may have ${MAX_HEADER_BYTES} bytes, but claims ${length}`,
    );
  // The copy is because a TextDecoder refuses shared memory.
  const bytes = (await readRange(input, 'the header', LENGTH_BYTES, length)).slice();
  try {
    // `checkFormat` has seen that it opens with a brace.
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return [JSON.parse(text) as Record<string, unknown>, LENGTH_BYTES + length];
  } catch (error) {
    throw malformed(input, `the header is not JSON: ${messageOf(error)}`);
  }
}

async function decodeSafetensors(input: Input): Promise<Safetensors> {
  await checkFormat(input, 'safetensors');
  const [fields, dataStart] = await readHeader(input);
  const metadata = parseMetadata(input, fields[METADATA] ?? {});
  const entries = Object.keys(fields)
    .filter((name) => name !== METADATA)
    .map((name) => parseEntry(within(input, name), name, fields[name]));
  checkCoverage(input, entries, dataStart);
  const total = input.reader.size - dataStart;
  const tensors = new Map<string, Tensor>();
  let done = 0;
  for (const entry of entries) {
    const length = entry.end - entry.start;
    const report = part(input.report, done / total, (done + length) / total);
    tensors.set(
      entry.name,
      await readElements({ ...within(input, entry.name), report }, dataStart + entry.start, entry),
    );
    done += length;
  }
  return Object.assign(tensors, { metadata });
}

/** Loads the tensors of a `.safetensors` file, by name. `bf16` loads as `f32`. */
export function loadSafetensors(source: Source, options?: ProgressOptions): Promise<Safetensors> {
  return load('loadSafetensors', source, options, decodeSafetensors);
}

function writeHeader(fields: [name: string, value: unknown][]): Uint8Array {
  // Not through an object, which would move names such as '0' to the front.
  const members = fields.map(([name, value]) => `${JSON.stringify(name)}:${JSON.stringify(value)}`);
  const text = new TextEncoder().encode(`{${members.join(',')}}`);
  const length = Math.ceil(text.length / ALIGNMENT) * ALIGNMENT;
  if (length > MAX_HEADER_BYTES)
    throw new OpError(
      'LimitExceeded',
      `saveSafetensors: the header may have ${MAX_HEADER_BYTES} bytes, but needs ${length}`,
    );
  const header = new Uint8Array(LENGTH_BYTES + length).fill(' '.charCodeAt(0));
  viewOf(header).setBigUint64(0, BigInt(length), true);
  header.set(text, LENGTH_BYTES);
  return header;
}

/** Options of `saveSafetensors`. */
export interface SaveSafetensorsOptions {
  /** Text to put in the file's header, by name. */
  metadata?: ReadonlyMap<string, string> | Readonly<Record<string, string>>;
}

/** The bytes of a `.safetensors` file. */
export async function saveSafetensors(
  named: Named,
  options?: SaveSafetensorsOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  const operation = 'saveSafetensors';
  const { metadata = {} } = checkOptions(operation, options, ['metadata']);
  const notes = entriesOf(operation, 'metadata', metadata).map(([name, text]) => [
    name,
    checkText(operation, `metadata's ${describe(name)}`, text),
  ]);
  const [names, values] = checkNamed(operation, named);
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
