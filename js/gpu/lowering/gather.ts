// Gathers. Each index gives the coordinate on an axis of its own, so an operand too large for one
// binding is cut like any other, and each box stores the results that lie in it.
import { bytesIn } from '../plan.js';
import {
  at,
  axesOf,
  axisOf,
  positionOf,
  sizesOf,
  weighted,
  type Access,
  type Axis,
} from '../shaders/access.js';
import { simplified } from '../shaders/pass.js';
import { least, minus, most, plus, times, type Size } from '../shaders/sizes.js';
import { bindingsOf, storing } from './kernels.js';
import type { Lowering } from './lowering.js';
import type { Routine } from './routine.js';

/** An index from 0 up to `count`, which moves the operand by `stride`. */
interface Lookup {
  index: Access;
  count: Size;
  stride: Size;
  isChecked: boolean;
}

function gather(
  lowering: Lowering,
  axes: Axis[],
  start: Access,
  lookups: Lookup[],
  output: Access,
): void {
  const places = lookups.map(({ count }) => axisOf(count, 'reduced'));
  const strides = lookups.map(({ stride }) => stride);
  const element = { ...start, ...weighted([start, ...places], [1, ...strides]) };
  const accesses = [element, output, ...lookups.map(({ index }) => index)];
  const sizes = sizesOf(axes);
  const merged = simplified(axes, accesses);
  lowering.inBoxes([...merged, ...places], merged, accesses, (shader) => {
    const starts = lookups.map(({ index, count, isChecked }, which) => {
      const loaded = shader.load(index);
      const short = bytesIn(index.dtype) === 8 ? `clampedToI32(${loaded})` : loaded;
      const first = shader.uniform(shader.box.get(places[which])?.start ?? 0);
      return `let ${shader.name(places[which])} = ${isChecked ? 'checkedIndex' : 'clampedIndex'}(${short}, ${shader.uniform(count)}) - ${first};\n`;
    });
    const lands = places.map(
      (place) => `(u32(${shader.name(place)}) < u32(${shader.extent(place)}))`,
    );
    const body = `${starts.join('')}if (${['true', ...lands].join(' & ')}) {
let element = ${shader.load(element)};
${shader.store(output, 'element')}}\n`;
    return shader.buildForEach(merged, body);
  });
  axes.forEach((axis, place) => (axis.size = sizes[place]));
}

export function lowerGather(lowering: Lowering, routine: Routine<'gather'>): void {
  const [[operand, ...indices], [walkedAxes, indexedAxes, isChecked]] = [
    routine.inputs,
    routine.fields,
  ];
  const axes = axesOf(routine.shape);
  const walkerOf = (axis: number): Axis | undefined => axes[walkedAxes.indexOf(axis)];
  let start = at(
    operand,
    operand.shape.map((_, axis) => walkerOf(axis) ?? 0),
  );
  const lookups = indexedAxes.map((axis, which) => ({
    index: at(indices[which], axes),
    count: plus(minus(operand.shape[axis], walkerOf(axis)?.size ?? 1), 1),
    stride: operand.strides[axis],
    isChecked,
  }));
  // Indices that would need too many bindings first become one, by a gather of positions.
  const room = lowering.limits.bindings - 2;
  while (
    bindingsOf(
      lookups.map(({ index }) => index),
      lowering.limits,
    ) > room
  ) {
    const some = lookups.splice(0, room);
    const reaches = some.map(({ count, stride }) => times(minus(count, 1), stride));
    const [low, high] = [least, most].map((bound) =>
      plus(...reaches.map((reach) => bound(reach, 0))),
    );
    const index = storing(lowering, 'i32', axes);
    gather(lowering, axes, positionOf(times(low, -1)), some, index);
    lookups.push({ index, count: plus(minus(high, low), 1), stride: 1, isChecked: false });
    start = { ...start, offset: plus(start.offset, low) };
  }
  gather(lowering, axes, start, lookups, at(routine.outputs[0], axes));
}
