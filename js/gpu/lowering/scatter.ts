// Scatters. Updates may collide and must apply in order, so they are sorted by where they land, and
// one thread combines each run of equals. The result never depends on how threads are scheduled.
import { bytesIn, type Combiner } from '../plan.js';
import {
  at,
  axesOf,
  axisOf,
  numberOf,
  positionOf,
  rowMajor,
  weighted,
  wholeAxis,
  type Access,
  type Axis,
  type View,
} from '../shaders/access.js';
import { fitsOneBinding } from '../shaders/box.js';
import { combined } from '../shaders/combining.js';
import type { Shader } from '../shaders/shader.js';
import { isAtMost, keyOf, minus, pinned, plus, times, type Size } from '../shaders/sizes.js';
import { startFrom } from './assignment.js';
import { copyOf, formulasOf, lowerFormulas, type Expression } from './kernels.js';
import type { Lowering } from './lowering.js';
import type { Routine } from './routine.js';
import { sortRows } from './sort.js';
import { ceilingOf, identityOf, inShape, isEmpty, permuted, reshaped } from './views.js';

// The most that one thread combines in order.
const RUN = 256;

/** Windows that are alike but for where they start. Two either coincide or do not meet. */
export interface Scatter {
  combiner: Combiner | 'copy';
  /** A vector of places on the target's first axis, or -1 for none. */
  keys: View;
  /** The same window follows the first axis of both. */
  updates: View;
  target: View;
}

const UNSORTED: View = { dtype: 'i32', shape: [1], strides: [1], offset: 0 };

function sortedKeys(lowering: Lowering, keys: View): [keys: View, order: View] {
  if (keys.shape[0] === 1) return [keys, UNSORTED];
  return lowering.once(`sorted ${identityOf(keys)}`, () => {
    const [values, positions] = [0, 1].map(() => lowering.temporary('i32', [1, keys.shape[0]]));
    sortRows(lowering, inShape(keys, values.shape), false, { values, positions });
    return [inShape(values, keys.shape), inShape(positions, keys.shape)];
  });
}

/**
 * Combines what is `stride` apart in each run of equal keys, up to the next multiple of `RUN` times
 * that. The first level reads the updates, the last writes the target, and the rest use `partials`.
 */
function applyLevel(
  lowering: Lowering,
  scatter: Scatter,
  stride: number,
  partials?: View,
  isLast = true,
): void {
  const { combiner, updates, target } = scatter;
  const [count, ...sizes] = updates.shape;
  const [slot, source] = [wholeAxis(count, 'kept'), wholeAxis(count, 'reduced')];
  const [window, place] = [axesOf(sizes), axisOf(target.shape[0], 'reduced')];
  const [keys, order] = sortedKeys(lowering, scatter.keys).map((view) => at(view, [slot]));
  const update = stride === 1 ? at(updates, [source, ...window]) : undefined;
  const partial = partials && at(partials, [slot, ...window]);
  const element = isLast ? at(target, [place, ...window]) : undefined;
  const write = (shader: Shader): string => {
    const [name, total] = [shader.name(slot), shader.extent(slot)];
    const [key, kept] = [shader.load(keys), partial && shader.update(partial)];
    const term = update
      ? `let ${shader.name(source)} = ${shader.load(order)}; let term = ${shader.load(update)};`
      : `let term = ${kept?.load};`;
    const stored = element && shader.update(element);
    const isCopy = combiner === 'copy';
    const [each, span] = [stride, Math.min(stride * RUN, 2 ** 30)].map((size) =>
      shader.uniform(size),
    );
    const joined = isCopy ? 'term' : combined(combiner, target.dtype, 'total', 'term');
    const combining = `${term}
var total = ${stored?.load ?? 'term'};
${stored ? `total = ${joined};` : ''}
let end = min(${total}, (turn / ${span} + 1) * ${span});
for (var ${name} = (turn / ${each} + 1) * ${each}; ${name} < end && ${key} == key; ${name} += ${each}) {
${term}
total = ${joined};
}\n`;
    // Of copies, only the last of a run counts. Otherwise its first leads.
    return `let turn = ${name}; let key = ${key};
let ${shader.name(place)} = key - ${shader.uniform(shader.box.get(place)?.start ?? 0)};
var leads = ${isCopy ? `turn + 1 == ${total}` : `turn % ${span} == 0`};
if (!leads) { let ${name} = turn ${isCopy ? '+' : '-'} 1; leads = ${key} != key; }
if (leads && u32(${shader.name(place)}) < u32(${shader.extent(place)})) {
${isCopy ? `${term}\nlet total = term;\n` : combining}${(stored ?? kept)?.store('total')}}\n`;
  };
  const threads: Axis[] = [slot, ...window];
  lowering.inBoxes(
    [...threads, source, place],
    threads,
    [keys, order, update, partial, element],
    (shader) => shader.buildForEach(threads, write(shader)),
  );
}

function applySome(lowering: Lowering, scatter: Scatter): void {
  const { combiner, updates } = scatter;
  const ceiling = combiner === 'copy' ? 1 : ceilingOf(updates.shape[0]);
  const partials = ceiling > RUN ? lowering.temporary(updates.dtype, updates.shape) : undefined;
  for (let stride = 1; stride === 1 || stride < ceiling; stride *= RUN)
    applyLevel(lowering, scatter, stride, partials, stride * RUN >= ceiling);
}

/** A thread may read any update, so they take turns if they do not all fit one binding. */
export function applyUpdates(lowering: Lowering, scatter: Scatter): void {
  const { keys, updates } = scatter;
  const [count, ...window] = updates.shape;
  const room = lowering.limits.bindingBytes / 2;
  const bytesEach = times(...window, Math.max(bytesIn(updates.dtype), 4));
  const fits =
    fitsOneBinding(at(updates, []), lowering.limits) && isAtMost(times(count, bytesEach), room);
  if (fits) return applySome(lowering, scatter);
  const most = Math.max(1, Math.floor(room / pinned(bytesEach)));
  for (let first = 0; first < pinned(count); first += most) {
    const cut = (view: View): View => ({
      ...view,
      shape: view.shape.with(0, Math.min(most, pinned(count) - first)),
      offset: plus(view.offset, times(first, view.strides[0])),
    });
    applySome(lowering, { ...scatter, keys: cut(keys), updates: cut(updates) });
  }
}

/** One index: where along an axis of this size and stride each window starts, and which axis walks on from there. */
type Component = [index: View, size: Size, stride: Size, walker: number];

/** The offset in the target of each position of `shape`, or -1 if it lands outside. */
function keysOf(lowering: Lowering, shape: Size[], components: Component[]): View {
  const names = components.map(([index, ...numbers]) => [identityOf(index), ...numbers.map(keyOf)]);
  return lowering.once(`keys ${shape.map(keyOf).join()} ${names.join()}`, () => {
    const axes = axesOf(shape);
    const int = (value: Size): Access => numberOf('i32', value);
    let [key, lands]: Expression[] = [int(0), numberOf('bool', 1)];
    for (const [view, size, stride, walker] of components) {
      const { dtype } = view;
      const extent = walker < 0 ? 1 : shape[walker];
      const index = at(view, axes.slice(0, view.shape.length));
      const above: Expression = ['maximum', dtype, index, numberOf(dtype, times(extent, -1), -1)];
      const start: Expression = ['cast', 'i32', ['minimum', dtype, above, numberOf(dtype, size)]];
      const place: Expression = ['add', 'i32', start, positionOf(axes[walker] ?? 0)];
      lands = [
        'and',
        'bool',
        lands,
        ['less', 'bool', ['cast', 'u32', place], numberOf('u32', size)],
      ];
      key = ['add', 'i32', key, ['mul', 'i32', place, int(stride)]];
    }
    const keys = lowering.temporary('i32', shape);
    lowerFormulas(
      lowering,
      axes,
      formulasOf(['where', 'i32', lands, key, int(-1)]),
      at(keys, axes),
    );
    return inShape(keys, [times(...shape)]);
  });
}

export function lowerScatter(lowering: Lowering, routine: Routine<'scatter'>): void {
  const { shape, outputs } = routine;
  const [[whole, given, ...indices], [combiner, [walkedAxes, indexedAxes]]] = [
    routine.inputs,
    routine.fields,
  ];
  if (isEmpty(given.shape)) return startFrom(lowering, whole, outputs[0], []);
  // A window's axes that an index also moves could overlap in part, so they count as positions.
  const all = walkedAxes.map((_, axis) => axis);
  const window = all.filter(
    (axis) => walkedAxes[axis] >= 0 && !indexedAxes.includes(walkedAxes[axis]),
  );
  const positions = all.filter((axis) => !window.includes(axis));
  const strides = rowMajor(shape);
  const components = indexedAxes.map((axis, which): Component => [
    indices[which],
    shape[axis],
    strides[axis],
    positions.indexOf(walkedAxes.indexOf(axis)),
  ]);
  const keys = keysOf(
    lowering,
    positions.map((axis) => given.shape[axis]),
    components,
  );
  const sizes = window.map((axis) => given.shape[axis]);
  const ordered = permuted(inShape(given, given.shape), [...positions, ...window]);
  const flat = [keys.shape[0], ...sizes];
  const updates = reshaped(ordered, flat) ?? inShape(copyOf(lowering, ordered), flat);
  const starts = plus(1, ...components.map(([, size, stride]) => times(minus(size, 1), stride)));
  const windowStrides = window.map((axis) => strides[walkedAxes[axis]]);
  const target = { ...outputs[0], shape: [starts, ...sizes], strides: [1, ...windowStrides] };
  const axes = axesOf(flat);
  const region = {
    axes,
    element: weighted(axes.slice(1), windowStrides),
    key: at(keys, [axes[0]]),
  };
  startFrom(lowering, whole, outputs[0], [region]);
  applyUpdates(lowering, { combiner, keys, updates, target });
}
