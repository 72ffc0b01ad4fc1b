// Normalisation layers.
import { as, counting, filled, iota, regrouped, type Term } from '../../ops/composite.js';
import { channelsFirst, channelsLast, inStoredOrder } from '../values/orders.js';
import { NUMBER, NUMBERS, oneOf, required } from './attributes.js';
import { axisIn, onTensors, type Operator } from './operator.js';
import { KEEP, widened } from './reductions.js';

/** The result, the mean, and 1 over the deviation. Without `centres`, the mean is taken as 0. */
function normalized(
  x: Term,
  axes: number[],
  eps: number,
  centres: boolean,
  scale?: Term,
  bias?: Term,
): Term[] {
  const wide = widened(x);
  const mean = wide.mean(axes, KEEP);
  const centred = centres ? wide.sub(mean) : wide;
  const factor = centred.square().mean(axes, KEEP).add(eps).sqrt().reciprocal();
  const scaled = scale ? centred.mul(factor).mul(scale) : centred.mul(factor);
  return [as(bias ? scaled.add(bias) : scaled, x.dtype), mean, factor];
}

const LAYER = { axis: -1, epsilon: 1e-5, stash_type: 1 };
const axesFrom = (x: Term, axis: number): number[] => counting(x.rank).slice(axisIn(x.rank, axis));

const rmsNorm = onTensors(
  2,
  LAYER,
  ([x, scale], { axis, epsilon }) =>
    normalized(x, axesFrom(x, axis), epsilon, false, scale).toSpliced(1, 1),
  { outputs: 2 },
);

/** Its last output is the sum that it normalises. */
const skipping = (centres: boolean): Operator =>
  onTensors(
    3,
    { epsilon: 1e-12 },
    ([x, skip, scale, ...rest], { epsilon }) => {
      const [shift, bias] = centres ? rest : [undefined, rest[0]];
      const sum = (bias ? x.add(bias) : x).add(skip);
      return [...normalized(sum, [-1], epsilon, centres, scale, shift), sum];
    },
    { inputs: centres ? 5 : 4, outputs: 4 },
  );

/** A scale and a shift for each channel, which fuse onto the convolution before them. */
const perChannel = (x: Term, scale: Term, shift: Term): Term =>
  channelsFirst(as(channelsLast(x).mul(scale).add(shift), x.dtype));

const batchNormalization = onTensors(
  5,
  { epsilon: 1e-5, momentum: 0.9, spatial: oneOf(1), training_mode: 0, is_test: oneOf(1) },
  ([given, scale, bias, ...running], { epsilon, momentum, training_mode }) => {
    const x = given.rank === 1 ? given.unsqueeze(1) : given;
    const axes = counting(x.rank).toSpliced(1, 1);
    const [mean, variance] = training_mode
      ? [widened(x).mean(axes), widened(x).variance(axes)]
      : running.map(widened);
    const factor = scale.div(variance.add(epsilon).sqrt());
    const y = perChannel(x, factor, bias.sub(mean.mul(factor)));
    const updated = training_mode
      ? [mean, variance].map((now, at) => running[at].mul(momentum).add(now.mul(1 - momentum)))
      : [];
    return [given.rank === 1 ? y.squeeze(1) : y, ...updated];
  },
  { outputs: 3 },
);

function groupNormalization(
  x: Term,
  groups: number,
  epsilon: number,
  scale: Term,
  bias: Term,
): Term {
  const last = channelsLast(x);
  const grouped = regrouped(last, x.rank - 1, 1, groups, -1);
  const [y] = normalized(
    grouped,
    counting(x.rank + 1)
      .slice(1)
      .toSpliced(-2, 1),
    epsilon,
    true,
  );
  // Opset 18 has one of each for a group, and later ones for a channel.
  const [factor, shift] = [scale, bias].map((each) => each.reshape([groups, -1]));
  return channelsFirst(y.mul(factor).add(shift).reshape(last.shape));
}

export const NORMALIZATION: Record<string, Operator> = {
  BatchNormalization: batchNormalization,
  LayerNormalization: onTensors(
    2,
    LAYER,
    ([x, scale, bias], { axis, epsilon }) =>
      normalized(x, axesFrom(x, axis), epsilon, true, scale, bias),
    { outputs: 3 },
  ),
  RMSNormalization: rmsNorm,
  SimplifiedLayerNormalization: rmsNorm,
  InstanceNormalization: onTensors(3, { epsilon: 1e-5 }, ([x, scale, bias], { epsilon }) =>
    channelsFirst(
      normalized(channelsLast(x), counting(x.rank).slice(1, -1), epsilon, true, scale, bias)[0],
    ),
  ),
  GroupNormalization: onTensors(
    3,
    { epsilon: 1e-5, num_groups: required(NUMBER), stash_type: 1 },
    ([x, scale, bias], how) => groupNormalization(x, how.num_groups, how.epsilon, scale, bias),
  ),
  MeanVarianceNormalization: onTensors(1, { axes: NUMBERS }, ([x], { axes = [0, 2, 3] }) =>
    x.sub(x.mean(axes, KEEP)).div(x.std(axes, KEEP).add(1e-9)),
  ),
  LpNormalization: onTensors(1, { axis: -1, p: oneOf(2, 1) }, ([x], { axis, p }) => {
    const norm =
      p === 1 ? widened(x).abs().sum(axis, KEEP) : widened(x).square().sum(axis, KEEP).sqrt();
    return as(norm.equal(0).where(0, x.div(norm)), x.dtype);
  }),
  LRN: onTensors(
    1,
    { alpha: 1e-4, beta: 0.75, bias: 1, size: required(NUMBER) },
    ([x], { alpha, beta, bias, size }) =>
      inStoredOrder([x], ([stored], [, axis]) => {
        const widths = x.shape.map((_, at): [number, number] =>
          at === axis ? [(size - 1) >> 1, size >> 1] : [0, 0],
        );
        const sums = stored.square().pad(widths).slidingWindow(size, { axis }).sum(-1);
        return stored.mul(
          sums
            .mul(alpha / size)
            .add(bias)
            .pow(-beta),
        );
      }),
  ),
  'com.microsoft.SkipLayerNormalization': skipping(true),
  'com.microsoft.SkipSimplifiedLayerNormalization': skipping(false),
  'com.microsoft.EmbedLayerNormalization': onTensors(
    1,
    { epsilon: 1e-12, mask_index_type: 1 },
    ([ids, segments, words, places, kinds, scale, bias, mask, positions], { epsilon }) => {
      let sum = words.take(ids).add(places.take(positions ?? iota(ids.shape[1])));
      if (segments) sum = sum.add(kinds.take(segments));
      const lengths = mask ? mask.equal(1).sum(1) : filled([ids.shape[0]], 0, 'i32');
      return [normalized(sum, [-1], epsilon, true, scale, bias)[0], lengths, sum];
    },
    { inputs: 9, outputs: 3 },
  ),
};
