// Resizing.
import { as, counting, fail, iota, regrouped, type Term } from '../../ops/composite.js';
import { isFloat, numbersIn, tensorOf, type Given } from '../values/data.js';
import { inStoredOrder } from '../values/orders.js';
import { fixed } from '../values/sizes.js';
import { NUMBERS, oneOf, type Attributes } from './attributes.js';
import { axisIn, operator, type Operator } from './operator.js';
import { widened } from './reductions.js';

const RESIZE = {
  antialias: 0,
  axes: NUMBERS,
  coordinate_transformation_mode: oneOf(
    'half_pixel',
    'half_pixel_symmetric',
    'pytorch_half_pixel',
    'align_corners',
    'asymmetric',
    'tf_half_pixel_for_nn',
    'tf_crop_and_resize',
  ),
  cubic_coeff_a: -0.75,
  exclude_outside: 0,
  extrapolation_value: 0,
  keep_aspect_ratio_policy: oneOf('stretch', 'not_larger', 'not_smaller'),
  mode: oneOf('nearest', 'linear', 'cubic', 'bilinear'),
  nearest_mode: oneOf('round_prefer_floor', 'round_prefer_ceil', 'floor', 'ceil'),
  scales: NUMBERS,
};
type Resizing = Attributes<typeof RESIZE>;

interface Axis {
  from: number;
  to: number;
  scale: number;
  crop: number[];
}

/** Where in the input each output lies. */
function sourcesOf({ from, to, scale, crop: [start = 0, end = 1] }: Axis, how: Resizing): Term {
  const at = iota(to, 'f64');
  const centred = at.add(0.5).div(scale);
  const last = from * scale - 1;
  switch (how.coordinate_transformation_mode) {
    case 'asymmetric':
      return at.div(scale);
    case 'align_corners':
      return to > 1 ? at.mul(from - 1).div(last) : at;
    case 'tf_half_pixel_for_nn':
      return centred;
    case 'tf_crop_and_resize':
      return to > 1
        ? at
            .mul((end - start) * (from - 1))
            .div(last)
            .add(start * (from - 1))
        : at.add(((start + end) * (from - 1)) / 2);
    case 'half_pixel_symmetric':
      return centred.add((from - to / scale - 1) / 2);
    default:
      return to > 1 || how.coordinate_transformation_mode === 'half_pixel' ? centred.sub(0.5) : at;
  }
}

/** Keys' cubic, at a distance. */
function cubic(distance: Term, a: number): Term {
  const near = distance
    .mul(a + 2)
    .sub(a + 3)
    .mul(distance.square())
    .add(1);
  const far = distance.sub(5).mul(distance).add(8).mul(distance).sub(4).mul(a);
  return distance.lessEqual(1).where(near, distance.less(2).where(far, 0));
}

/** The points around each of `places`, on a new last axis, and their weights. A `scale` below 1 widens the filter. */
export function neighbours(places: Term, cubicCoefficient?: number, scale = 1): [Term, Term] {
  const reach = Math.ceil((cubicCoefficient === undefined ? 1 : 2) / scale);
  const points = places
    .floor()
    .unsqueeze(-1)
    .add(as(iota(2 * reach).sub(reach - 1), places.dtype));
  const distance = points.sub(places.unsqueeze(-1)).abs().mul(scale);
  return [
    points,
    cubicCoefficient === undefined
      ? distance.neg().add(1).relu()
      : cubic(distance, cubicCoefficient),
  ];
}

const NEAREST = {
  round_prefer_floor: (x: Term) => x.sub(0.5).ceil(),
  round_prefer_ceil: (x: Term) => x.add(0.5).floor(),
  floor: (x: Term) => x.floor(),
  ceil: (x: Term) => x.ceil(),
};

function resizeAxis(x: Term, axis: number, own: Axis, how: Resizing): Term {
  const sources = sourcesOf(own, how);
  const isInside = (points: Term): Term =>
    points.greaterEqual(0).and(points.lessEqual(own.from - 1));
  const sample = (points: Term): Term => x.take(points.clamp(0, own.from - 1).cast('i32'), axis);
  const aligned = (table: Term): Term =>
    regrouped(table, table.rank, 0, ...x.shape.slice(axis + 1).fill(1));
  let y: Term;
  if (how.mode === 'nearest') {
    // Rounded as runtimes that work in f32 do, so that a tie stays one.
    y = sample(NEAREST[how.nearest_mode](as(sources, 'f32')));
  } else {
    const [points, shares] = neighbours(
      sources,
      how.mode === 'cubic' ? how.cubic_coeff_a : undefined,
      how.antialias ? Math.min(own.scale, 1) : 1,
    );
    const kept = how.exclude_outside ? isInside(points).where(shares, 0) : shares;
    y = sample(points)
      .mul(aligned(as(kept.div(kept.sum(-1, { keepDims: true })), x.dtype)))
      .sum(axis + 1);
  }
  return how.coordinate_transformation_mode === 'tf_crop_and_resize'
    ? aligned(isInside(sources)).where(y, how.extrapolation_value)
    : y;
}

function resize([given, ...lists]: Given[], declared: Resizing, opset: number): Term {
  const x = tensorOf(given);
  const isOld = opset < 11;
  const [crop, scales, sizes] = (isOld ? [undefined, lists[0] ?? declared.scales] : lists)
    .concat([undefined, undefined, undefined])
    .map((list) => numbersIn(list ?? []));
  const axes = declared.axes?.map((axis) => axisIn(x.rank, axis)) ?? counting(x.rank);
  if ((sizes.length || scales.length) !== axes.length)
    fail(`it needs ${axes.length} scales or sizes`);
  const hasSizes = sizes.length > 0;
  const changed = [...axes.keys()].filter((at) => hasSizes || crop.length > 0 || scales[at] !== 1);
  const ratios = changed.map((at) =>
    hasSizes ? sizes[at] / fixed(x.shape[axes[at]]) : scales[at],
  );
  const policy = hasSizes ? declared.keep_aspect_ratio_policy : 'stretch';
  if (policy !== 'stretch') ratios.fill(Math[policy === 'not_larger' ? 'min' : 'max'](...ratios));
  return inStoredOrder([x], ([stored], places) => {
    let y = declared.mode === 'nearest' ? stored : isFloat(x) ? widened(stored) : as(stored, 'f32');
    changed.forEach((at, place) => {
      const [from, scale] = [fixed(x.shape[axes[at]]), ratios[place]];
      const to = hasSizes ? Math.round(from * scale) : Math.floor(Math.fround(from * scale));
      const own = { from, to, scale, crop: [crop[at], crop[at + axes.length]] };
      const old = {
        coordinate_transformation_mode: 'asymmetric',
        nearest_mode: scale < 1 ? 'ceil' : 'floor',
      } as const;
      const isCropped = declared.coordinate_transformation_mode === 'tf_crop_and_resize';
      if (scale !== 1 || isCropped)
        y = resizeAxis(y, places[axes[at]], own, isOld ? { ...declared, ...old } : declared);
    });
    return as(isFloat(x) ? y : y.round(), x.dtype);
  });
}

export const RESAMPLING: Record<string, Operator> = {
  Resize: operator(RESIZE, (inputs, how, { opset }) => resize(inputs, how, opset)),
  Upsample: operator(RESIZE, (inputs, how) => resize(inputs, how, 10)),
};
