// How a shader tells the driver that the CPU might give a better result.

/** The bits of a run's doubts. */
export const enum Doubt {
  /**
   * Finite numbers gave an infinity or a NaN, or a running product underflowed. That is right for
   * the order in which the GPU took them, but might not happen in the CPU's.
   */
  OutOfRange = 1,
  /**
   * Only the CPU can answer. An index is out of range, a check has failed, or a product may have
   * lost digits because the device flushes subnormals.
   */
  Unanswered = 2,
}

export const DOUBTS = /* wgsl */ `
const OUT_OF_RANGE = ${Doubt.OutOfRange}u;
const UNANSWERED = ${Doubt.Unanswered}u;

@group(0) @binding(1) var<storage, read_write> doubts: atomic<u32>;
var<private> doubt: u32;

fn doubtIf(condition: bool, kind: u32) { doubt |= select(0u, kind, condition); }

fn reportDoubt() {
  // Reading first saves millions of threads from queueing to write one word.
  if (doubt != 0u && (atomicLoad(&doubts) & doubt) != doubt) { atomicOr(&doubts, doubt); }
}
`;
