// Lists a zip archive. fflate's own listing needs the whole archive in memory, and hides the checksums.
import { describe } from '../base/arguments.js';
import { malformed, readRange, type Input } from './loading.js';
import { viewOf } from './reader.js';

// The signature and fixed length of each kind of record.
const LOCAL = { signature: 0x04034b50, bytes: 30 };
const CENTRAL = { signature: 0x02014b50, bytes: 46 };
const END = { signature: 0x06054b50, bytes: 22 };
const END64 = { signature: 0x06064b50, bytes: 56 };
const END64_LOCATOR = { signature: 0x07064b50, bytes: 20 };

const MAX_COMMENT_BYTES = 0xffff;
/** Stands in a 32-bit field for a value that is in the zip64 extra field. */
const IN_ZIP64 = 0xffffffff;
const ZIP64_EXTRA_ID = 1;

export interface ZipEntry {
  name: string;
  isEncrypted: boolean;
  method: number;
  crc: number;
  size: number;
  storedSize: number;
  dataStart: number;
}

const uint64 = (view: DataView, at: number): number => Number(view.getBigUint64(at, true));

const damaged = (input: Input, problem: string): Error =>
  malformed(input, `the archive is damaged: ${problem}`);

async function readRecord(input: Input, kind: typeof LOCAL, start: number): Promise<DataView> {
  const record = viewOf(await readRange(input, 'a zip record', start, kind.bytes));
  if (record.getUint32(0, true) === kind.signature) return record;
  throw damaged(input, `a record is missing from byte ${start}`);
}

const readName = async (input: Input, start: number, length: number): Promise<string> =>
  new TextDecoder('utf-8', { ignoreBOM: true }).decode(
    await readRange(input, 'a name', start, length),
  );

async function findDirectory(
  input: Input,
): Promise<{ count: number; start: number; length: number }> {
  const { reader } = input;
  const tailStart = Math.max(0, reader.size - END64_LOCATOR.bytes - END.bytes - MAX_COMMENT_BYTES);
  const tail = viewOf(await reader.read(tailStart, reader.size));
  let end = tail.byteLength - END.bytes;
  while (end >= 0 && tail.getUint32(end, true) !== END.signature) end--;
  if (end < 0) throw malformed(input, 'the archive is cut short: it has no directory at its end');
  const locator = end - END64_LOCATOR.bytes;
  if (locator >= 0 && tail.getUint32(locator, true) === END64_LOCATOR.signature) {
    const record = await readRecord(input, END64, uint64(tail, locator + 8));
    return { count: uint64(record, 32), length: uint64(record, 40), start: uint64(record, 48) };
  }
  return {
    count: tail.getUint16(end + 10, true),
    length: tail.getUint32(end + 12, true),
    start: tail.getUint32(end + 16, true),
  };
}

/** The values in the zip64 extra field, if there is one. */
function wideValues(extra: DataView): number[] {
  for (let at = 0; at + 4 <= extra.byteLength; at += 4 + extra.getUint16(at + 2, true)) {
    if (extra.getUint16(at, true) !== ZIP64_EXTRA_ID) continue;
    const length = Math.min(extra.getUint16(at + 2, true), extra.byteLength - at - 4);
    return Array.from({ length: length >> 3 }, (_, i) => uint64(extra, at + 4 + 8 * i));
  }
  return [];
}

async function readEntry(input: Input, start: number): Promise<[entry: ZipEntry, next: number]> {
  const record = await readRecord(input, CENTRAL, start);
  const [nameLength, extraLength, commentLength] = [28, 30, 32].map((at) =>
    record.getUint16(at, true),
  );
  const name = await readName(input, start + CENTRAL.bytes, nameLength);
  const extraStart = start + CENTRAL.bytes + nameLength;
  const wide = wideValues(viewOf(await readRange(input, 'a zip record', extraStart, extraLength)));
  const [size, storedSize, localStart] = [24, 20, 42]
    .map((at) => record.getUint32(at, true))
    .map((value) => (value === IN_ZIP64 ? (wide.shift() ?? value) : value));

  // No checksum covers a name, but each is written twice.
  const local = await readRecord(input, LOCAL, localStart);
  if ((await readName(input, localStart + LOCAL.bytes, local.getUint16(26, true))) !== name)
    throw damaged(input, `the directory lists ${describe(name)}, but the entry has another name`);
  const entry = {
    name,
    isEncrypted: (record.getUint16(8, true) & 1) === 1,
    method: record.getUint16(10, true),
    crc: record.getUint32(16, true),
    size,
    storedSize,
    dataStart: localStart + LOCAL.bytes + local.getUint16(26, true) + local.getUint16(28, true),
  };
  return [entry, extraStart + extraLength + commentLength];
}

export async function listZip(input: Input): Promise<ZipEntry[]> {
  const { count, start, length } = await findDirectory(input);
  const entries: ZipEntry[] = [];
  for (let at = start; at < start + length;) {
    const [entry, next] = await readEntry(input, at);
    entries.push(entry);
    at = next;
    await input.report(0);
  }
  if (entries.length !== count)
    throw damaged(input, `the directory lists ${entries.length} of its ${count} entries`);
  // Entries that shared their bytes could make a small file fill the memory.
  let taken = 0;
  for (const { name, dataStart, storedSize } of [...entries].sort(
    (a, b) => a.dataStart - b.dataStart,
  )) {
    if (dataStart < taken || dataStart + storedSize > start)
      throw damaged(input, `${describe(name)} overlaps another part of it`);
    taken = dataStart + storedSize;
  }
  return entries;
}
