// What every loader does around its format: options, the source, errors and clean-up.
import {
  checkOptions,
  checkProgressOptions,
  throwIfAborted,
  type ProgressOptions,
} from '../arguments.js';
import { engine } from '../engine/native.js';
import { OpError } from '../errors.js';
import type { Tensor } from '../values/classes.js';
import { createReport, type Report } from './progress.js';
import type { Reader } from './reader.js';
import { Opener, type Source } from './source.js';

/** A file being loaded, or one inside an archive. */
export interface Input {
  /** What error messages start with: the operation, and the entry if there is one. */
  readonly label: string;
  readonly reader: Reader;
  readonly report: Report;
  /** The tensors so far, which are disposed if the load fails. */
  readonly made: Tensor[];
}

export const malformed = ({ label }: Input, problem: string): OpError =>
  new OpError('InvalidFile', `${label}: ${problem}`);

export function checkPresent(input: Input, what: string, end: number): void {
  if (end <= input.reader.size) return;
  throw malformed(
    input,
    `the file is cut short or damaged: ${what} should end at byte ${end}, but there are ${input.reader.size} bytes`,
  );
}

/** Reads a range whose place the file itself has stated. */
export async function readRange(
  input: Input,
  what: string,
  start: number,
  length: number,
): Promise<Uint8Array> {
  checkPresent(input, what, start + length);
  return input.reader.read(start, start + length);
}

export async function load<T>(
  operation: string,
  source: Source,
  options: ProgressOptions | undefined,
  decode: (input: Input) => Promise<T>,
): Promise<T> {
  const { signal, onProgress } = checkOptions(operation, options, ['signal', 'onProgress']);
  checkProgressOptions(operation, { signal, onProgress });
  // Before a download, not after it.
  engine(operation);
  const opener = new Opener(operation, signal, createReport(operation, { signal, onProgress }));
  const [reader, report] = await opener.open(source);
  const made: Tensor[] = [];
  try {
    const result = await decode({ label: operation, reader, report, made });
    throwIfAborted(operation, signal);
    onProgress?.(1);
    return result;
  } catch (error) {
    for (const tensor of made) tensor.dispose();
    throw error;
  } finally {
    await reader.close?.();
  }
}
