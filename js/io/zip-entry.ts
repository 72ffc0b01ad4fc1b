// Extracts one entry of a zip archive, and checks it against the directory.
import { Inflate, ZipPassThrough } from 'fflate';
import { messageOf, OpError } from '../base/errors.js';
import { PIECE_BYTES } from './elements.js';
import { malformed, type Input } from './loading.js';
import type { Reader } from './reader.js';
import { Spool } from './spool.js';
import type { ZipEntry } from './zip-directory.js';

const STORED = 0;
const DEFLATED = 8;
// Deflate expands by up to 1,032 times, so this bounds what is inflated beyond a stated size.
const DEFLATED_STEP_BYTES = 2 ** 14;
// The longest block that gives nothing until it is whole has 64 KiB. More is data after the
// stream's end, which fflate would gather in quadratic time.
const MAX_FRUITLESS_BYTES = 2 ** 17;

export const isCompressed = (entry: ZipEntry): boolean => entry.method !== STORED;

export function whyUnreadable({ isEncrypted, method }: ZipEntry): string | undefined {
  if (isEncrypted) return 'it is encrypted';
  if (method === STORED || method === DEFLATED) return undefined;
  return `it is compressed by zip method ${method}; only deflate is read`;
}

type Consumer = (piece: Uint8Array, isLast: boolean) => void;

function inflatingInto(input: Input, consume: Consumer): Consumer {
  let fruitless = 0;
  const inflater = new Inflate((piece, isLast) => {
    if (piece.length > 0) fruitless = 0;
    consume(piece, isLast);
  });
  return (piece, isLast) => {
    fruitless += piece.length;
    if (fruitless > MAX_FRUITLESS_BYTES)
      throw malformed(input, 'the compressed data is damaged: it ends early');
    try {
      inflater.push(piece, isLast);
    } catch (error) {
      if (error instanceof OpError) throw error;
      throw malformed(input, `the compressed data is damaged: ${messageOf(error)}`);
    }
  };
}

export async function extract(input: Input, entry: ZipEntry): Promise<Reader> {
  const { method, size, storedSize, dataStart } = entry;
  const obstacle = whyUnreadable(entry);
  if (obstacle) throw malformed(input, obstacle);

  const contents = new Spool(input.label, size);
  // This is the only way to fflate's CRC-32.
  const checksum = new ZipPassThrough(entry.name);
  checksum.ondata = () => undefined;
  const keep: Consumer = (piece, isLast) => {
    if (contents.size + piece.length > size)
      throw malformed(
        input,
        `the entry holds more than the ${size} bytes that the directory states`,
      );
    contents.append(piece);
    checksum.push(piece, isLast);
  };
  const [consume, step] =
    method === STORED ? [keep, PIECE_BYTES] : [inflatingInto(input, keep), DEFLATED_STEP_BYTES];

  for (let at = 0; at < storedSize; at += PIECE_BYTES) {
    const end = dataStart + Math.min(at + PIECE_BYTES, storedSize);
    const piece = await input.reader.read(dataStart + at, end);
    input.reader.discard?.(dataStart + at, end);
    for (let offset = 0; offset < piece.length; offset += step) {
      const done = Math.min(at + offset + step, storedSize);
      consume(piece.subarray(offset, offset + step), done === storedSize);
      await input.report(done / storedSize);
    }
  }
  if (contents.size !== size)
    throw malformed(
      input,
      `the entry holds ${contents.size} of the ${size} bytes that the directory states`,
    );
  if (checksum.crc >>> 0 !== entry.crc)
    throw malformed(input, 'the data is damaged: its checksum does not match');
  return contents;
}
