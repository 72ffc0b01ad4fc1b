// Loops. The body's commands are recorded again for each step, and the state changes buffers.
import { NO_BUFFER } from '../plan.js';
import { numberOf, type View } from '../shaders/access.js';
import { times } from '../shaders/sizes.js';
import { withReleases } from './commands.js';
import { copyOf, lowerCopy, lowerElementwise, type Expression } from './kernels.js';
import type { Lowering, Stored } from './lowering.js';
import type { Routine } from './routine.js';
import { applyUpdates } from './scatter.js';
import { homeOf, Scope } from './scope.js';
import { inShape } from './views.js';

const FIRST_STEP: View = { dtype: 'i32', words: [0], shape: [], strides: [], offset: 0 };

const everywhere = (single: View, { shape }: View): View => ({
  ...single,
  shape,
  strides: shape.map(() => 0),
});

function computed(
  lowering: Lowering,
  like: View,
  views: View[],
  make: (...elements: Expression[]) => Expression,
): Stored {
  const result = lowering.temporary(like.dtype, like.shape);
  lowerElementwise(lowering, result, views, make);
  return result;
}

function recordRow(lowering: Lowering, row: View, history: View, index: View): void {
  const length = times(...row.shape);
  applyUpdates(lowering, {
    combiner: 'copy',
    keys: inShape(index, [1]),
    updates: inShape(row, [1, length]),
    target: inShape(history, [history.shape[0], length]),
  });
}

export function lowerLoop(
  lowering: Lowering,
  { scope: outer, inputs, outputs, fields }: Routine<'iterate'>,
  lowerSteps: (scope: Scope) => void,
): void {
  const [states, histories, hasTest, plan, offsets, slots] = fields;
  const move = (from: Stored, to: Stored): number =>
    lowering.commands.push({ kind: 'move', from: from.buffer, to: to.buffer });
  const state = inputs.slice(0, states).map((first) => copyOf(lowering, first));
  const counts = hasTest || histories > 0 || slots[states] !== NO_BUFFER;
  const index = counts ? copyOf(lowering, FIRST_STEP) : undefined;
  const stopped = hasTest ? copyOf(lowering, inShape(inputs[inputs.length - 1], [])) : undefined;
  const count = inputs[states].words?.[0] ?? copyOf(lowering, inputs[states]).buffer;
  const carried = [...state, index, stopped].map((view) => view?.buffer);

  const firstId = lowering.nextId;
  lowering.nextId += plan.buffers.length;
  const scope = new Scope(plan, outer.size, (place) => outer.size(offsets[place]), firstId);
  slots.forEach((id, slot) => {
    if (id !== NO_BUFFER) scope.homes[id] = homeOf([...state, index][slot] ?? inputs[slot]);
  });
  const lowerBody = (): void => {
    lowerSteps(scope);
    const roots = plan.roots.map((id) => scope.output(id));
    for (let at = states; at < states + histories; at++)
      recordRow(lowering, roots[at], outputs[at], index as View);
    // Several steps go in one submit, so those after the last must leave the state as it is.
    const next = state.map((own, at) => {
      const root = inShape(roots[at], own.shape) as Stored;
      if (!stopped) return plan.roots.indexOf(plan.roots[at]) < at ? copyOf(lowering, root) : root;
      return computed(lowering, own, [everywhere(stopped, own), own, root], (...each) => [
        'where',
        own.dtype,
        ...each,
      ]);
    });
    if (index) {
      const stepped = computed(
        lowering,
        index,
        stopped ? [index, stopped] : [index],
        (i, isOver) => {
          const after: Expression = ['add', 'i32', i, numberOf('i32', 1)];
          return stopped ? ['where', 'i32', isOver, i, after] : after;
        },
      );
      move(stepped, index);
    }
    if (stopped) {
      const test = inShape(roots[roots.length - 1], []);
      move(
        computed(lowering, stopped, [stopped, test], (...each) => ['or', 'bool', ...each]),
        stopped,
      );
    }
    next.forEach((result, at) => move(result, state[at]));
  };
  const [body] = withReleases(
    [lowering.collect(lowerBody, false)],
    (buffer) => buffer.id >= firstId || carried.includes(buffer),
  );
  lowering.commands.push({ kind: 'loop', count, body, stopped: stopped?.buffer });
  state.forEach((last, at) => move(last, outputs[at]));
  const steps = outputs[outputs.length - 1];
  if (index) move(index, steps);
  else lowerCopy(lowering, inShape(inputs[states], []), steps);
}
