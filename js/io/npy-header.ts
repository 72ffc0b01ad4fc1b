// The header of an .npy file: a signature, a version, a length, and a dictionary in Python's syntax.
import { describe } from '../base/arguments.js';
import { OpError } from '../base/errors.js';
import { malformed, readRange, type Input } from './loading.js';
import { parseDescr, RECORDS, type Descr } from './npy-descr.js';
import { viewOf } from './reader.js';

// As bytes: a minifier would write \x93 as a raw character, which a page that is not UTF-8 misreads.
const SIGNATURE = [0x93, ...new TextEncoder().encode('NUMPY')];
const ALIGNMENT = 64;
const MAX_HEADER_BYTES = 2 ** 20;
/** NumPy leaves room for the first size to grow to this many digits. */
const GROWTH_DIGITS = 21;

export interface NpyHeader {
  descr: Descr;
  shape: number[];
  fortranOrder: boolean;
  dataStart: number;
}

/** The text of each value in the dictionary, which for a plain array is a string, a word or a tuple. */
function parseFields(input: Input, text: string): Map<string, string> {
  const field = /\s*u?['"](\w+)['"]\s*:\s*(u?'[^']*'|"[^"]*"|\w+|\([^)]*\))\s*(?:,|$)/gy;
  const body = /^\{(.*)\}$/s.exec(text.trim())?.[1].trim() ?? '';
  const matches = [...body.matchAll(field)];
  const fields = new Map(matches.map(([, key, value]) => [key, value]));
  const isWhole = matches.reduce((length, [match]) => length + match.length, 0) === body.length;
  if (isWhole && [...fields.keys()].sort().join() === 'descr,fortran_order,shape') return fields;
  throw malformed(
    input,
    `the header must be a dictionary of descr, fortran_order and shape, got ${describe(text)}`,
  );
}

function unquote(input: Input, descr: string): string {
  const text = /^u?['"](.*)['"]$/.exec(descr)?.[1];
  if (text !== undefined) return text;
  throw malformed(input, `the header's descr must be a string, got ${describe(descr)}`);
}

function parseShape(input: Input, tuple: string): number[] {
  const sizes = tuple
    .slice(1, -1)
    .split(',')
    .map((size) => size.trim());
  if (sizes.at(-1) === '') sizes.pop();
  // Python 2 wrote long integers as 3L.
  if (tuple.startsWith('(') && sizes.every((size) => /^\d{1,15}L?$/.test(size)))
    return sizes.map((size) => parseInt(size));
  throw malformed(input, `the header's shape must be a tuple of sizes, got ${describe(tuple)}`);
}

export async function readNpyHeader(input: Input): Promise<NpyHeader> {
  const start = viewOf(await readRange(input, 'the header', 0, 12));
  const [major, minor] = [start.getUint8(6), start.getUint8(7)];
  if (major < 1 || major > 3 || minor !== 0)
    throw malformed(
      input,
      `the format's version is ${major}.${minor}; the known ones are 1.0, 2.0 and 3.0`,
    );
  const [textStart, length] =
    major === 1 ? [10, start.getUint16(8, true)] : [12, start.getUint32(8, true)];
  // Versions 1 and 2 are Latin-1, but only the names of records go beyond ASCII.
  const text = new TextDecoder().decode(
    await readRange(input, 'the header', textStart, Math.min(length, MAX_HEADER_BYTES)),
  );
  const dataStart = textStart + length;
  // The fields of records nest and may be many, and no more is needed of an array that is not loaded.
  if (/['"]descr['"]\s*:\s*[[(]/.test(text))
    return { descr: { kind: 'other', holds: RECORDS }, shape: [], fortranOrder: false, dataStart };
  if (length > MAX_HEADER_BYTES)
    throw new OpError(
      'LimitExceeded',
      `${input.label}: the header may have ${MAX_HEADER_BYTES} bytes, but claims ${length}`,
    );
  if (text.endsWith('\r'))
    throw malformed(input, 'its line endings have been converted; copy it as binary, not as text');
  const { descr, fortran_order: order, shape } = Object.fromEntries(parseFields(input, text));
  if (order !== 'True' && order !== 'False')
    throw malformed(
      input,
      `the header's fortran_order must be True or False, got ${describe(order)}`,
    );
  return {
    descr: parseDescr(unquote(input, descr)),
    shape: parseShape(input, shape),
    fortranOrder: order === 'True',
    dataStart,
  };
}

/** Version 1.0, byte for byte as NumPy writes it. */
export function writeNpyHeader(descr: string, shape: readonly number[]): Uint8Array {
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const room = shape.length > 0 ? GROWTH_DIGITS - String(shape[0]).length : 0;
  const fields = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${tuple}), }${' '.repeat(room)}`;
  const textStart = SIGNATURE.length + 4;
  const text = `${fields}${' '.repeat(ALIGNMENT - ((textStart + fields.length + 1) % ALIGNMENT))}\n`;
  const versionAndLength = [1, 0, text.length & 0xff, text.length >> 8];
  return Uint8Array.of(...SIGNATURE, ...versionAndLength, ...new TextEncoder().encode(text));
}
