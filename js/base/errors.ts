/** Why an operation failed. Codes are stable; the text of messages is not. */
export type ErrorCode =
  | 'InvalidViewShape'
  | 'NonContiguousView'
  | 'AxesOutOfBounds'
  | 'NotEnoughAxes'
  | 'SliceOutOfBounds'
  | 'IndexOutOfBounds'
  | 'CannotBroadcast'
  | 'CannotMatMul'
  | 'EmptyReduction'
  | 'DivisionByZero'
  | 'SingularMatrix'
  | 'InvalidSpec'
  | 'IncorrectSlotAmount'
  | 'SlotMismatch'
  | 'UnsupportedDType'
  | 'UnsupportedOperator'
  | 'InvalidArgument'
  | 'InvalidFile'
  | 'LoadFailed'
  | 'LimitExceeded'
  | 'OutOfMemory'
  | 'ThreadFailed'
  | 'Disposed'
  | 'NotInitialized'
  | 'DeviceUnavailable'
  | 'Aborted'
  | 'Overflow'
  | 'ProgramMismatch'
  | 'TransportFailed'
  | 'Timeout';

/** What every failure throws. The engine still works afterwards. */
export class OpError extends Error {
  /** Always `'OpError'`. */
  override readonly name = 'OpError';

  constructor(
    /** Why it failed, for programs to test. */
    readonly code: ErrorCode,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}

/** The message of anything thrown, including errors from another realm. */
export const messageOf = (error: unknown): string =>
  String((error as { message?: unknown } | null | undefined)?.message ?? error);

/** Runs an allocation of JavaScript memory, and reports its failure as the engine would. */
export function allocating<T>(operation: string, bytes: number, allocate: () => T): T {
  try {
    return allocate();
  } catch (cause) {
    throw new OpError('OutOfMemory', `${operation}: cannot allocate ${bytes} bytes`, { cause });
  }
}
