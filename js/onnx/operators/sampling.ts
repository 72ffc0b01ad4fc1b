// Reading images between their pixels.
import {
  as,
  counting,
  filled,
  iota,
  regrouped,
  stacked,
  times,
  type Term,
} from '../../ops/composite.js';
import { numbersIn, tensorOf } from '../values/data.js';
import { channelsFirst, channelsLast } from '../values/orders.js';
import { fixed } from '../values/sizes.js';
import { oneOf, type Attributes } from './attributes.js';
import { onTensors, operator, type Operator } from './operator.js';
import { widened } from './reductions.js';
import { neighbours } from './resampling.js';

const GRID = {
  align_corners: 0,
  mode: oneOf('linear', 'nearest', 'cubic', 'bilinear', 'bicubic'),
  padding_mode: oneOf('zeros', 'border', 'reflection'),
};

/** For one axis: each tap's index and weight, on a new last axis. */
function gridTaps(
  coordinates: Term,
  size: number,
  { align_corners, mode, padding_mode }: Attributes<typeof GRID>,
): [Term, Term] {
  const [low, span] = align_corners ? [0, size - 1] : [-0.5, size];
  const bounded = (points: Term): Term => {
    const mirrored =
      padding_mode === 'reflection' && span > 0
        ? points
            .sub(low)
            .mod(2 * span)
            .sub(span)
            .abs()
            .neg()
            .add(span + low)
        : points;
    return mirrored.clamp(0, size - 1);
  };
  let places: Term = coordinates
    .add(1)
    .mul(span / 2)
    .add(low);
  if (padding_mode !== 'zeros' && !mode.endsWith('cubic')) places = bounded(places);
  const [points, weights] =
    mode === 'nearest'
      ? [places.round().unsqueeze(-1), filled([...places.shape, 1], 1, places.dtype)]
      : neighbours(places, mode.endsWith('cubic') ? -0.75 : undefined);
  const indices = bounded(points);
  return [
    indices.cast('i32'),
    padding_mode === 'zeros' ? indices.equal(points).where(weights, 0) : weights,
  ];
}

const gridSample = onTensors(2, GRID, ([x, grid], how) => {
  const count = x.rank - 2;
  const points = regrouped(widened(grid), 1, count, grid.shape.slice(1, -1).reduce(times));
  // Each axis's taps get an axis of their own. The grid lists the last axis first.
  const taps = counting(count).map((at) =>
    gridTaps(points.slice('...', count - 1 - at), fixed(x.shape[2 + at]), how).map((each) =>
      regrouped(each, 2, 1, ...counting(count).map((other) => (other === at ? each.shape[2] : 1))),
    ),
  );
  const examples = regrouped(iota(x.shape[0]), 1, 0, ...counting(count + 1).fill(1));
  const values = channelsLast(x).at(examples, ...taps.map(([indices]) => indices)) as Term;
  const weights = taps.map(([, own]) => own).reduce((a, b) => a.mul(b));
  const y = values.mul(weights.unsqueeze(-1)).sum(counting(count).map((at) => at + 2));
  return channelsFirst(as(y, x.dtype).reshape([...grid.shape.slice(0, -1), x.shape[1]]));
});

const REGIONS = {
  coordinate_transformation_mode: oneOf('', 'half_pixel', 'output_half_pixel'),
  mode: oneOf('avg', 'max'),
  output_height: 1,
  output_width: 1,
  sampling_ratio: 0,
  spatial_scale: 1,
};

const roiAlign = operator(REGIONS, ([images, boxes, owners], how, { opset }) => {
  const x = channelsLast(tensorOf(images));
  const corners = numbersIn(boxes).map((corner) => Math.fround(corner * how.spatial_scale));
  const isCentred =
    (how.coordinate_transformation_mode || (opset < 16 ? '' : 'half_pixel')) === 'half_pixel';
  const bins = [how.output_height, how.output_width];
  /** Indices and weights, `[bins, samples, 2]`. */
  const tapsOf = (start: number, stop: number, axis: number): Term[] => {
    const size = fixed(x.shape[1 + axis]);
    const step = Math.max(stop - start, isCentred ? -Infinity : 1) / bins[axis];
    const samples = how.sampling_ratio || Math.max(Math.ceil(step), 1);
    const places: Term = iota(bins[axis] * samples, 'f64')
      .add(0.5)
      .mul(step / samples)
      .add(start - (isCentred ? 0.5 : 0))
      .reshape([-1, samples]);
    const [points, weights] = neighbours(places.clamp(0, size - 1));
    const isNear: Term = places
      .greaterEqual(-1)
      .and(places.lessEqual(size))
      .and(how.sampling_ratio > 0 || step > 0);
    return [
      points.minimum(size - 1).cast('i32'),
      as(isNear.unsqueeze(-1).where(weights, 0), x.dtype),
    ];
  };
  const regions = numbersIn(owners).map((owner, at): Term => {
    const [[rows, down], [columns, across]] = [0, 1].map((axis) =>
      tapsOf(corners[4 * at + 1 - axis], corners[4 * at + 3 - axis], axis),
    );
    const weights: Term = down.unsqueeze([3, 4, 5]).mul(across).unsqueeze(-1);
    const terms: Term = (x.at(owner, rows.unsqueeze([3, 4, 5]), columns) as Term).mul(weights);
    return how.mode === 'max'
      ? terms.max([1, 2, 4, 5])
      : terms.sum([1, 2, 4, 5]).div(times(rows.shape[1], columns.shape[1]));
  });
  return channelsFirst(
    regions.length > 0 ? stacked(regions, 0) : filled([0, ...bins, x.shape[3]], 0, x.dtype),
  );
});

export const SAMPLING: Record<string, Operator> = { GridSample: gridSample, RoiAlign: roiAlign };
