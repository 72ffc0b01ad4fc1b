// The header of a safetensors file: its length, then JSON that says where each tensor is.
import { isPlainObject } from '../base/arguments.js';
import { DTYPES } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { storedBytes, type StoredArray } from './elements.js';
import { unknownDType, whyTooDeep } from './entries.js';
import { FLOAT8S } from './float8.js';
import { checkFormat } from './formats.js';
import { MAX_JSON_BYTES, readJson } from './json.js';
import { checkPresent, malformed, quote, within, type Input } from './loading.js';
import { viewOf } from './reader.js';

const LENGTH_BYTES = 8;
const ALIGNMENT = 8;
export const METADATA = '__metadata__';

const DTYPE_BY_NAME = new Map<string, StoredArray['dtype']>(
  [...DTYPES.filter((dtype) => dtype !== 'u128' && dtype !== 'c128'), ...FLOAT8S].map((dtype) => [
    dtype.toUpperCase(),
    dtype,
  ]),
);

export interface Entry {
  /** Counted from the start of the data. */
  start: number;
  end: number;
  /** The array, or why it cannot be loaded. */
  contents: StoredArray | string;
}

export interface SafetensorsHeader {
  entries: Map<string, Entry>;
  metadata: Record<string, string>;
  dataStart: number;
}

const isSizes = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((size) => Number.isSafeInteger(size) && size >= 0);

function parseEntry(input: Input, fields: unknown): Entry {
  const {
    dtype: dtypeName,
    shape,
    data_offsets: offsets,
  } = isPlainObject(fields) ? fields : ({} as Record<string, unknown>);
  if (typeof dtypeName !== 'string' || !isSizes(shape) || !isSizes(offsets) || offsets.length !== 2)
    throw malformed(input, 'the header must give it a dtype, a shape and two data_offsets');
  const [start, end] = offsets;
  if (end < start)
    throw malformed(input, `its data_offsets run backwards, from ${start} to ${end}`);
  const dtype = DTYPE_BY_NAME.get(dtypeName);
  if (!dtype) return { start, end, contents: unknownDType(dtypeName) };
  const needed = storedBytes({ dtype, shape });
  if (end - start !== needed)
    throw malformed(
      input,
      `its shape needs ${needed} bytes of ${dtype}, but its data_offsets span ${end - start}`,
    );
  return { start, end, contents: whyTooDeep(shape) ?? { dtype, shape } };
}

function parseMetadata(input: Input, metadata: unknown): Record<string, string> {
  if (isPlainObject(metadata) && Object.values(metadata).every((text) => typeof text === 'string'))
    return metadata as Record<string, string>;
  throw malformed(input, `the header's ${METADATA} must map names to strings`);
}

/** The format has tensors fill the data exactly, which also stops them from sharing bytes. */
function checkCoverage(input: Input, entries: Map<string, Entry>, dataStart: number): void {
  let covered = 0;
  for (const [name, { start, end }] of [...entries].sort(
    ([, a], [, b]) => a.start - b.start || a.end - b.end,
  )) {
    if (start !== covered)
      throw malformed(
        input,
        `${quote(name)} starts at offset ${start}, but the data before it ends at ${covered}`,
      );
    covered = end;
  }
  checkPresent(input, 'the data', dataStart + covered);
  const surplus = input.reader.size - dataStart - covered;
  if (surplus > 0) throw malformed(input, `${surplus} bytes follow the last tensor`);
}

export async function readHeader(input: Input): Promise<SafetensorsHeader> {
  await checkFormat(input, 'safetensors');
  const length = Number(viewOf(await input.reader.read(0, LENGTH_BYTES)).getBigUint64(0, true));
  // `checkFormat` has seen that it opens with a brace.
  const fields = (await readJson(input, 'the header', LENGTH_BYTES, length)) as Record<
    string,
    unknown
  >;
  const metadata = parseMetadata(input, fields[METADATA] ?? {});
  const entries = new Map(
    Object.keys(fields)
      .filter((name) => name !== METADATA)
      .map((name) => [name, parseEntry(within(input, name), fields[name])]),
  );
  const dataStart = LENGTH_BYTES + length;
  checkCoverage(input, entries, dataStart);
  return { entries, metadata, dataStart };
}

export function writeHeader(fields: [name: string, value: unknown][]): Uint8Array {
  // Not through an object, which would move names such as '0' to the front.
  const members = fields.map(([name, value]) => `${JSON.stringify(name)}:${JSON.stringify(value)}`);
  const text = new TextEncoder().encode(`{${members.join(',')}}`);
  const length = Math.ceil(text.length / ALIGNMENT) * ALIGNMENT;
  if (length > MAX_JSON_BYTES)
    throw new OpError(
      'LimitExceeded',
      `saveSafetensors: the header may have ${MAX_JSON_BYTES} bytes, but needs ${length}`,
    );
  const header = new Uint8Array(LENGTH_BYTES + length).fill(' '.charCodeAt(0));
  viewOf(header).setBigUint64(0, BigInt(length), true);
  header.set(text, LENGTH_BYTES);
  return header;
}
