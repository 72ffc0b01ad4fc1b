// NumPy's format for one array.
import type { ProgressOptions } from '../arguments.js';
import { scope } from '../scope.js';
import type { Runnable, Tensor } from '../values/classes.js';
import { readElements } from './elements.js';
import { checkFormat } from './formats.js';
import { load, type Input } from './loading.js';
import { readNpyHeader, writeNpyHeader } from './npy-header.js';
import { checkValue, joinFile, withTensors } from './saving.js';
import type { Source } from './source.js';

export async function decodeNpy(input: Input): Promise<Tensor> {
  await checkFormat(input, 'npy');
  const header = await readNpyHeader(input);
  if (!header.fortranOrder) return readElements(input, header.dataStart, header);
  const reversed = await readElements(input, header.dataStart, {
    ...header,
    shape: [...header.shape].reverse(),
  });
  const view = scope(() => reversed.transpose().materialize());
  input.made.push(view);
  reversed.dispose();
  return view;
}

export const encodeNpy = (operation: string, tensor: Tensor): Uint8Array<ArrayBuffer> =>
  joinFile(operation, writeNpyHeader(tensor.dtype, tensor.shape), [tensor]);

/** Loads an `.npy` file. One in Fortran order gives a column-major tensor. */
export function loadNpy(source: Source, options?: ProgressOptions): Promise<Tensor> {
  return load('loadNpy', source, options, decodeNpy);
}

/** The bytes of an `.npy` file, in row-major order. */
export async function saveNpy(value: Runnable): Promise<Uint8Array<ArrayBuffer>> {
  return withTensors('saveNpy', [checkValue('saveNpy', 'the value', value)], ([tensor]) =>
    encodeNpy('saveNpy', tensor),
  );
}
