// Weights that are stored only as the panels of `core/base/panel_format.h`.
import { dtypeInfo } from '../../base/dtype.js';
import { countOf } from '../../io/elements.js';
import { regrouped, type Term } from '../../ops/composite.js';
import { PANEL_COLUMNS } from '../../ops/quantization.js';
import { scope } from '../../values/scope.js';
import { computed, tensorOf, type Given } from './data.js';
import { inverse, permuted } from './orders.js';

const FEWEST_WEIGHTS = 1024;

const packed = new WeakMap<Term, Term>();

// A kernel of one dimension is that of images whose height is 1.
const asOperand = (x: Term, axes: readonly number[]): Term =>
  axes.length === 3 ? permuted(x, axes).unsqueeze(0) : permuted(x, axes);

/** The right operand of a product or a convolution, with its axes in the order that its `packs` gave. */
export const rightOperand = (weights: Given, axes: readonly number[]): Term =>
  packed.get(weights as Term) ?? asOperand(tensorOf(weights), axes);

/** A promise equal to `x`, which holds only the panels, or `x` itself if they would not pay. */
export function storePanels(x: Term, axes: readonly number[]): Term {
  const shape = axes.map((axis) => x.shape[axis] as number);
  const [rows, columns] = [countOf(shape.slice(0, -1)), shape[shape.length - 1]];
  const isPackable = x.rank === 2 ? /^(f32|b?f16|[iu]8)$/.test(x.dtype) : x.dtype === 'f32';
  if (!isPackable || columns < PANEL_COLUMNS || rows * columns < FEWEST_WEIGHTS) return x;
  const [weights, operand] = scope(() => {
    const panels = computed(x.derive('pack', [x.transpose(axes).reshape([rows, columns])]));
    const together = dtypeInfo(x.dtype).bytes === 1 ? 2 : 1;
    const tiles = panels.reshape([Math.ceil(columns / PANEL_COLUMNS), -1, PANEL_COLUMNS, together]);
    const matrix = regrouped(regrouped(tiles.transpose([1, 3, 0, 2]), 2, 2, -1), 0, 2, -1);
    const unpacked = matrix.slice([0, rows], [0, columns]).reshape(shape).transpose(inverse(axes));
    return [unpacked, x.derive('withPanels', [asOperand(unpacked, axes), panels, 0])] as Term[];
  });
  packed.set(weights, operand);
  return weights;
}
