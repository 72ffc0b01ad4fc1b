// Attention and rotary positions, as ONNX and as Microsoft define them.
import { attend, hiding } from '../../nn/attention.js';
import { rotatePairs } from '../../nn/layers.js';
import {
  as,
  fail,
  filled,
  flat,
  iota,
  joined,
  minus,
  regrouped,
  stacked,
  times,
  type Term,
} from '../../ops/composite.js';
import type { Size } from '../../values/dim.js';
import { isFloat, sizesIn, tensorOf } from '../values/data.js';
import { lastTwoSwapped } from '../values/orders.js';
import { fixed, isAtLeast, isEqual } from '../values/sizes.js';
import { NUMBER, NUMBERS, oneOf, required, type Attributes } from './attributes.js';
import { written } from './indexing.js';
import { onTensors, operator, type Operator } from './operator.js';
import { matrixOperand, packsMatrix } from './products.js';
import { widened } from './reductions.js';

/** `[batch, tokens, heads * width]` as `[batch, heads, tokens, width]`. */
const byHead = (x: Term, heads = 0): Term =>
  x.rank === 4 ? x : regrouped(x, 2, 1, heads, fixed(x.shape[2]) / heads).swapAxes(1, 2);
const byToken = (x: Term): Term => regrouped(x.swapAxes(1, 2), 2, 2, times(x.shape[1], x.shape[3]));

const after = (past: Term | undefined, x: Term): Term => (past ? joined([past, x], 2) : x);
const sum = (...biases: (Term | undefined)[]): Term | undefined =>
  biases.reduce((a, b) => (a && b ? a.add(b) : (a ?? b)));
const scaleFor = (q: Term, given?: number): number => given || fixed(q.shape[3]) ** -0.5;
const perExample = (x: Term): Term => as(x, 'i32').reshape([-1, 1, 1, 1]);

/** How far back each key lies from each query, the first of which is at `start`. */
const distances = (q: Term, k: Term, start: Size | Term): Term =>
  iota(q.shape[2]).unsqueeze(1).add(start).sub(iota(k.shape[2]));

/** The result with its scores stored: raw, capped, biased, and as weights. */
function writtenOut(q: Term, k: Term, v: Term, scale: number, cap: number, bias?: Term): Term[] {
  const [keys, values] = [k, v].map((x) =>
    widened(x).repeat(fixed(q.shape[1]) / fixed(x.shape[1]), 1),
  );
  const raw = widened(q).matmul(lastTwoSwapped(keys)).mul(scale);
  const capped = cap > 0 ? raw.div(cap).tanh().mul(cap) : raw;
  const biased = sum(capped, bias) as Term;
  const weights = biased.max(-1, { keepDims: true }).equal(-Infinity).where(0, biased.softmax());
  return [weights.matmul(values), raw, capped, biased, weights].map((x) => as(x, q.dtype));
}

const attention = onTensors(
  3,
  {
    is_causal: 0,
    kv_num_heads: NUMBER,
    q_num_heads: NUMBER,
    qk_matmul_output_mode: oneOf(0, 1, 2, 3),
    scale: NUMBER,
    softcap: 0,
    softmax_precision: NUMBER,
  },
  ([queries, keys, values, mask, pastKeys, pastValues, lengths], how, { wants }) => {
    const q = byHead(queries, how.q_num_heads);
    const [k, v] = [
      after(pastKeys, byHead(keys, how.kv_num_heads)),
      after(pastValues, byHead(values, how.kv_num_heads)),
    ];
    let bias =
      mask && (isFloat(mask) ? mask : mask.dtype === 'bool' ? hiding(mask) : as(mask, q.dtype));
    const missing = bias ? minus(k.shape[2], bias.shape[bias.rank - 1]) : 0;
    if (missing !== 0)
      bias = bias.pad(
        bias.shape.map((_, axis) => [0, axis === mask.rank - 1 ? missing : 0] as const),
        { value: -Infinity },
      );
    const isWritten = wants[3] || how.softcap > 0;
    const isAligned =
      !isWritten &&
      (lengths !== undefined || isEqual(q.shape[2], byHead(keys, how.kv_num_heads).shape[2]));
    if (how.is_causal && !isAligned) {
      const start = lengths ? perExample(lengths).sub(q.shape[2]) : (pastKeys?.shape[2] ?? 0);
      bias = sum(bias, hiding(distances(q, k, start).greaterEqual(0))) as Term;
    }
    const scale = scaleFor(q, how.scale);
    const [y, ...scores] = isWritten
      ? writtenOut(
          q,
          k,
          v,
          scale,
          how.softcap,
          sum(bias, lengths && hiding(iota(k.shape[2]).less(perExample(lengths)))),
        )
      : [
          attend(q, k, v, {
            scale,
            bias,
            isCausal: how.is_causal !== 0 && isAligned,
            lengths: lengths && as(lengths, 'i32'),
          }),
        ];
    return [queries.rank === 4 ? y : byToken(y), k, v, scores[how.qk_matmul_output_mode]];
  },
  { outputs: 4 },
);

/** Turns the first part of each head. The tables are `[batch, tokens, pairs]`. */
function rotated(x: Term, cos: Term, sin: Term, isInterleaved: number, width = 0): Term {
  const turned = width || 2 * fixed(cos.shape[2]);
  const [first, second] = [cos, sin].map((table) =>
    table.slice('...', [0, turned / 2]).unsqueeze(1),
  );
  const y = rotatePairs(x.slice('...', [0, turned]), first, second, isInterleaved !== 0);
  return turned === x.shape[3] ? y : joined([y, x.slice('...', [turned, null])], -1);
}

const ROTARY = { interleaved: 0, num_heads: 0, rotary_embedding_dim: 0 };

function rotary(x: Term, cos: Term, sin: Term, how: Attributes<typeof ROTARY>): Term {
  const heads = how.num_heads || fixed(x.shape[2]) / (2 * fixed(cos.shape[2]));
  const y = rotated(byHead(x, heads), cos, sin, how.interleaved, how.rotary_embedding_dim);
  return x.rank === 4 ? y : byToken(y);
}

const FUSED = {
  num_heads: required(NUMBER),
  scale: 0,
  mask_filter_value: -10000,
  unidirectional: 0,
};

/** Microsoft's mask is a count of keys for each example, perhaps with a first key after those, or a flag for each key. */
function paddingBias(mask: Term, k: Term, filler: number): Term {
  let isSeen =
    mask.rank === 2
      ? mask.unsqueeze([1, 2]).greater(0)
      : mask.unsqueeze(Math.min(1, mask.rank)).greater(0);
  if (mask.rank === 1) {
    if (!isAtLeast(times(k.shape[0], 2), mask.size))
      fail('a packed mask is not supported', 'UnsupportedOperator');
    const [ends, starts] = mask.reshape([-1, k.shape[0], 1, 1, 1]).unstack();
    isSeen = iota(k.shape[2])
      .less(ends)
      .and(iota(k.shape[2]).greaterEqual(starts ?? 0));
  }
  if (mask.rank > 3) fail('a mask of rank 4 is not supported', 'UnsupportedOperator');
  return hiding(isSeen).maximum(filler);
}

function fused(
  [q, k, v]: Term[],
  mask: Term | undefined,
  bias: Term | undefined,
  how: Attributes<typeof FUSED>,
): Term {
  const all = sum(mask && paddingBias(mask, k, how.mask_filter_value), bias);
  return byToken(
    attend(q, k, v, {
      scale: scaleFor(q, how.scale),
      isCausal: how.unidirectional !== 0,
      bias: all,
    }),
  );
}

/** Splits the last axis into parts of these widths. */
const thirds = (x: Term, [queries, keys]: readonly number[]): Term[] =>
  x.split([queries, queries + keys], -1);

const selfAttention = operator(
  {
    ...FUSED,
    qkv_hidden_sizes: NUMBERS,
    do_rotary: oneOf(0),
    past_present_share_buffer: oneOf(0),
    rotary_embedding_dim: 0,
  },
  ([input, weights, ...rest], how) => {
    const [bias, mask, past, added] = rest.map((datum) => datum && tensorOf(datum));
    const projected = sum(tensorOf(input).matmul(matrixOperand(weights)), bias) as Term;
    const widths = how.qkv_hidden_sizes ?? Array<number>(2).fill(fixed(projected.shape[2]) / 3);
    const [q, ...own] = thirds(projected, widths).map((x) => byHead(x, how.num_heads));
    const [k, v] = own.map((x, at) => after(past?.slice(at), x));
    return [
      fused([q, k, v], mask, added, how),
      k.shape[3] === v.shape[3] ? stacked([k, v], 0) : undefined,
    ];
  },
  { inputs: 6, outputs: 2, packs: packsMatrix(1) },
);

const multiHeadAttention = onTensors(
  3,
  FUSED,
  ([queries, keys, values, bias, mask, added, pastKeys, pastValues], how) => {
    const width = fixed(queries.shape[2]);
    const biases = bias ? thirds(bias, [width, width]) : [];
    // Keys and values that come by head have had their bias already.
    const [q, ...own] = [queries, keys, values].map((x, at) =>
      x.rank === 4 ? x : byHead(sum(x, biases[at]) as Term, how.num_heads),
    );
    const [k, v] = [after(pastKeys, own[0]), after(pastValues, own[1])];
    return [fused([q, k, v], mask, added, how), k, v];
  },
  { inputs: 8, outputs: 3 },
);

const GROUPED = {
  num_heads: required(NUMBER),
  kv_num_heads: required(NUMBER),
  scale: 0,
  softcap: 0,
  do_rotary: 0,
  rotary_interleaved: 0,
  local_window_size: -1,
  smooth_softmax: oneOf(0, -1),
  causal: oneOf(1),
  qk_output: oneOf(0),
};

const groupQueryAttention = operator(
  GROUPED,
  (inputs, how) => {
    const [queries, keys, values, pastKeys, pastValues, lastKeys, , cos, sin, positions, added] =
      inputs.map((datum, at) => (at === 6 ? undefined : datum && tensorOf(datum))) as Term[];
    const { num_heads: heads, kv_num_heads: shared } = how;
    const width = fixed(queries.shape[2]) / (keys ? heads : heads + 2 * shared);
    const parts = keys ? [queries, keys, values] : thirds(queries, [heads * width, shared * width]);
    const own = parts.map((x, at) => byHead(x, at === 0 ? heads : shared));
    const [batch, tokens] = queries.shape;
    const lengths = as(flat(lastKeys), 'i32').add(1);
    // A prompt with padding after it counts fewer keys than it has tokens.
    const starts = lengths.sub(tokens).maximum(0);
    const places = positions ?? starts.unsqueeze(1).add(iota(tokens));
    const [q, fresh] = own
      .slice(0, 2)
      .map((x) =>
        how.do_rotary ? rotated(x, cos.take(places), sin.take(places), how.rotary_interleaved) : x,
      );
    const total = sizesIn(inputs[6])[0];
    const [k, v] = [
      [pastKeys, fresh],
      [pastValues, own[2]],
    ].map(([past, x]) => {
      const held = past?.shape[2] ?? 0;
      const room = filled(
        [batch, shared, isAtLeast(total, held) ? minus(total, held) : 0, width],
        0,
        x.dtype,
      );
      return written(after(past, room), x, starts, 2);
    });
    const back = distances(q, k, perExample(starts));
    const isSeen =
      how.local_window_size < 0
        ? back.greaterEqual(0)
        : back.greaterEqual(0).and(back.less(how.local_window_size));
    const bias = sum(
      hiding(isSeen.and(iota(k.shape[2]).less(perExample(lengths)))),
      added?.slice('...', [0, k.shape[2]]),
    );
    const scale = scaleFor(q, how.scale);
    const y =
      how.softcap > 0
        ? writtenOut(q, k, v, scale, how.softcap, bias)[0]
        : attend(q, k, v, { scale, bias, lengths });
    return [byToken(y), k, v];
  },
  { inputs: 11, outputs: 3 },
);

export const ATTENTION: Record<string, Operator> = {
  Attention: attention,
  RotaryEmbedding: onTensors(3, ROTARY, ([x, cos, sin, positions], how) =>
    positions ? rotary(x, cos.take(positions), sin.take(positions), how) : rotary(x, cos, sin, how),
  ),
  'com.microsoft.RotaryEmbedding': onTensors(
    4,
    { ...ROTARY, scale: oneOf(1), is_packed_batching: oneOf(0) },
    ([x, given, cos, sin], how) => {
      const positions =
        given.rank === 2 ? given : given.reshape([1, 1]).add(iota(x.shape[x.rank - 2], 'i64'));
      return rotary(x, cos.take(positions), sin.take(positions), how);
    },
  ),
  'com.microsoft.Attention': selfAttention,
  'com.microsoft.MultiHeadAttention': multiHeadAttention,
  'com.microsoft.GroupQueryAttention': groupQueryAttention,
};
