// NumPy's format for several arrays: a zip archive of .npy files.
import { zipSync } from 'fflate';
import { checkOptions, invalid } from '../base/arguments.js';
import { allocating, OpError } from '../base/errors.js';
import { refuseSurplus } from '../base/surplus.js';
import {
  checkLoadOptions,
  listNames,
  Loaded,
  select,
  unknownDType,
  whyTooDeep,
  type LoadedTensors,
  type LoadOptions,
} from './entries.js';
import { checkFormat, kindOf } from './formats.js';
import { load, malformed, quote, withFile, within, type Input } from './loading.js';
import { descrOf } from './npy-descr.js';
import { readNpyHeader, writeNpyHeader } from './npy-header.js';
import { encodeText, TextReader } from './npy-text.js';
import { encodeNpy, readNumbers } from './npy.js';
import { nameEntries, SUFFIX } from './npz-names.js';
import { part } from './progress.js';
import {
  byteLength,
  checkNamed,
  checkNoneLost,
  entriesOf,
  withTensors,
  type Named,
} from './saving.js';
import type { Source } from './source.js';
import { listZip } from './zip-directory.js';
import { extract, isCompressed, whyUnreadable } from './zip-entry.js';

const MAX_INFLATED_BYTES = 2 ** 31;
const MAX_NAME_BYTES = 0xffff - SUFFIX.length;
// Beyond these an archive needs zip64, which fflate does not write.
const MAX_SAVED_ENTRIES = 0xffff;
const MAX_SAVED_BYTES = 0xffffffff;
/** What an entry adds to an archive, besides its name twice. */
const ENTRY_RECORD_BYTES = 76;
/** The share of an entry's progress that goes to extracting it. */
const EXTRACTION_SHARE = 0.9;
// Folders, and what macOS adds to an archive.
const CLUTTER = /\/$|(^|\/)(__MACOSX\/|\.DS_Store$)/;

const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);

function checkInflatedSize(operation: string, sizes: number[]): void {
  if (sum(sizes) <= MAX_INFLATED_BYTES) return;
  throw new OpError(
    'LimitExceeded',
    `${operation}: an archive may inflate to ${MAX_INFLATED_BYTES} bytes, and this one would to ${sum(sizes)}; save it without compression, or load fewer names`,
  );
}

async function readArray(
  input: Input,
  name: string,
  loaded: Loaded,
  texts: TextReader,
): Promise<void> {
  const header = await readNpyHeader(input);
  const { descr } = header;
  const tooDeep = whyTooDeep(header.shape);
  if (descr.kind === 'other') loaded.skipped.set(name, `it holds ${descr.holds}`);
  else if (descr.kind === 'unknown') loaded.skipped.set(name, unknownDType(descr.spelling));
  else if (tooDeep) loaded.skipped.set(name, tooDeep);
  else if (descr.kind !== 'text') loaded.set(name, await readNumbers(input, header, descr));
  else {
    const outcome = await texts.read(input, header, descr);
    if ('text' in outcome) loaded.texts.set(name, outcome.text);
    else loaded.skipped.set(name, outcome.reason);
  }
}

async function decodeNpz(input: Input, names: string[] | undefined): Promise<LoadedTensors> {
  await checkFormat(input, 'npz');
  const listed = await listZip(input);
  const hasPath = (ending: string): boolean => listed.some(({ name }) => name.endsWith(ending));
  if (hasPath('/data.pkl') && !hasPath(SUFFIX))
    throw malformed(
      input,
      'this is a PyTorch checkpoint, whose pickle is never run; convert it to .safetensors',
    );
  const { entries, replaced } = nameEntries(listed);
  const wanted = select(input.label, entries, names);
  checkInflatedSize(
    input.label,
    [...wanted.values()].filter(isCompressed).map(({ size }) => size),
  );

  const loaded = new Loaded();
  const texts = new TextReader();
  const total = sum([...wanted.values()].map(({ size }) => size));
  let done = 0;
  let hasArrays = false;
  for (const [name, entry] of wanted) {
    const report = part(input.report, done / total, (done += entry.size) / total);
    const obstacle = whyUnreadable(entry);
    if (obstacle && !entry.name.endsWith(SUFFIX)) {
      if (!CLUTTER.test(entry.name)) loaded.skipped.set(name, obstacle);
      continue;
    }
    // Whole, even if it will be skipped: only the checksum tells a damaged array from another file.
    const reader = await extract(
      { ...within(input, name), report: part(report, 0, EXTRACTION_SHARE) },
      entry,
    );
    const file = { ...within(input, name), reader, report: part(report, EXTRACTION_SHARE, 1) };
    if ((await kindOf(file)) === 'npy') {
      hasArrays = true;
      await readArray(file, name, loaded, texts);
    } else if (names || !CLUTTER.test(entry.name))
      loaded.skipped.set(name, 'it is not in the .npy format');
    await reader.close?.();
  }
  if (names) return loaded;

  if (!hasArrays && loaded.skipped.size > 0)
    throw malformed(
      input,
      `the archive has no .npy files, only ${listNames([...loaded.skipped.keys()])}`,
    );
  for (const [key, name] of replaced) {
    if (!CLUTTER.test(name))
      loaded.skipped.set(key, `a later entry named ${quote(name)} replaces it`);
  }
  return loaded;
}

/** Loads the arrays of an `.npz` file, by name. */
export async function loadNpz(source: Source, options?: LoadOptions): Promise<LoadedTensors> {
  refuseSurplus('loadNpz', arguments, 2);
  const operation = 'loadNpz';
  const { names, ...progress } = checkLoadOptions(operation, options);
  return load(operation, progress, (job) =>
    withFile(job, source, (input) => decodeNpz(input, names)),
  );
}

/** The files for the string arrays of a loaded Map. A tensor that was set replaces one. */
function encodeTexts(operation: string, named: Named): [name: string, file: Uint8Array][] {
  if (!(named instanceof Loaded)) return [];
  return entriesOf(operation, 'texts', named.texts)
    .filter(([name]) => !named.has(name))
    .map(([name, text]) => [name, encodeText(`${operation}: ${quote(name)}`, text)]);
}

function checkFitsZip(operation: string, names: string[], sizes: number[]): void {
  const nameSizes = names.map((name) => {
    const { length } = new TextEncoder().encode(name);
    // Python ends a name at its first NUL.
    if (length <= MAX_NAME_BYTES && !name.includes('\0')) return length + SUFFIX.length;
    throw invalid(operation, 'each name', `at most ${MAX_NAME_BYTES} bytes, without a NUL`, name);
  });
  const size = sum(sizes) + 2 * sum(nameSizes) + ENTRY_RECORD_BYTES * names.length;
  if (names.length <= MAX_SAVED_ENTRIES && size <= MAX_SAVED_BYTES) return;
  throw new OpError(
    'LimitExceeded',
    `${operation}: an archive may have ${MAX_SAVED_ENTRIES} arrays and ${MAX_SAVED_BYTES} bytes, and this one would have ${names.length} and ${size}; use saveSafetensors`,
  );
}

/** Options of `saveNpz`. */
export interface SaveNpzOptions {
  /** Deflates each array, as `np.savez_compressed` does. The default is `false`. */
  compress?: boolean;
}

/** The bytes of an `.npz` file. The `texts` of a loaded file are written too. */
export async function saveNpz(
  named: Named,
  options?: SaveNpzOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  refuseSurplus('saveNpz', arguments, 2);
  const operation = 'saveNpz';
  const { compress = false } = checkOptions(operation, options, ['compress']);
  if (typeof compress !== 'boolean') throw invalid(operation, 'compress', 'a boolean', compress);
  const [names, values] = checkNamed(operation, named);
  checkNoneLost(operation, named, ['skipped']);
  const texts = encodeTexts(operation, named);
  const allNames = [...names, ...texts.map(([name]) => name)];
  const sizes = [
    ...values.map(
      (value) => writeNpyHeader(descrOf(value.dtype), value.shape).length + byteLength(value),
    ),
    ...texts.map(([, file]) => file.length),
  ];
  checkFitsZip(operation, allNames, sizes);
  if (compress) checkInflatedSize(operation, sizes);
  return withTensors(operation, values, (tensors) => {
    const contents = [
      ...tensors.map((tensor) => encodeNpy(operation, tensor)),
      ...texts.map(([, file]) => file),
    ];
    const files = Object.fromEntries(
      allNames.map((name, index) => [name + SUFFIX, contents[index]]),
    );
    // A fixed date, as NumPy writes, so that the same arrays give the same bytes.
    const settings = { level: compress ? 6 : 0, mtime: new Date(1980, 0, 1) } as const;
    return allocating(operation, sum(sizes), () => zipSync(files, settings));
  });
}
