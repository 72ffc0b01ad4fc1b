// Seeded random numbers.
import { checkOptions, invalid } from '../base/arguments.js';
import type { Size } from '../values/dim.js';
import type { DType } from '../base/dtype.js';
import { build } from '../engine/calls.js';
import { OpError } from '../base/errors.js';
import type { ComplexDType, FloatDType, HasSlot } from '../values/result-types.js';
import { guardMethods, refuseSurplus } from '../base/surplus.js';
import type { Lazy, Shape } from '../values/value-base.js';
import { PROMISES, type Value } from '../values/classes.js';

/** The options of `Rng.uniform`. */
export interface UniformOptions<D extends DType> {
  /** The least value. The default is 0. */
  low?: number;
  /** Every value is below this. The default is 1. */
  high?: number;
  /** The default is `f64`. */
  dtype?: D;
}

/** The options of `Rng.normal`. */
export interface NormalOptions<D extends DType> {
  /** The default is 0. */
  mean?: number;
  /** The standard deviation. The default is 1. */
  std?: number;
  /** The default is `f64`. */
  dtype?: D;
}

/** The options of `Rng.integers`. */
export interface IntegersOptions<D extends DType> {
  /** The least value. The default is 0. */
  low?: number | bigint;
  /** One more than the largest value. */
  high: number | bigint;
  /** The default is `i64`. */
  dtype?: D;
}

/**
 * A generator of random tensors. Each call advances it, and makes a promise that gives the same
 * numbers whenever it runs. It is not for keys or other secrets.
 */
export interface Rng {
  /** Floats that are spread evenly from `low` up to, but never at, `high`. */
  uniform<T extends Shape | Size, D extends FloatDType = 'f64'>(
    shape: T,
    options?: UniformOptions<D>,
  ): Lazy<NoInfer<D>, HasSlot<T>>;

  /** Floats from a normal distribution. */
  normal<T extends Shape | Size, D extends FloatDType = 'f64'>(
    shape: T,
    options?: NormalOptions<D>,
  ): Lazy<NoInfer<D>, HasSlot<T>>;

  /** Integers from `low` up to but not including `high`, each exactly as likely as the others. */
  integers<
    T extends Shape | Size,
    D extends Exclude<DType, FloatDType | ComplexDType | 'u128'> = 'i64',
  >(
    shape: T,
    options: IntegersOptions<D>,
  ): Lazy<NoInfer<D>, HasSlot<T>>;

  /** The integers from 0 up to `count`, shuffled. */
  permutation<T extends Size>(count: T): Lazy<'i32', HasSlot<T>>;
}

// The numbers of the loops' steps and of `vmap`'s examples that are being traced, the outermost first.
const stepNumbers: Value[] = [];

/** Traces a step or an example, in which each draw then depends on `index`. */
export function whileInStep<T>(index: Value, trace: () => T): T {
  stepNumbers.push(index);
  try {
    return trace();
  } finally {
    stepNumbers.pop();
  }
}

let tracingDepth = 0;

/** Traces a compiled function, in which only the generators among its arguments may draw. */
export function whileTracing<T>(trace: () => T): T {
  tracingDepth++;
  try {
    return trace();
  } finally {
    tracingDepth--;
  }
}

// Odd, so that each step adds a different number to the call's, and far from any that calls reach.
const STEP_SPREAD = 0x9e3779b97f4a7c15n;

// A generator's state is its seed, with the number of its next call above that.
const ONE_CALL = 2n ** 64n;

/** A generator's next state is `start + offset`. Only one inside a trace has a `start`, a slot. */
export class Stream {
  constructor(
    public offset: bigint,
    readonly start?: Value,
  ) {}

  /** Whether a draw now would differ between the runs or steps of one graph. */
  get isTraced(): boolean {
    return this.start !== undefined || tracingDepth > 0 || stepNumbers.length > 0;
  }

  draw(operation: string, items: unknown[]): never {
    if (tracingDepth > 0 && !this.start) {
      throw new OpError(
        'InvalidArgument',
        `${operation}: a compiled function would repeat the same random numbers at every call; pass the generator to it as an argument`,
      );
    }
    let salt: Value | undefined;
    for (const index of stepNumbers) {
      const step = index.cast('u128').add(1n);
      salt = (salt?.add(step) ?? step).mul(STEP_SPREAD);
    }
    const call = this.start?.add(this.offset) ?? this.offset;
    const drawn = build(PROMISES, operation, [salt?.mul(ONE_CALL).add(call) ?? call, ...items]);
    this.offset += ONE_CALL;
    return drawn as never;
  }
}

const streams = new WeakMap<object, Stream>();

/** Undefined for anything but an `Rng`. */
export const streamOf = (item: unknown): Stream | undefined => streams.get(item as object);

/** A generator whose numbers follow from `seed`, an integer from 0 to 2^64 - 1. */
export function rng(seed: number | bigint): Rng {
  refuseSurplus('rng', arguments, 1);
  if (!(typeof seed === 'bigint' || Number.isInteger(seed)) || seed < 0 || seed >= ONE_CALL)
    throw invalid('rng', 'the seed', 'an integer from 0 to 2^64 - 1', seed);
  return generatorOf(new Stream(BigInt(seed)));
}

export function generatorOf(stream: Stream): Rng {
  const draw = (operation: string, ...items: unknown[]): never => stream.draw(operation, items);
  const methods = guardMethods<Rng>({
    uniform(shape, options) {
      const known = ['low', 'high', 'dtype'] as const;
      const { low = 0, high = 1, dtype } = checkOptions('uniform', options, known);
      return draw('uniform', shape, low, high, dtype);
    },
    normal(shape, options) {
      const known = ['mean', 'std', 'dtype'] as const;
      const { mean = 0, std = 1, dtype } = checkOptions('normal', options, known);
      return draw('normal', shape, mean, std, dtype);
    },
    integers(shape, options) {
      const { low = 0, high, dtype } = checkOptions('integers', options, ['low', 'high', 'dtype']);
      return draw('integers', shape, low, high, dtype);
    },
    permutation: (count) => draw('permutation', count),
  });
  // Not a plain object, so that it is a leaf of any tree.
  const generator = Object.assign(Object.create({}) as object, methods);
  streams.set(generator, stream);
  return generator;
}
