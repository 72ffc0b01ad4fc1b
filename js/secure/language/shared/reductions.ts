// The operations on shares that work along axes: their arguments, and the layout around them.
import { checkOptions, invalid, isPlainObject } from '../../../base/arguments.js';
import { slot } from '../../../ops/creation.js';
import { dtypeOfArray } from '../../../base/dtype.js';
import { NodeReference } from '../../../engine/references.js';
import { OpError } from '../../../base/errors.js';
import type { Value } from '../../../values/classes.js';
import { Held, refuse } from '../held.js';
import { callOrdinary, refuseCountingBits } from '../plain-operations.js';
import { clamped, hull, sizeIn, upTo } from '../ranges.js';
import { average, cast, total, truncate, type Summation } from './arithmetic.js';
import { asBits, type Builder, type Secret } from './builder.js';
import { deviation, fineVariance, logSoftmax, softmax } from './functions.js';
import { extreme, quantiles, sort } from './ordering.js';
import { reshaped, shapeOf } from './protocols.js';

export type Operation = (builder: Builder, items: readonly unknown[]) => Secret;

/** A subject, and the axes that an operation works along. */
class Along {
  readonly x: Secret;
  readonly count: number;
  readonly #axes: number[];
  readonly #order: number[];
  readonly #resultShape: number[];

  constructor(
    private readonly it: Builder,
    [subject, ...rest]: readonly unknown[],
    axis: unknown,
  ) {
    this.x = it.lift(subject);
    const shape = shapeOf(this.x.parts);
    // The ordinary operation checks the arguments, and gives the shape.
    const ordinary = callOrdinary(it.operation, [slot(shape, 'f64'), ...rest]) as Value;
    // It may know options that shares do not.
    checkOptions(it.operation, rest.find(isPlainObject), ['keepDims', 'ddof', 'descending']);
    this.#resultShape = ordinary.shape as number[];
    const given = [axis ?? [...shape.keys()]].flat().map((one) => Number(one) + shape.length);
    this.#axes = [...shape.keys()].filter((one) => given.some((at) => at % shape.length === one));
    this.#order = [...new Set([...this.#axes, ...shape.keys()])];
    this.count = this.#axes.reduce((size, one) => size * shape[one], 1);
  }

  get isResultEmpty(): boolean {
    return this.#resultShape.includes(0);
  }

  get summation(): Summation {
    return {
      build: (x) => x.map((part) => part.sum(this.#axes, { keepDims: true })),
      count: BigInt(this.count),
    };
  }

  /** As a matrix, whose first axis is the chosen ones. */
  get columns(): Secret {
    const { parts, range } = this.x;
    const shape = shapeOf(parts);
    const width = this.#order.slice(this.#axes.length).reduce((size, one) => size * shape[one], 1);
    const moved = parts.map((part) => part.transpose(this.#order));
    return { parts: reshaped(moved, [this.count, width]), range };
  }

  /** Undoes `columns`. */
  restored({ parts, range }: Secret): Secret {
    const order = this.#order;
    const moved = reshaped(
      parts,
      order.map((one) => this.#resultShape[one]),
    );
    return {
      parts: moved.map((part) => part.transpose(order.map((_, one) => order.indexOf(one)))),
      range,
    };
  }

  reduced({ parts, range }: Secret): Secret {
    return { parts: reshaped(parts, this.#resultShape), range };
  }

  /** For an operation that has no value over no elements. */
  reducedBy(build: () => Secret): Secret {
    if (this.isResultEmpty) return this.it.literal(0n, this.#resultShape);
    if (this.count > 0) return this.reduced(build());
    throw new OpError(
      'EmptyReduction',
      `${this.it.operation}: no elements along axes of shape [${shapeOf(this.x.parts).join(', ')}]`,
    );
  }
}

const extremes =
  (which: 'max' | 'min', wanted: 'values' | 'indices'): Operation =>
  (it, items) => {
    it.needsNumbers();
    if (wanted === 'indices') it.resultType = 'ring64';
    const along = new Along(it, items, items[1]);
    return along.reduced(extreme(it, along.columns, which)[wanted]);
  };

const spread =
  (finish: (it: Builder, variance: Secret) => Secret): Operation =>
  (it, items) => {
    it.needsFixed();
    const along = new Along(it, items, items[1]);
    const ddof = Number((items[2] as { ddof?: number } | undefined)?.ddof ?? 0);
    return along.reducedBy(() => {
      if (!(ddof < along.count))
        throw invalid(it.operation, 'ddof', `less than the count, ${along.count}`, ddof);
      return finish(it, fineVariance(it, along.x, along.summation, ddof));
    });
  };

const normalizing =
  (build: (it: Builder, columns: Secret) => Secret): Operation =>
  (it, items) => {
    it.needsFixed();
    const along = new Along(it, items, items[1] ?? -1);
    return along.isResultEmpty ? along.x : along.restored(build(it, along.columns));
  };

const logical =
  (operation: 'any' | 'all'): Operation =>
  (it, items) => {
    it.resultType = 'bit';
    const along = new Along(it, items, items[1]);
    const { parts } = cast(it, along.columns, 'bit');
    return along.reduced(
      asBits(operation === 'all' ? it.all(parts) : it.not(it.all(it.not(parts)))),
    );
  };

function quantilesAt(it: Builder, items: readonly unknown[], axis: unknown, q: unknown): Secret {
  it.needsFixed();
  const fractions = dtypeOfArray(q) ? Array.from(q as Float64Array) : [q].flat(Infinity);
  if (fractions.some((each) => each instanceof Held || each instanceof NodeReference))
    refuse(it.operation, 'q must be public, as a number or an array');
  const along = new Along(it, items, axis);
  return along.reducedBy(() => quantiles(it, along.columns, fractions as number[]));
}

/** There is no `cumsum` of u128. Its two lowest words of 32 bits have room for their carries in u64. */
function runningSum(x: Value, axis: number): Value {
  if (x.dtype !== 'u128') return x.cumsum(axis);
  const words = [x.cast('u32'), x.shiftRight(32).cast('u32'), x.shiftRight(64)];
  return words
    .map(
      (word, at) =>
        word
          .cast('u64')
          .cumsum(axis)
          .cast('u128')
          .shiftLeft(32 * at) as Value,
    )
    .reduce((a, b) => a.add(b));
}

export const REDUCTIONS: Record<string, Operation> = {
  sum: (it, items) => {
    if (it.type === 'bit') refuseCountingBits('sum');
    const along = new Along(it, items, items[1]);
    return along.reduced(total(it, along.x, along.summation));
  },
  cumsum: (it, items) => {
    if (it.type === 'bit') refuseCountingBits('cumsum');
    const { x, count } = new Along(it, items, items[1] ?? -1);
    const { parts, range } = total(it, x, {
      build: (shares) => shares.map((part) => runningSum(part, items[1] as number)),
      count: BigInt(count),
    });
    return { parts, range: hull(range, clamped(x.range, upTo(sizeIn(range)))) };
  },
  mean: (it, items) => {
    it.needsFixed();
    const along = new Along(it, items, items[1]);
    return along.reducedBy(() => average(it, along.x, along.summation, along.count));
  },
  variance: spread((it, variance) => truncate(it, variance, it.fraction)),
  std: spread(deviation),

  max: extremes('max', 'values'),
  min: extremes('min', 'values'),
  argmax: extremes('max', 'indices'),
  argmin: extremes('min', 'indices'),
  any: logical('any'),
  all: logical('all'),
  softmax: normalizing(softmax),
  logSoftmax: normalizing(logSoftmax),

  sort: (it, items) => {
    it.needsNumbers();
    const along = new Along(it, items, items[1] ?? -1);
    if (along.isResultEmpty) return along.x;
    const { parts, range } = sort(it, along.columns);
    const descends = (items[2] as { descending?: boolean } | undefined)?.descending;
    return along.restored({ parts: descends ? parts.map((part) => part.flip(0)) : parts, range });
  },
  median: (it, items) => quantilesAt(it, items, items[1], 0.5),
  quantile: (it, items) => quantilesAt(it, items, items[2], items[1]),
};
