// NumPy's format for several arrays: a zip archive of .npy files.
import { zipSync } from 'fflate';
import { checkOptions, describe, invalid, type ProgressOptions } from '../arguments.js';
import { allocating, OpError } from '../errors.js';
import type { Tensor } from '../values/classes.js';
import { checkFormat } from './formats.js';
import { load, malformed, type Input } from './loading.js';
import { writeNpyHeader } from './npy-header.js';
import { decodeNpy, encodeNpy } from './npy.js';
import { part } from './progress.js';
import { byteLength, checkNamed, withTensors, type Named } from './saving.js';
import type { Source } from './source.js';
import { listZip, type ZipEntry } from './zip-directory.js';
import { extract, isCompressed } from './zip-entry.js';

const SUFFIX = '.npy';
const MAX_INFLATED_BYTES = 2 ** 31;
const MAX_NAME_BYTES = 0xffff - SUFFIX.length;
/** The share of an entry's progress that goes to extracting it. */
const EXTRACTION_SHARE = 0.9;
// Folders, and what macOS adds to an archive.
const CLUTTER = /\/$|(^|\/)(__MACOSX\/|\.DS_Store$)/;

const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);

function checkInflatedSize(operation: string, sizes: number[]): void {
  if (sum(sizes) <= MAX_INFLATED_BYTES) return;
  throw new OpError(
    'LimitExceeded',
    `${operation}: an archive may inflate to ${MAX_INFLATED_BYTES} bytes, and this one would to ${sum(sizes)}; save it without compression`,
  );
}

/** By name. As in NumPy, the last entry with a name is the one that counts. */
function arraysAmong(input: Input, entries: ZipEntry[]): Map<string, ZipEntry> {
  const files = entries.filter(({ name }) => !CLUTTER.test(name));
  const arrays = files.filter(({ name }) => name.endsWith(SUFFIX));
  if (arrays.length > 0 || files.length === 0)
    return new Map(arrays.map((entry) => [entry.name.slice(0, -SUFFIX.length), entry]));
  throw malformed(
    input,
    files.some(({ name }) => name.endsWith('data.pkl'))
      ? 'this is a PyTorch checkpoint, whose pickle is never run; convert it to .safetensors'
      : `the archive has no .npy files, only others such as ${describe(files[0].name)}`,
  );
}

async function decodeNpz(input: Input): Promise<Map<string, Tensor>> {
  await checkFormat(input, 'npz');
  const arrays = arraysAmong(input, await listZip(input));
  const entries = [...arrays.values()];
  checkInflatedSize(
    input.label,
    entries.filter(isCompressed).map(({ size }) => size),
  );
  const total = sum(entries.map(({ size }) => size));
  const tensors = new Map<string, Tensor>();
  let done = 0;
  for (const [name, entry] of arrays) {
    const label = `${input.label}: ${describe(name)}`;
    const report = part(input.report, done / total, (done + entry.size) / total);
    const reader = await extract(
      { ...input, label, report: part(report, 0, EXTRACTION_SHARE) },
      entry,
    );
    tensors.set(
      name,
      await decodeNpy({ ...input, label, reader, report: part(report, EXTRACTION_SHARE, 1) }),
    );
    done += entry.size;
  }
  return tensors;
}

/** Loads the arrays of an `.npz` file, by name. */
export function loadNpz(source: Source, options?: ProgressOptions): Promise<Map<string, Tensor>> {
  return load('loadNpz', source, options, decodeNpz);
}

/** Options of `saveNpz`. */
export interface SaveNpzOptions {
  /** Deflates each array, as `np.savez_compressed` does. The default is `false`. */
  compress?: boolean;
}

/** The bytes of an `.npz` file. */
export async function saveNpz(
  named: Named,
  options?: SaveNpzOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  const operation = 'saveNpz';
  const { compress = false } = checkOptions(operation, options, ['compress']);
  if (typeof compress !== 'boolean') throw invalid(operation, 'compress', 'a boolean', compress);
  const [names, values] = checkNamed(operation, named);
  for (const name of names) {
    // Python ends a name at its first NUL.
    if (name.includes('\0') || new TextEncoder().encode(name).length > MAX_NAME_BYTES)
      throw invalid(operation, 'each name', `at most ${MAX_NAME_BYTES} bytes, without a NUL`, name);
  }
  const sizes = values.map(
    (value) => writeNpyHeader(value.dtype, value.shape).length + byteLength(value),
  );
  if (compress) checkInflatedSize(operation, sizes);
  return withTensors(operation, values, (tensors) => {
    const files = Object.fromEntries(
      tensors.map((tensor, index) => [names[index] + SUFFIX, encodeNpy(operation, tensor)]),
    );
    // A fixed date, as NumPy writes, so that the same arrays give the same bytes.
    const settings = { level: compress ? 6 : 0, mtime: new Date(1980, 0, 1) } as const;
    return allocating(operation, sum(sizes), () => zipSync(files, settings));
  });
}
