// Decisions about symbolic sizes.
//
// A graph may branch on its sizes. A trace decides as one example of them would, and notes what it
// has thereby assumed. The engine refuses to run it at sizes for which that is false.
import { minus, type Term } from '../../ops/composite.js';
import type { Dim, Size } from '../../values/dim.js';

// For the symbols of `apply`'s inputs, which have no example.
const TYPICAL_SIZE = 16;

export class Assumptions {
  /** Each is assumed not to be negative. */
  private readonly margins = new Set<Dim>();
  private readonly evaluated = new Map<Dim, number>();

  constructor(private readonly examples: Readonly<Record<string, number>> = {}) {}

  exampleOf(size: Dim): number {
    let example = this.evaluated.get(size);
    if (example === undefined) {
      const names = size.toString().match(/[\p{L}_][\p{L}\p{N}_]*/gu) ?? [];
      example = size.evaluate(
        Object.fromEntries(names.map((name) => [name, this.examples[name] ?? TYPICAL_SIZE])),
      );
      this.evaluated.set(size, example);
    }
    return example;
  }

  isNatural(size: Dim): boolean {
    const holds = this.exampleOf(size) >= 0;
    this.margins.add(holds ? size : (minus(-1, size) as Dim));
    return holds;
  }

  /** `x`, which is refused at sizes that break an assumption. */
  guard(x: Term): Term {
    return [...this.margins].reduce((y: Term, margin) => y.derive('assuming', [y, margin]), x);
  }
}

let current = new Assumptions();

export function assuming<T>(assumptions: Assumptions, trace: () => T): T {
  const outer = current;
  current = assumptions;
  try {
    return trace();
  } finally {
    current = outer;
  }
}

// No size reaches this, and exporters write larger bounds for "to the end".
const BEYOND_SIZES = 2 ** 31 - 1;

export function isAtLeast(a: Size, b: Size): boolean {
  if (typeof a === 'number' && (typeof b === 'number' || Math.abs(a) >= BEYOND_SIZES))
    return a >= (typeof b === 'number' ? b : 0);
  if (typeof b === 'number' && Math.abs(b) >= BEYOND_SIZES) return b < 0;
  const margin = minus(a, b);
  return typeof margin === 'number' ? margin >= 0 : current.isNatural(margin);
}

export const isEqual = (a: Size, b: Size): boolean =>
  a === b || (isAtLeast(a, b) && isAtLeast(b, a));

// Assuming that `a` is not less, and not that it is more, lets a tie share the trace.
export const larger = (a: Size, b: Size): Size => (isAtLeast(a, b) ? a : b);
export const smaller = (a: Size, b: Size): Size => (isAtLeast(b, a) ? a : b);

/** A plain number, which ties the trace to it. */
export function fixed(size: Size): number {
  if (typeof size === 'number') return size;
  const example = current.exampleOf(size);
  isEqual(size, example);
  return example;
}
