// Operators whose results have a size that depends on the data.
import { counting, flat, type Term } from '../../ops/composite.js';
import { tensor } from '../../ops/creation.js';
import type { Value } from '../../values/classes.js';
import { numbersIn, readable, tensorOf, type Given } from '../values/data.js';
import { NUMBER } from './attributes.js';
import { axisIn, operator, type Operator } from './operator.js';

const indices = (list: number[] | number[][], shape: number[] = [list.length]): Term =>
  tensor(list, { dtype: 'i64', shape }) as Value as Term;

function unique(datum: Given, axis: number | undefined, isSorted: boolean): Term[] {
  const whole = readable(datum) as Value as Term;
  const [x, along] = axis === undefined ? [flat(whole), 0] : [whole, axisIn(whole.rank, axis)];
  const count = x.shape[along] as number;
  const elements = (
    x.moveAxis(along, 0) as Value as ReturnType<typeof readable>
  ).data() as ArrayLike<number>;
  const width = elements.length / count;
  const compare = (a: number, b: number): number => {
    for (let at = 0; at < width; at++) {
      const [left, right] = [elements[a * width + at], elements[b * width + at]];
      if (left !== right && !Object.is(left, right))
        return left < right || Number.isNaN(right) ? -1 : 1;
    }
    return 0;
  };
  const groups: number[][] = [];
  for (const at of [...Array(count).keys()].sort(compare)) {
    const last = groups.at(-1);
    if (last && compare(last[0], at) === 0) last.push(at);
    else groups.push([at]);
  }
  if (!isSorted) groups.sort((a, b) => a[0] - b[0]);
  const owners = Array<number>(count);
  groups.forEach((group, number) => group.forEach((at) => (owners[at] = number)));
  const firsts = indices(groups.map(([first]) => first));
  return [
    x.take(firsts, along),
    firsts,
    indices(owners),
    indices(groups.map((group) => group.length)),
  ];
}

type Box = [top: number, bottom: number, left: number, right: number];

function overlap(a: Box, b: Box): number {
  const height = Math.min(a[1], b[1]) - Math.max(a[0], b[0]);
  const width = Math.min(a[3], b[3]) - Math.max(a[2], b[2]);
  if (height <= 0 || width <= 0) return 0;
  const areas = (a[1] - a[0]) * (a[3] - a[2]) + (b[1] - b[0]) * (b[3] - b[2]);
  return Math.fround((height * width) / (areas - height * width));
}

function suppress([boxes, scores, ...limits]: Given[], areCentred: boolean): Term {
  const [corners, all] = [numbersIn(boxes), numbersIn(scores)];
  const [[most = 0], [threshold = 0], [least = -Infinity]] = counting(3).map((at) =>
    numbersIn(limits[at] ?? []),
  );
  const [examples, classes, count] = tensorOf(scores).shape as number[];
  const boxAt = (at: number): Box =>
    [0, 1].flatMap((axis) => {
      const [a, b] = [corners[4 * at + axis], corners[4 * at + 2 + axis]];
      return areCentred ? [a - b / 2, a + b / 2] : [Math.min(a, b), Math.max(a, b)];
    }) as Box;
  const chosen: number[][] = [];
  for (let row = 0; row < examples * classes; row++) {
    const [example, own] = [Math.floor(row / classes), all.slice(row * count, (row + 1) * count)];
    const kept: Box[] = [];
    for (const at of [...own.keys()]
      .filter((each) => own[each] > least)
      .sort((a, b) => own[b] - own[a])) {
      if (kept.length >= most) break;
      const box = boxAt(example * count + at);
      if (kept.some((other) => overlap(box, other) > threshold)) continue;
      kept.push(box);
      chosen.push([example, row % classes, at]);
    }
  }
  return indices(chosen, [chosen.length, 3]);
}

export const SELECTION: Record<string, Operator> = {
  NonZero: operator({}, ([given]) => {
    const x = readable(given);
    return (x.rank === 0 ? x.unsqueeze(0) : x).nonzero().cast('i64').transpose() as Value as Term;
  }),
  Compress: operator({ axis: NUMBER }, ([x, condition], { axis }) => {
    const chosen = flat(readable(condition).nonzero());
    return axis === undefined ? flat(tensorOf(x)).take(chosen) : tensorOf(x).take(chosen, axis);
  }),
  Unique: operator(
    { axis: NUMBER, sorted: 1 },
    ([x], { axis, sorted }) => unique(x, axis, sorted !== 0),
    { outputs: 4 },
  ),
  NonMaxSuppression: operator({ center_point_box: 0 }, (inputs, how) =>
    suppress(inputs, how.center_point_box !== 0),
  ),
};
