// Matrices of 4-bit or 8-bit codes. `CodeFormat` in `core/base/panel_format.h` gives their layout.
import type { DType } from '../base/dtype.js';
import { guardMethods } from '../base/surplus.js';
import { build } from '../engine/calls.js';
import { NodeReference } from '../engine/references.js';
import { PROMISES, Value, type Runnable, type TensorPromise } from '../values/classes.js';
import type { HasSlot } from '../values/result-types.js';
import type { Lazy } from '../values/value-base.js';
import {
  check,
  checkRank,
  composite,
  doubles,
  fail,
  iota,
  joined,
  regrouped,
  settings,
  term,
  type Term,
} from './composite.js';
import type { Indices } from './indexing.js';

/** Options of `quantize`. */
export interface QuantizeOptions {
  /** The width of a weight. The default is 8. */
  bits?: 4 | 8;
  /** How many rows of a column share a scale: a multiple of 8. The default is 32 at 4 bits, and 128 at 8. */
  groupSize?: number;
}

export const PANEL_COLUMNS = 8;
const HEADER_WORDS = 10;

/** A weight is `(code - zero) * scale`. Each field is `[groups, rows in a group or 1, columns]`. */
export interface Codes {
  codes: Term;
  zeros: Term;
  scales: Term;
}

const recordsOf = (matrix: QuantizedMatrix): Term =>
  build(PROMISES, 'storedPanels', [matrix]) as Term;

/** A record's fields, as `[panels, groups, 8]` and, for the words, `[panels, groups, rows, 8]`. */
function fieldsOf(records: Term): [words: Term, zeros: Term, scales: Term] {
  const words = records.bitcast('u32').slice('...', [HEADER_WORDS, null]);
  return [
    regrouped(words, 2, 1, (words.shape[2] as number) / PANEL_COLUMNS, PANEL_COLUMNS),
    records.bitcast('u8').slice('...', [32, 40]),
    records.bitcast('f32').slice('...', [0, PANEL_COLUMNS]),
  ];
}

const shiftsOf = (bits: number): Term => iota(32 / bits, 'u32').mul(bits);

const decode = (codes: Term, zeros: Term, scales: Term, bits: number): Term =>
  codes
    .and(2 ** bits - 1)
    .cast('f32')
    .sub(zeros.cast('f32'))
    .mul(scales);

function decodeAll(records: Term, bits: number, [rows, columns]: readonly number[]): Term {
  const [words, ...header] = fieldsOf(records).map((field) => field.moveAxis(0, -2));
  const [zeros, scales] = header.map((field) => field.unsqueeze([1, 2]));
  const codes = words.unsqueeze(2).shiftRight(shiftsOf(bits).reshape([-1, 1, 1]));
  const padded = decode(codes, zeros, scales, bits);
  return padded
    .reshape([-1, (records.shape[0] as number) * PANEL_COLUMNS])
    .slice([0, rows], [0, columns]);
}

/** A matrix whose weights take 4 or 8 bits. It is a right operand of `matmul`, and counts as `f32`. */
export class QuantizedMatrix extends NodeReference {
  /** Its rows and columns. */
  declare readonly shape: readonly [number, number];
  /** The dtype of the weights that it stands for. */
  declare readonly dtype: 'f32';
  /** The width of a weight. */
  declare readonly bits: 4 | 8;
  /** How many rows of a column share a scale. */
  declare readonly groupSize: number;
  /** The memory that it takes, with its scales. */
  declare readonly byteLength: number;

  /** The weights that the codes stand for. */
  dequantize(): TensorPromise<'f32'> {
    return composite('dequantize', () => decodeAll(recordsOf(this), this.bits, this.shape));
  }

  /** The rows at `indices`, or with `axis` 1 the columns. It decodes only those. */
  take<T extends Indices>(indices: T, axis?: number): Lazy<'f32', HasSlot<T>> {
    return composite('take', () => {
      check([undefined, -2, -1, 0, 1].includes(axis), 'the axis', '0 or 1', axis);
      const { bits, groupSize } = this;
      const [rows, columns] = this.shape.map((size) => iota(size));
      const picked = (axis === 1 || axis === -1 ? columns : rows).take(indices) as Term;
      const [row, column] =
        axis === 1 || axis === -1
          ? [regrouped(rows, 1, 0, ...picked.shape.map(() => 1)), picked]
          : [picked.unsqueeze(-1), columns];
      const [panel, lane] = [column.shiftRight(3), column.and(PANEL_COLUMNS - 1)];
      const [group, bit] = [row.floorDiv(groupSize), row.mod(groupSize).mul(bits)];
      const [words, ...header] = fieldsOf(recordsOf(this));
      const [zeros, scales] = header.map((field) => field.at(panel, group, lane) as Term);
      const word = words.at(panel, group, bit.shiftRight(5), lane) as Term;
      return decode(word.shiftRight(bit.and(31).cast('u32')), zeros, scales, bits);
    });
  }
}

guardMethods(QuantizedMatrix.prototype);

/** The codes as bytes, `[columns, groups, bytes]`, from each byte's lowest bits up. */
export function codeBytesOf(matrix: QuantizedMatrix): Term {
  const words = regrouped(fieldsOf(recordsOf(matrix))[0].moveAxis(3, 1), 0, 2, -1);
  return words.slice([0, matrix.shape[1]]).asContiguous().bitcast('u8');
}

/** Stores the first `shape[0]` rows of codes that are known now. */
export function storeCodes(
  { codes, zeros, scales }: Codes,
  bits: 4 | 8,
  shape: readonly [number, number],
): QuantizedMatrix {
  const [groups, groupSize] = codes.shape as number[];
  const spare = -shape[1] & (PANEL_COLUMNS - 1);
  const perWord = regrouped(codes.cast('u32'), 1, 1, (groupSize * bits) / 32, 32 / bits);
  const words = perWord.shiftLeft(shiftsOf(bits).unsqueeze(1)).sum(2, { dtype: 'u32' });
  const fields = [scales.cast('f32'), zeros.cast('u8'), words].map((field: Term) => {
    const whole = field.broadcast([groups, field.shape[1], shape[1]]);
    const padded =
      spare === 0
        ? whole
        : whole.pad([
            [0, 0],
            [0, 0],
            [0, spare],
          ]);
    const panels = regrouped(padded, 2, 1, -1, PANEL_COLUMNS).moveAxis(2, 0);
    return regrouped(panels, 2, 2, -1).asContiguous().bitcast('u8');
  });
  const records = (joined(fields, 2) as Value as Runnable).materialize();
  const items = [decodeAll(term(records), bits, shape), records, bits];
  const matrix = build([QuantizedMatrix, QuantizedMatrix], 'withPanels', items);
  const byteLength = records.size;
  return Object.assign(matrix, {
    shape: Object.freeze([...shape]),
    dtype: 'f32',
    bits,
    groupSize,
    byteLength,
  });
}

// A narrower range than a group's own clips its outliers, and rounds the rest more finely.
const RANGES_TRIED = { 4: [1, 0.95, 0.9, 0.85], 8: [1] };

/** For each group, the grid with 0 on it that has the least squared error. */
function chooseCodes(groups: Term, bits: 4 | 8): Codes {
  const [levels, along] = [2 ** bits - 1, { keepDims: true }];
  const [low, high] = [groups.min(1, along).minimum(0), groups.max(1, along).maximum(0)];
  const withGrid = (zeros: Term, scales: Term): Codes => {
    const codes = groups.div(scales).round().add(zeros).clamp(0, levels);
    return { codes, zeros, scales };
  };
  const step = doubles(high)
    .sub(low)
    .div(levels)
    .cast('f32')
    .maximum(2 ** -126);
  const zeros = low.div(step).neg().round();
  const tried = RANGES_TRIED[bits].map((share) => {
    const { codes, scales } = withGrid(zeros, step.mul(share));
    return {
      scales,
      error: codes.sub(zeros).mul(share).sub(groups.div(step)).square().sum(1, along),
    };
  });
  const best = tried.reduce((a, b) => {
    const isBetter = b.error.less(a.error);
    return { scales: isBetter.where(b.scales, a.scales), error: a.error.minimum(b.error) };
  });
  return withGrid(zeros, best.scales);
}

export abstract class QuantizeMethod<D extends DType> extends Value<D, false> {
  /** Runs at once, and rounds a matrix to 8 or 4 bits a weight, which `matmul` reads as they are. */
  quantize(options?: QuantizeOptions): QuantizedMatrix {
    return composite('quantize', () => {
      const { bits, groupSize: given } = settings(options, { bits: 8, groupSize: undefined });
      check(bits === 4 || bits === 8, 'bits', '4 or 8', bits);
      const most = given ?? (bits === 4 ? 32 : 128);
      check(
        Number.isInteger(most) && most > 0 && most % 8 === 0,
        'groupSize',
        'a multiple of 8',
        most,
      );
      const weights = checkRank(term(this), 'the weights', 2).cast('f32');
      const [rows, columns] = this.shape;
      if (this.size === 0) fail('the matrix is empty');
      if (!(weights.isFinite().all() as Value as Runnable).item())
        fail('every weight must be finite in f32');
      const groupSize = Math.min(most, rows + (-rows & 7));
      const spare = (groupSize - (rows % groupSize)) % groupSize;
      const padded =
        spare === 0
          ? weights
          : weights.pad([
              [0, spare],
              [0, 0],
            ]);
      const codes = chooseCodes(regrouped(padded, 0, 1, -1, groupSize), bits);
      return storeCodes(codes, bits, [rows, columns]);
    });
  }
}
