// One member's part of a kept value, and the format in which it is stored.
//
// The bytes are the text LZSHARES, then the format's version and the header's length as
// little-endian u32s, the header as JSON, the elements, and the CRC-32 of all before it.
import { describe, invalid, tagOf } from '../../base/arguments.js';
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { OpError } from '../../base/errors.js';
import { guardMethods, refuseSurplus } from '../../base/surplus.js';
import { Opaque } from './opaque.js';

const MAGIC = 'LZSHARES';
const VERSION = 1;
const PREFIX_BYTES = MAGIC.length + 8;
const CHECKSUM_BYTES = 4;

/** All that is public about kept shares. */
export interface SharesHeader {
  holder: string;
  kind: 'additive' | 'replicated';
  members: readonly string[];
  type: string;
  shape: readonly number[];
  /** In the type's last place, as decimal text. */
  range: readonly [string, string];
  /** Of the elements: a random tag of 128 bits that all the members share, then the holder's shares. */
  dtype: DType;
}

export const tagLengthOf = (dtype: DType): number =>
  dtype === 'bool' ? 128 : 16 / dtypeInfo(dtype).bytes;

export const elementCountOf = ({
  kind,
  shape,
  dtype,
}: Pick<SharesHeader, 'kind' | 'shape' | 'dtype'>): number =>
  tagLengthOf(dtype) + shape.reduce((a, b) => a * b, kind === 'additive' ? 1 : 2);

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, entry) => {
  for (let bit = 0; bit < 8; bit++) entry = (entry >>> 1) ^ (entry & 1 ? 0xedb88320 : 0);
  return entry;
});

const crc32 = (bytes: Uint8Array): number =>
  ~bytes.reduce((crc, byte) => (crc >>> 8) ^ CRC_TABLE[(crc ^ byte) & 255], -1) >>> 0;

function refuseFile(reason: string): never {
  throw new OpError('InvalidFile', `Shares.fromBytes: ${reason}`);
}

function parseHeader(text: Uint8Array): SharesHeader {
  const isListOf = (list: unknown, accepts: (item: unknown) => boolean) =>
    Array.isArray(list) && list.every(accepts);
  let header: Partial<SharesHeader> | null;
  try {
    header = JSON.parse(new TextDecoder().decode(text)) as typeof header;
  } catch {
    return refuseFile('the header is not JSON');
  }
  const isWhole =
    typeof header?.holder === 'string' &&
    typeof header.type === 'string' &&
    (header.kind === 'additive' || header.kind === 'replicated') &&
    (header.dtype === 'bool' || header.dtype === 'u64' || header.dtype === 'u128') &&
    isListOf(header.members, (name) => typeof name === 'string') &&
    isListOf(header.shape, (size) => Number.isSafeInteger(size) && (size as number) >= 0) &&
    isListOf(header.range, (end) => typeof end === 'string' && /^-?\d{1,40}$/.test(end)) &&
    header.range?.length === 2;
  return isWhole ? (header as SharesHeader) : refuseFile('the header is malformed');
}

/** One member's part of a value that `keep` has carried out of a run. Alone, it is random. */
export class Shares extends Opaque {
  readonly #header: SharesHeader;
  readonly #elements: Uint8Array;

  /** @internal */
  constructor(header: SharesHeader, elements: Uint8Array) {
    super();
    this.#header = header;
    this.#elements = elements;
  }

  /** @internal */
  static contentsOf(value: unknown): [SharesHeader, Uint8Array] | undefined {
    return value instanceof Shares ? [value.#header, value.#elements] : undefined;
  }

  /** Reads what `bytes` gave. Anything else, or a damaged copy, is `InvalidFile`. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer): Shares {
    refuseSurplus('Shares.fromBytes', arguments, 1);
    if (tagOf(bytes) !== 'Uint8Array' && tagOf(bytes) !== 'ArrayBuffer')
      throw invalid('Shares.fromBytes', 'the bytes', 'a Uint8Array or an ArrayBuffer', bytes);
    const file = new Uint8Array(bytes);
    const end = file.length - CHECKSUM_BYTES;
    if (end < PREFIX_BYTES || String.fromCharCode(...file.subarray(0, MAGIC.length)) !== MAGIC)
      refuseFile('these are not stored shares');
    const numbers = new DataView(file.buffer);
    const version = numbers.getUint32(MAGIC.length, true);
    if (version !== VERSION)
      refuseFile(`the format has version ${version}, but this release reads version ${VERSION}`);
    if (numbers.getUint32(end, true) !== crc32(file.subarray(0, end)))
      refuseFile('the checksum is wrong, so the bytes are damaged or cut short');
    const start = PREFIX_BYTES + numbers.getUint32(MAGIC.length + 4, true);
    const header = parseHeader(file.subarray(PREFIX_BYTES, start));
    const expected = elementCountOf(header) * dtypeInfo(header.dtype).bytes;
    if (end - start !== expected)
      refuseFile(`the header describes ${expected} bytes of shares, but there are ${end - start}`);
    return new Shares(header, file.slice(start, end));
  }

  /** For storing. Keep them as you would a key: two members' bytes together give the value. */
  bytes(): Uint8Array {
    const encoder = new TextEncoder();
    const header = encoder.encode(JSON.stringify(this.#header));
    const end = PREFIX_BYTES + header.length + this.#elements.length;
    const file = new Uint8Array(end + CHECKSUM_BYTES);
    const numbers = new DataView(file.buffer);
    file.set(encoder.encode(MAGIC));
    numbers.setUint32(MAGIC.length, VERSION, true);
    numbers.setUint32(MAGIC.length + 4, header.length, true);
    file.set(header, PREFIX_BYTES);
    file.set(this.#elements, PREFIX_BYTES + header.length);
    numbers.setUint32(end, crc32(file.subarray(0, end)), true);
    return file;
  }

  /** The type, shape, placement and holder. */
  override toString(): string {
    return `Shares of ${summaryOf(this.#header)}`;
  }

  /** @internal It would be `{}`, and whoever stored that would have lost the value. */
  toJSON(): never {
    throw new OpError('InvalidArgument', `toJSON: ${this.toString()} are stored with bytes()`);
  }
}

guardMethods(Shares.prototype, ['toJSON']);

export const summaryOf = ({ type, shape, kind, members, holder }: SharesHeader): string =>
  `${type}[${shape.join(', ')}] at ${kind}(${members.join(', ')}), held by ${describe(holder)}`;
