// The header of an .npy file: a signature, a version, a length, and a dictionary in Python's syntax.
import { describe } from '../arguments.js';
import { DTYPES, dtypeInfo, type DType } from '../dtype.js';
import { OpError } from '../errors.js';
import type { StoredArray } from './elements.js';
import { malformed, readRange, type Input } from './loading.js';
import { viewOf } from './reader.js';

// As bytes: a minifier would write \x93 as a raw character, which a page that is not UTF-8 misreads.
const SIGNATURE = [0x93, ...new TextEncoder().encode('NUMPY')];
const ALIGNMENT = 64;
const MAX_HEADER_BYTES = 2 ** 20;
/** NumPy leaves room for the first size to grow to this many digits. */
const GROWTH_DIGITS = 21;

const KIND_CODES = { bool: 'b', int: 'i', uint: 'u', float: 'f' };
const codeOf = (dtype: DType): string => KIND_CODES[dtypeInfo(dtype).kind] + dtypeInfo(dtype).bytes;
const DTYPE_BY_CODE = new Map<string, DType>([
  ...DTYPES.filter((dtype) => dtype !== 'u128').map((dtype) => [codeOf(dtype), dtype] as const),
  ['?', 'bool'],
]);

const UNSUPPORTED_KINDS: Partial<Record<string, string>> = {
  c: 'complex numbers',
  f: 'long doubles',
  m: 'time spans',
  M: 'dates',
  O: 'Python objects, whose pickle is never run',
  S: 'byte strings',
  U: 'strings',
  V: 'raw records, which is also how NumPy saves bfloat16',
};

export interface NpyHeader extends StoredArray {
  fortranOrder: boolean;
  dataStart: number;
}

const unsupported = ({ label }: Input, what: string): OpError =>
  new OpError(
    'UnsupportedDType',
    `${label}: the array holds ${what}; save it with a boolean, integer or float dtype`,
  );

/** The text of each value in the dictionary, which for a plain array is a string, a word or a tuple. */
function parseFields(input: Input, text: string): Map<string, string> {
  if (/['"]descr['"]\s*:\s*[[(]/.test(text)) throw unsupported(input, 'structured records');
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

function parseDescr(input: Input, descr: string): Pick<StoredArray, 'dtype' | 'bigEndian'> {
  const [, order, code = ''] = /^u?['"]([<>|=]?)(.+)['"]$/.exec(descr) ?? [];
  const dtype = DTYPE_BY_CODE.get(code);
  if (dtype) return { dtype, bigEndian: order === '>' };
  const kind = UNSUPPORTED_KINDS[code[0]];
  throw kind
    ? unsupported(input, `${kind} (${describe(order + code)})`)
    : malformed(input, `the header's descr is no dtype: ${describe(descr)}`);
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
  if (length > MAX_HEADER_BYTES)
    throw new OpError(
      'LimitExceeded',
      `${input.label}: the header may have ${MAX_HEADER_BYTES} bytes, but claims ${length}`,
    );
  // Versions 1 and 2 are Latin-1, but only the names of records go beyond ASCII. The copy is
  // because a TextDecoder refuses shared memory.
  const text = new TextDecoder().decode(
    (await readRange(input, 'the header', textStart, length)).slice(),
  );
  const { descr, fortran_order: order, shape } = Object.fromEntries(parseFields(input, text));
  if (order !== 'True' && order !== 'False')
    throw malformed(
      input,
      `the header's fortran_order must be True or False, got ${describe(order)}`,
    );
  return {
    ...parseDescr(input, descr),
    shape: parseShape(input, shape),
    fortranOrder: order === 'True',
    dataStart: textStart + length,
  };
}

/** Version 1.0, byte for byte as NumPy writes it. */
export function writeNpyHeader(dtype: DType, shape: readonly number[]): Uint8Array {
  const descr = (dtypeInfo(dtype).bytes === 1 ? '|' : '<') + codeOf(dtype);
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const room = shape.length > 0 ? GROWTH_DIGITS - String(shape[0]).length : 0;
  const fields = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${tuple}), }${' '.repeat(room)}`;
  const textStart = SIGNATURE.length + 4;
  const text = `${fields}${' '.repeat(ALIGNMENT - ((textStart + fields.length + 1) % ALIGNMENT))}\n`;
  const versionAndLength = [1, 0, text.length & 0xff, text.length >> 8];
  return Uint8Array.of(...SIGNATURE, ...versionAndLength, ...new TextEncoder().encode(text));
}
