// NumPy's format for one array.
import { checkOptions, type ProgressOptions } from '../base/arguments.js';
import { OpError } from '../base/errors.js';
import { scope } from '../values/scope.js';
import { refuseSurplus } from '../base/surplus.js';
import type { Runnable, Tensor } from '../values/classes.js';
import { countOf, readElements, type StoredArray } from './elements.js';
import { checkFormat } from './formats.js';
import { load, malformed, quote, withFile, type Input } from './loading.js';
import { descrOf, type Descr } from './npy-descr.js';
import { readNpyHeader, writeNpyHeader, type NpyHeader } from './npy-header.js';
import { checkValue, joinFile, withTensors } from './saving.js';
import type { Source } from './source.js';

type NumericDescr = Extract<Descr, { kind: 'numbers' | 'words' }>;

/** A C long has 4 bytes on Windows and 8 elsewhere, and only the data's length says which. */
function storedAs(input: Input, { shape, dataStart }: NpyHeader, descr: NumericDescr): StoredArray {
  const { bigEndian } = descr;
  if (descr.kind === 'numbers') return { dtype: descr.dtype, shape, bigEndian };
  const [count, length] = [countOf(shape), input.reader.size - dataStart];
  if (length === 8 * count) return { dtype: descr.signed ? 'i64' : 'u64', shape, bigEndian };
  if (length === 4 * count) return { dtype: descr.signed ? 'i32' : 'u32', shape, bigEndian };
  throw malformed(
    input,
    `the header's descr is an integer of 4 or 8 bytes, by platform, but ${count} of them have ${length} bytes`,
  );
}

export async function readNumbers(
  input: Input,
  header: NpyHeader,
  descr: NumericDescr,
): Promise<Tensor> {
  const stored = storedAs(input, header, descr);
  if (!header.fortranOrder) return readElements(input, header.dataStart, stored);
  const reversed = await readElements(input, header.dataStart, {
    ...stored,
    shape: [...stored.shape].reverse(),
  });
  const view = scope(() => reversed.transpose().materialize());
  input.made.push(view);
  reversed.dispose();
  return view;
}

async function decodeNpy(input: Input): Promise<Tensor> {
  await checkFormat(input, 'npy');
  const header = await readNpyHeader(input);
  const { descr } = header;
  if (descr.kind === 'numbers' || descr.kind === 'words') return readNumbers(input, header, descr);
  if (descr.kind === 'unknown')
    throw malformed(input, `the header's descr is no dtype of NumPy's: ${quote(descr.spelling)}`);
  throw new OpError(
    'UnsupportedDType',
    descr.kind === 'text'
      ? `${input.label}: the array holds strings; save it with np.savez, and loadNpz gives it in texts`
      : `${input.label}: the array holds ${descr.holds}; save it with a boolean, integer, float or complex dtype`,
  );
}

export const encodeNpy = (operation: string, tensor: Tensor): Uint8Array<ArrayBuffer> =>
  joinFile(operation, writeNpyHeader(descrOf(tensor.dtype), tensor.shape), [tensor]);

/** Loads an `.npy` file. One in Fortran order gives a column-major tensor. */
export async function loadNpy(source: Source, options?: ProgressOptions): Promise<Tensor> {
  refuseSurplus('loadNpy', arguments, 2);
  const progress = checkOptions('loadNpy', options, ['signal', 'onProgress']);
  return load('loadNpy', progress, (job) => withFile(job, source, decodeNpy));
}

/** The bytes of an `.npy` file, in row-major order. */
export async function saveNpy(value: Runnable): Promise<Uint8Array<ArrayBuffer>> {
  refuseSurplus('saveNpy', arguments, 1);
  return withTensors('saveNpy', [checkValue('saveNpy', 'the value', value)], ([tensor]) =>
    encodeNpy('saveNpy', tensor),
  );
}
