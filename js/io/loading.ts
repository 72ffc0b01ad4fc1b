// What every loader does around its format: options, the source, errors and clean-up.
import { checkProgressOptions, throwIfAborted, type ProgressOptions } from '../base/arguments.js';
import { engine } from '../engine/native.js';
import { OpError } from '../base/errors.js';
import type { Tensor } from '../values/classes.js';
import { createReport, type Report } from './progress.js';
import type { Reader } from './reader.js';
import { Opener, type Source } from './source.js';

const QUOTED_CHARACTERS = 200;

/** A load, or a part of one. */
export interface Job {
  /** What error messages start with: the operation, and the shard or entry if there is one. */
  readonly label: string;
  readonly signal: AbortSignal | undefined;
  readonly report: Report;
  /** The tensors so far, which are disposed if the load fails. */
  readonly made: Tensor[];
  /** Whether bf16 stays so, and is not widened. */
  readonly keepDType?: boolean;
}

/** A file being loaded, or one inside an archive. */
export interface Input extends Job {
  readonly reader: Reader;
}

/** A name for a message. `describe` would cut a tensor's name before the part that tells it apart. */
export const quote = (name: string): string =>
  `'${name.length > QUOTED_CHARACTERS ? `${name.slice(0, QUOTED_CHARACTERS)}…` : name}'`;

export const within = <T extends Job>(job: T, name: string): T => ({
  ...job,
  label: `${job.label}: ${quote(name)}`,
});

export const malformed = ({ label }: Job, problem: string): OpError =>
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

export async function withFile<T>(
  job: Job,
  source: Source,
  decode: (input: Input) => Promise<T>,
): Promise<T> {
  throwIfAborted(job.label, job.signal);
  const [reader, report] = await new Opener(job.label, job.signal, job.report).open(source);
  try {
    const result = await decode({ ...job, reader, report });
    await reader.checkUnchanged?.();
    return result;
  } finally {
    await reader.close?.();
  }
}

export async function load<T>(
  operation: string,
  { signal, onProgress }: ProgressOptions,
  work: (job: Job) => Promise<T>,
): Promise<T> {
  checkProgressOptions(operation, { signal, onProgress });
  // Before a download, not after it.
  engine(operation);
  const report = createReport(operation, { signal, onProgress });
  const made: Tensor[] = [];
  try {
    const result = await work({ label: operation, signal, report, made });
    throwIfAborted(operation, signal);
    onProgress?.(1);
    return result;
  } catch (error) {
    for (const tensor of made) tensor.dispose();
    throw error;
  }
}
