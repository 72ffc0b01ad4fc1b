// Chooses between a table and a heat map.
import { checkOptions, invalid } from '../base/arguments.js';
import { OpError } from '../base/errors.js';
import type { Runnable } from '../values/classes.js';
import { drawHeatMap } from './heat-map.js';
import { note } from './markup.js';
import { drawTable, MAX_COLUMNS } from './table.js';

/** Options of `toHtml` and `toElement`. */
export interface DisplayOptions {
  /** How to show known values. The default is a heat map for a matrix over 12 each way. */
  as?: 'table' | 'heatmap';
}

type Form = DisplayOptions['as'];

export function chooseForm(operation: string, options?: DisplayOptions): Form {
  const form = checkOptions(operation, options, ['as']).as;
  if (form === undefined || form === 'table' || form === 'heatmap') return form;
  throw invalid(operation, 'as', "'table' or 'heatmap'", form);
}

export function drawValues(operation: string, value: Runnable, form: Form): string {
  const { shape, rank } = value;
  if (form === 'heatmap' && rank > 2) {
    throw new OpError(
      'InvalidArgument',
      `${operation}: a heat map has at most two axes, but the shape is [${shape.join(', ')}]; slice or reshape it`,
    );
  }
  if (value.size === 0) return note('no elements');
  const isLargeMatrix = rank === 2 && Math.min(...shape) > MAX_COLUMNS;
  return (form ? form === 'heatmap' : isLargeMatrix) ? drawHeatMap(value) : drawTable(value);
}
