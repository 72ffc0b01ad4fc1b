// Lists of tensors, and values that may be missing.
import { counting, fail, stacked } from '../../ops/composite.js';
import {
  Known,
  numbersIn,
  Sequence,
  sizesIn,
  tensorOf,
  type Datum,
  type Given,
} from '../values/data.js';
import { fixed } from '../values/sizes.js';
import { NUMBER, required } from './attributes.js';
import { concatenated, split } from './layout.js';
import { axisIn, operator, type Operator } from './operator.js';

const itemsOf = (datum: Given): readonly Datum[] =>
  datum instanceof Sequence ? datum.items : fail('its input is not a sequence', 'InvalidFile');

/** `spare` is 1 if the position may be the one past the end. The default is the last allowed. */
function positionIn(items: readonly Datum[], given: Given, spare = 0): number {
  const at = given ? numbersIn(given)[0] : items.length + spare - 1;
  if (at < -items.length || at >= items.length + spare)
    fail(`a sequence of ${items.length} has no position ${at}`, 'IndexOutOfBounds');
  return at < 0 ? at + items.length : at;
}

export const SEQUENCES: Record<string, Operator> = {
  SequenceEmpty: operator({ dtype: 1 }, () => new Sequence([])),
  SequenceConstruct: operator({}, (inputs) => new Sequence(inputs as Datum[])),
  SequenceLength: operator({}, ([list]) => new Known('i64', [], [itemsOf(list).length])),
  SequenceAt: operator({}, ([list, at]) => itemsOf(list)[positionIn(itemsOf(list), at)]),
  SequenceErase: operator(
    {},
    ([list, at]) => new Sequence(itemsOf(list).toSpliced(positionIn(itemsOf(list), at), 1)),
  ),
  SequenceInsert: operator(
    {},
    ([list, item, at]) =>
      new Sequence(itemsOf(list).toSpliced(positionIn(itemsOf(list), at, 1), 0, item as Datum)),
  ),
  SplitToSequence: operator({ axis: 0, keepdims: 1 }, ([given, sizes], how) => {
    const x = tensorOf(given);
    const axis = axisIn(x.rank, how.axis);
    if (sizes && tensorOf(sizes).rank > 0) return new Sequence(split(x, axis, sizesIn(sizes)));
    const [total, each] = [fixed(x.shape[axis]), Math.max(numbersIn(sizes ?? [1])[0], 1)];
    const parts = split(
      x,
      axis,
      counting(Math.ceil(total / each)).map((at) => Math.min(each, total - at * each)),
    );
    return new Sequence(
      sizes || how.keepdims ? parts : parts.map((part) => tensorOf(part).squeeze(axis)),
    );
  }),
  ConcatFromSequence: operator(
    { axis: required(NUMBER), new_axis: 0 },
    ([list], { axis, new_axis }) =>
      new_axis ? stacked(itemsOf(list).map(tensorOf), axis) : concatenated(itemsOf(list), axis),
  ),
  OptionalHasElement: operator({}, ([x]) => Known.of('bool', [], [x !== undefined])),
  OptionalGetElement: operator({}, ([x]) => x ?? fail('it has no element')),
};
