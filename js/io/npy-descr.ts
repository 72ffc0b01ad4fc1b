// The `descr` of an .npy header, which is any string that `numpy.dtype` takes.
import { describe } from '../base/arguments.js';
import { DTYPES, dtypeInfo, type DType } from '../base/dtype.js';

/** What an array's elements are. */
export type Descr =
  | { kind: 'numbers'; dtype: DType; bigEndian: boolean }
  /** Integers of 4 or 8 bytes, as the writer's platform had them. */
  | { kind: 'words'; signed: boolean; bigEndian: boolean }
  | { kind: 'text'; encoding: 'utf-8' | 'utf-32'; width: number; bigEndian: boolean }
  | { kind: 'other'; holds: string }
  /** Damage, or a dtype that an extension adds to NumPy. */
  | { kind: 'unknown'; spelling: string };

const KIND_CODES = { bool: 'b', int: 'i', uint: 'u', float: 'f', complex: 'c' };
const codeOf = (dtype: DType): string => KIND_CODES[dtypeInfo(dtype).kind] + dtypeInfo(dtype).bytes;
const DTYPE_BY_CODE = new Map(
  DTYPES.filter((dtype) => dtype !== 'u128' && dtype !== 'bf16').map((dtype) => [
    codeOf(dtype),
    dtype,
  ]),
);

// The letters and names of NumPy 1 and 2, by the code that each stands for.
const SPELLINGS = {
  b1: '? bool bool_ bool8',
  i1: 'b int8 byte',
  i2: 'h int16 short',
  i4: 'i int32 intc',
  i8: 'q int64 longlong',
  u1: 'B uint8 ubyte',
  u2: 'H uint16 ushort',
  u4: 'I uint32 uintc',
  u8: 'Q uint64 ulonglong',
  l: 'n p int int_ int0 intp long',
  L: 'N P uint uint0 uintp ulong',
  f2: 'e float16 half',
  f4: 'f float32 single',
  f8: 'd float64 float float_ double',
  f16: 'g float96 float128 longdouble longfloat',
  c8: 'F complex64 csingle singlecomplex',
  c16: 'D complex128 complex complex_ cdouble cfloat',
  c32: 'G complex192 complex256 clongdouble clongfloat longcomplex',
  S: 'a bytes bytes_ bytes0 string_',
  S1: 'c',
  U: 'str str_ str0 unicode unicode_',
  O: 'object object_ object0',
  V: 'void void0',
};
const CODE_BY_SPELLING = new Map(
  Object.entries(SPELLINGS).flatMap(([code, spellings]) =>
    spellings.split(' ').map((spelling) => [spelling, code]),
  ),
);

export const RECORDS = 'structured records or subarrays';

const OTHERS: [code: RegExp, holds: string][] = [
  [/^c(4|24|32)$/, 'complex numbers whose parts are neither f32 nor f64'],
  [/^f(12|16)$/, 'long doubles'],
  [/^f1$/, '8-bit floats of a format that the file does not name'],
  [/^[iu]16$/, '128-bit integers'],
  [/^(m8?|timedelta64)(\[.*\])?$/, 'time spans'],
  [/^(M8?|datetime64)(\[.*\])?$/, 'dates'],
  [/^(O[48]?|T)$/, 'Python objects, whose pickle is never run'],
  [/^V\d*$/, 'raw bytes, which is also how NumPy saves bfloat16 and 8-bit floats'],
  [/^[\d(]|,/, RECORDS],
];

/** Writes a type as a kind and a size, where it has both. */
function normalize(spelling: string): string {
  const [, length, name] = /^(\d+) *([a-zA-Z]\w*)$/.exec(spelling) ?? [];
  const repeated = CODE_BY_SPELLING.get(name) ?? name;
  // A count before a string is its length, and before anything else makes a subarray.
  if (repeated === 'S' || repeated === 'U') return repeated + length;
  const [, kind, size] = /^([a-zA-Z]) *\+?(\d{1,15})$/.exec(spelling) ?? [];
  if (kind) return (kind === 'a' ? 'S' : kind) + Number(size);
  return CODE_BY_SPELLING.get(spelling) ?? spelling;
}

export function parseDescr(descr: string): Descr {
  // An empty shape, between two places for the byte order, changes nothing.
  const [prefix] = /^[<>|=]?(\(\) *[<>|=]?)?/.exec(descr) as RegExpExecArray;
  const bigEndian = prefix.includes('>');
  const code = normalize(descr.slice(prefix.length));
  const dtype = DTYPE_BY_CODE.get(code);
  if (dtype) return { kind: 'numbers', dtype, bigEndian };
  if (code === 'l' || code === 'L') return { kind: 'words', signed: code === 'l', bigEndian };
  if (/^[SU]\d{0,15}$/.test(code)) {
    const length = Number(code.slice(1));
    return code.startsWith('S')
      ? { kind: 'text', encoding: 'utf-8', width: length, bigEndian }
      : { kind: 'text', encoding: 'utf-32', width: 4 * length, bigEndian };
  }
  const holds = OTHERS.find(([pattern]) => pattern.test(code))?.[1];
  if (holds === undefined) return { kind: 'unknown', spelling: descr };
  return { kind: 'other', holds: `${holds} (${describe(descr)})` };
}

/** As NumPy writes it. */
export const descrOf = (dtype: DType): string =>
  (dtypeInfo(dtype).bytes === 1 ? '|' : '<') + codeOf(dtype);
