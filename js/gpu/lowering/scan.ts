// Running totals. A thread goes through one chunk, and starts from the total of those before it,
// which is a scan of the chunks' own totals.
import type { Combiner } from '../plan.js';
import { at, axesOf, weighted, wholeAxis, type View } from '../shaders/access.js';
import { combined } from '../shaders/combining.js';
import { ceilDiv, least, times, type Size } from '../shaders/sizes.js';
import { typeOf } from '../shaders/values.js';
import type { Lowering } from './lowering.js';
import type { Routine } from './routine.js';
import { ceilingOf, inShape } from './views.js';

const CHUNK = 64;

/** All the views are `[outer, length, inner]`. It stores each running total, or each chunk's last. */
function scanChunks(
  lowering: Lowering,
  combiner: Combiner,
  input: View,
  views: { earlier?: View; all?: View; last?: View },
): void {
  const { dtype, shape } = input;
  const chunks = axesOf([shape[0], ceilDiv(shape[1], CHUNK), shape[2]]);
  const [outer, chunk, inner] = chunks;
  const step = wholeAxis(least(shape[1], CHUNK), 'reduced');
  const position = weighted([chunk, step], [CHUNK, 1]);
  const element = at(input, [outer, position, inner]);
  const all = views.all && at(views.all, [outer, position, inner]);
  const earlier = views.earlier && at(views.earlier, [outer, weighted([chunk, -1], [1, 1]), inner]);
  const last = views.last && at(views.last, chunks);
  lowering.inBoxes(
    [...chunks, step],
    [...chunks, step],
    [element, all, earlier, last],
    (shader) => {
      const name = shader.name(step);
      const body = `var total: ${typeOf(dtype)}; var hasTotal = false;
${earlier ? `hasTotal = ${shader.position(weighted([chunk], [1]))} > 0; if (hasTotal) { total = ${shader.load(earlier)}; }` : ''}
for (var ${name} = 0; ${name} < ${CHUNK} && ${shader.holds([{ position, limit: shape[1] }])}; ${name}++) {
let x = ${shader.load(element)};
if (hasTotal) { total = ${combined(combiner, dtype, 'total', 'x')}; } else { total = x; }
hasTotal = true;
${all ? shader.store(all, 'total') : ''}}
${last ? shader.store(last, 'total') : ''}`;
      return shader.buildForEach(chunks, body, step.size);
    },
  );
}

function scan(
  lowering: Lowering,
  combiner: Combiner,
  input: View,
  all: View,
  ceiling: number,
): void {
  if (ceiling <= CHUNK) return scanChunks(lowering, combiner, input, { all });
  const shape = input.shape.with(1, ceilDiv(input.shape[1], CHUNK));
  const [last, earlier] = [0, 1].map(() => lowering.temporary(input.dtype, shape));
  scanChunks(lowering, combiner, input, { last });
  scan(lowering, combiner, last, earlier, ceiling / CHUNK);
  scanChunks(lowering, combiner, input, { earlier, all });
}

export function lowerScan(lowering: Lowering, routine: Routine<'scan'>): void {
  const { shape, inputs, outputs } = routine;
  const [combiner, axis] = routine.fields;
  const sizes: Size[] = [
    times(...shape.slice(0, axis)),
    shape[axis],
    times(...shape.slice(axis + 1)),
  ];
  const [input, output] = [inputs[0], outputs[0]].map((view) => inShape(view, sizes));
  scan(lowering, combiner, input, output, ceilingOf(shape[axis]));
}
