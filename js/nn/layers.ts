// Normalisation, activations, dropout and rotary positions.
import {
  as,
  check,
  checkRank,
  fail,
  iota,
  joined,
  plainSize,
  regrouped,
  settings,
  stacked,
  term,
  type Term,
} from '../ops/composite.js';
import { streamOf, type Rng } from '../ops/random.js';
import type { Value } from '../values/classes.js';
import type { Numbers, Operand } from '../values/value-base.js';
import { beside, layer, type Activations } from './floats.js';

/** Options of `layerNorm` and `rmsNorm`. */
export interface NormOptions {
  /** Multiplies the normalised values. */
  scale?: Operand;
  /** Is added last. */
  bias?: Operand;
  /** Is added to the mean square. The default is 1e-5. */
  eps?: number;
}

/** Options of `gelu`. */
export interface GeluOptions {
  /** Uses the formula with `tanh`, as GPT-2 does. The default is `false`. */
  approximate?: boolean;
}

/** Options of `rope`. */
export interface RopeOptions {
  /** The position of the first token. The default is 0. */
  offset?: Operand;
  /** Each token's position before the offset, broadcast to `[..., tokens]`. The default counts from 0. */
  positions?: Numbers;
  /** Pair `i` of `n` turns by `base ** (-i / n)` radians a position. The default is 10000. */
  base?: number;
  /** Pairs neighbours. The default pairs the two halves, as Llama does on Hugging Face. */
  interleaved?: boolean;
}

const KEEP = { keepDims: true };

function normalized(x: Term, options?: NormOptions): Term {
  const { scale, bias, eps } = settings(options, { scale: undefined, bias: undefined, eps: 1e-5 });
  check(eps >= 0, 'eps', 'a number from 0 up', eps);
  let y = x.mul(x.square().mean(-1, KEEP).add(eps).sqrt().reciprocal());
  if (scale !== undefined) y = y.mul(beside(x, scale));
  return bias === undefined ? y : y.add(beside(x, bias));
}

/** Gives each vector along the last axis a mean of 0 and a variance of 1. */
export function layerNorm<X extends Value, O extends NormOptions = never>(
  x: X,
  options?: O,
): Activations<X, O[keyof O]> {
  return layer('layerNorm', arguments, 2, (wide) =>
    normalized(wide.sub(wide.mean(-1, KEEP)), options),
  );
}

/** Divides each vector along the last axis by its root mean square. */
export function rmsNorm<X extends Value, O extends NormOptions = never>(
  x: X,
  options?: O,
): Activations<X, O[keyof O]> {
  return layer('rmsNorm', arguments, 2, (wide) => normalized(wide, options));
}

/** `x` times the normal distribution's probability below `x`. */
export function gelu<X extends Value>(x: X, options?: GeluOptions): Activations<X> {
  return layer('gelu', arguments, 2, (wide) => {
    if (!settings(options, { approximate: false }).approximate)
      return wide.mul(0.5).mul(wide.mul(Math.SQRT1_2).erf().add(1));
    // (1 + tanh(u)) / 2 is sigmoid(2u).
    const slope = Math.sqrt(8 / Math.PI);
    return wide.mul(
      wide
        .square()
        .mul(0.044715 * slope)
        .add(slope)
        .mul(wide)
        .sigmoid(),
    );
  });
}

/** `x` times its sigmoid. */
export function silu<X extends Value>(x: X): Activations<X>;
export function silu(): unknown {
  return layer('silu', arguments, 1, (wide) => wide.mul(wide.sigmoid()));
}

/** Zeroes each element with probability `rate`, and scales the others to keep the mean. */
export function dropout<X extends Value>(x: X, rate: number, random: Rng): Activations<X> {
  return layer('dropout', arguments, 3, (wide) => {
    check(typeof rate === 'number' && rate >= 0 && rate <= 1, 'the rate', 'from 0 to 1', rate);
    check(streamOf(random) !== undefined, 'the generator', 'an rng()', random);
    const isKept = random.uniform(wide.shape, { dtype: 'f32' }).greaterEqual(rate) as Value as Term;
    return isKept.where(wide.mul(rate === 1 ? 0 : 1 / (1 - rate)), 0);
  });
}

/** Turns each pair along the last axis of `x` by an angle of that cosine and sine. */
export function rotatePairs(x: Term, cos: Term, sin: Term, isInterleaved: boolean): Term {
  const half = plainSize(x, x.rank - 1) / 2;
  const a = x.slice('...', isInterleaved ? '0::2' : [0, half]);
  const b = x.slice('...', isInterleaved ? '1::2' : [half, null]);
  const turned = [a.mul(cos).sub(b.mul(sin)), b.mul(cos).add(a.mul(sin))];
  return isInterleaved
    ? regrouped(stacked(turned, -1), x.rank - 1, 2, 2 * half)
    : joined(turned, -1);
}

/** Rotary position embedding of `[..., tokens, width]`. */
export function rope<X extends Value, O extends RopeOptions = never>(
  x: X,
  options?: O,
): Activations<X, O[keyof O]> {
  return layer('rope', arguments, 2, (wide) => {
    const defaults = { offset: undefined, positions: undefined, base: 10000, interleaved: false };
    const { offset = 0, positions, base, interleaved } = settings(options as RopeOptions, defaults);
    const half = plainSize(checkRank(wide, 'the input', 2, Infinity), wide.rank - 1) / 2;
    if (half % 1 !== 0) fail(`the width must be even, got ${2 * half}`);
    check(base > 0, 'base', 'above 0', base);
    // In f64, since a late position times a frequency has few bits left for the angle.
    const places = as(term(positions ?? iota(wide.shape[wide.rank - 2], 'f64')), 'f64').add(offset);
    const rates = term(base).pow(iota(half, 'f64').div(-Math.max(half, 1)));
    const angles = (places as Term).unsqueeze(-1).mul(rates);
    angles.broadcast(wide.shape.with(-1, half));
    return rotatePairs(
      wide,
      as(angles.cos(), wide.dtype),
      as(angles.sin(), wide.dtype),
      interleaved,
    );
  });
}
