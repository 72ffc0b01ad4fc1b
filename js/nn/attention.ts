// Scaled dot-product attention.
import { refuseSurplus } from '../base/surplus.js';
import {
  as,
  check,
  checkRank,
  checkSame,
  composite,
  fail,
  filled,
  floatOf,
  isInexact,
  plainSize,
  regrouped,
  settings,
  shapeText,
  term,
  withRank,
  type Term,
} from '../ops/composite.js';
import { broadcastShapes } from '../ops/grids.js';
import { resultType } from '../ops/promotion.js';
import type { Value } from '../values/classes.js';
import type { Size } from '../values/dim.js';
import type { Numbers, Operand } from '../values/value-base.js';
import { tensorArgument, type Activations } from './floats.js';

/** Options of `attention`. */
export interface AttentionOptions {
  /** The last query sees every key that counts, and each query before it one fewer. */
  causal?: boolean;
  /**
   * It broadcasts to `[..., heads, queries, keys]`. False or 0 hides a key. Floats are added to the
   * scores instead, unless they are ones among zeros.
   */
  mask?: Numbers;
  /** Multiplies the scores. The default is 1 over the root of the width. */
  scale?: number;
  /** How many of the keys count: one number, or one for each example. The default is all. */
  length?: Operand;
}

/** `attention` with its options resolved. `bias` is added to the scores. */
export interface Attending {
  scale: number;
  isCausal?: boolean;
  /** Its axes are the leading ones of the queries. */
  lengths?: Term;
  bias?: Term;
}

/** 0 where a key is seen, and -Infinity where it is hidden. */
export const hiding = (isSeen: Term): Term =>
  isSeen.cast('bool').where(filled([], 0, 'f32'), -Infinity);

/** The leading axes of `q`, `k` and `v` broadcast, but `k` and `v` may also have fewer heads. */
export function attend(q: Term, k: Term, v: Term, how: Attending): Term {
  const dtype = floatOf(filled([], 0, resultType(q, k, v)));
  const lanes = dtype === 'f64' ? dtype : 'f32';
  const rank = Math.max(q.rank, k.rank, v.rank, 3);
  const axis = rank - 3;
  let operands = [q, k, v].map((x) =>
    withRank(isInexact(x) && lanes === 'f32' ? x : as(x, lanes), rank),
  );
  const [heads, shared] = operands.map((x) => x.shape[axis]);
  const sharers =
    heads === shared || heads === 1 || shared === 1
      ? 1
      : plainSize(operands[0], axis) / plainSize(operands[1], axis);
  if (!Number.isInteger(sharers))
    fail(
      `the heads of ${shapeText(q)} must be a multiple of those of ${shapeText(k)}`,
      'CannotBroadcast',
    );
  const leading = (x: Term, at: number): Size[] =>
    x.shape.slice(0, -2).with(-1, at > 0 && sharers > 1 ? heads : x.shape[axis]);
  const outer = broadcastShapes(...operands.map(leading)) as Size[];
  const [queries, keys] = [q.shape[q.rank - 2], k.shape[k.rank - 2]];
  const shape = [...outer, queries, v.shape[v.rank - 1]];
  if (how.bias) {
    how.bias.broadcast([...outer, queries, keys]);
    operands.push(withRank(as(how.bias, lanes), rank));
  }
  const given = how.lengths ?? filled([], keys, 'i32');
  let lengths: Term = regrouped(given, given.rank, 0, ...outer.slice(given.rank).fill(1)).broadcast(
    outer,
  );
  let batch = outer;
  if (sharers > 1) {
    // Heads that share keys get an axis of their own, along which the keys broadcast.
    const split = (x: Term): Term =>
      regrouped(x, axis, 1, ...(x.shape[axis] === heads ? [shared, sharers] : [x.shape[axis], 1]));
    [operands, lengths, batch] = [
      operands.map(split),
      split(lengths),
      outer.toSpliced(-1, 1, shared, sharers),
    ];
  }
  const inputs = operands.map((x, at) =>
    at < 3 ? x.broadcast([...batch, ...x.shape.slice(-2)]) : x,
  );
  const result: Term =
    keys === 0 || shape.includes(0)
      ? filled(shape, 0, dtype)
      : q.derive('attention', [
          inputs.toSpliced(3, 0, lengths),
          how.scale,
          Number(how.isCausal ?? false),
        ]);
  return as(result.reshape(shape.slice(Math.max(q.rank, k.rank, v.rank) < 3 ? 1 : 0)), dtype);
}

function biasOf(mask: Term): Term {
  if (!isInexact(mask)) return hiding(mask);
  // Plain numbers are floats, so that is what `tensor([1, 1, 0])` gives.
  const isOne = mask.equal(1);
  const isBinary = isOne.or(mask.equal(0)).all().and(isOne.any());
  return isBinary.where(hiding(mask), mask);
}

/**
 * `softmax(scale * q kᵀ) v` on `[..., heads, tokens, width]`, in memory that is linear in the length.
 * `k` and `v` may have fewer heads. A query that sees no key gives zeros.
 */
export function attention<
  Q extends Value,
  K extends Value,
  V extends Value,
  O extends AttentionOptions = never,
>(q: Q, k: K, v: V, options?: O): Activations<Q | K | V, O[keyof O]> {
  refuseSurplus('attention', arguments, 4);
  return composite('attention', () => {
    const defaults = { causal: false, mask: undefined, scale: undefined, length: undefined };
    const { causal, mask, scale, length } = settings(options as AttentionOptions, defaults);
    const [queries, keys, values] = Object.entries({ q, k, v }).map(([name, x]) =>
      checkRank(tensorArgument(name, x), name, 2, Infinity),
    );
    checkSame(queries.shape.at(-1) === keys.shape.at(-1), queries, keys);
    checkSame(keys.shape.at(-2) === values.shape.at(-2), keys, values);
    check(scale === undefined || Number.isFinite(scale), 'scale', 'a finite number', scale);
    check(typeof length !== 'number' || Number.isInteger(length), 'length', 'an integer', length);
    return attend(queries, keys, values, {
      scale: scale ?? Math.max(plainSize(queries, queries.rank - 1), 1) ** -0.5,
      isCausal: causal,
      lengths: length === undefined ? undefined : term(length).cast('f64').cast('i32'),
      bias: mask === undefined ? undefined : biasOf(term(mask)),
    });
  });
}
