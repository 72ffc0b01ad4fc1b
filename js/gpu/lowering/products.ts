// Matrix products, on plain operands, panels or codes. `core/base/panel_format.h` has the formats.
import type { DType } from '../../base/dtype.js';
import { bytesIn, type Kind } from '../plan.js';
import {
  at,
  axesOf,
  axisOf,
  flattened,
  sizesOf,
  weighted,
  wholeAxis,
  type Access,
  type Axis,
  type Bound,
  type Coordinate,
  type Linear,
  type View,
} from '../shaders/access.js';
import { axesIn, incoming, isAccess, type Pass } from '../shaders/pass.js';
import { ceilDiv, guessOf, isAtMost, times, type Size } from '../shaders/sizes.js';
import { lanesOf } from '../shaders/values.js';
import { bindingsOf, formulasOf, lowerKernel } from './kernels.js';
import type { Lowering } from './lowering.js';
import { lowerPass } from './passes.js';
import type { Routine } from './routine.js';
import { inShape, reshaped } from './views.js';

// A tile would be mostly padding for so few rows or columns, or so small a matrix.
const MOST_SINGLE_ROWS = 3;
const SMALLEST_TILED = 256;

/** A size, as whole blocks of `length` and a place in one. */
interface Blocks {
  axes: [blocks: Axis, place: Axis];
  position: Linear;
  /** For the padding of the last block. */
  bounds: Bound[];
}

export function inBlocks(size: Size, length: number, role: Axis['role']): Blocks {
  const place = length === 1 ? axisOf(1, role) : wholeAxis(length, role);
  const axes: Blocks['axes'] = [axisOf(length === 1 ? size : ceilDiv(size, length), role), place];
  const position = flattened(...axes);
  const isExact = length === 1 || (typeof size === 'number' && size % length === 0);
  return { axes, position, bounds: isExact ? [] : [{ position, limit: size }] };
}

const pairsRows = (dtype: DType): boolean => bytesIn(dtype) === 1 || dtype === 'i16';

export const panelColumns = (dtype: DType, columns: Size): Blocks =>
  inBlocks(columns, 32 / bytesIn(lanesOf(dtype)), 'column');

/** The rows and columns of panels, and the place of each element. */
function panelsOf(
  dtype: DType,
  depth: Size,
  width: Size,
  role: Axis['role'],
): [Blocks, Blocks, Linear] {
  const [rows, columns] = [
    inBlocks(depth, pairsRows(dtype) ? 2 : 1, role),
    panelColumns(dtype, width),
  ];
  return [rows, columns, flattened(columns.axes[0], rows.axes[0], columns.axes[1], rows.axes[1])];
}

/** A sum of products, and the place in the routine's result of each. */
export interface Product extends Pick<Pass, 'axes' | 'codes' | 'termBounds' | 'outputBounds'> {
  operands: [left: Access, right: Access];
  place: Coordinate[];
}

/** Gives a product's axes the roles that suit its sizes. Returns whether it suits a product's shader. */
function arrange(pass: Pass): boolean {
  const [rows, columns] = [axesIn(pass, 'row'), axesIn(pass, 'column')];
  const [height, width] = [rows, columns].map((axes) => times(...sizesOf(axes)));
  const depth = guessOf(times(...sizesOf(axesIn(pass, 'reduced'))));
  const isWorthRows = (length: Size): boolean => Math.min(guessOf(length), depth) >= 16;
  if (isAtMost(height, MOST_SINGLE_ROWS)) {
    for (const axis of rows) axis.role = 'kept';
    return pass.codes !== undefined || isWorthRows(width);
  }
  if (pass.codes) return true;
  if (!isAtMost(width, MOST_SINGLE_ROWS)) return guessOf(height) * guessOf(width) > SMALLEST_TILED;
  for (const axis of columns) axis.role = 'kept';
  for (const axis of rows) axis.role = 'column';
  pass.body.loads.reverse();
  return isWorthRows(height);
}

export function lowerProduct(lowering: Lowering, routine: Routine<Kind>, product: Product): void {
  const { dtype, shape, outputs, epilogue } = routine;
  const { operands, place, ...rest } = product;
  const pass: Pass = { ...rest, body: { loads: [...operands], instructions: [] }, combiner: 'add' };
  pass.isProduct =
    dtype === 'f32' && pass.axes.some(({ role }) => role === 'column') && arrange(pass);
  if (!pass.isProduct)
    pass.body = formulasOf([
      'mul',
      dtype,
      ['cast', dtype, operands[0]],
      ['cast', dtype, operands[1]],
    ]);
  const storeIn = (output: View): void =>
    lowerPass(lowering, { ...pass, valueOutput: at(inShape(output, shape), place) });
  if (!epilogue) return storeIn(outputs[0]);

  const isIncoming = ({ buffer }: View): boolean => buffer === outputs[0].buffer;
  const views = epilogue.loads.map((load) => reshaped(load, shape));
  if (views.every((view) => view !== undefined)) {
    const loads = views.map((view) => (isIncoming(view) ? incoming(dtype) : at(view, place)));
    const others = bindingsOf(loads.filter(isAccess), lowering.limits);
    if (others + (pass.codes ? 5 : 3) <= lowering.limits.bindings) {
      pass.epilogue = { loads, instructions: epilogue.instructions };
      return storeIn(epilogue.output);
    }
  }
  const sums = lowering.temporary(dtype, shape);
  storeIn(sums);
  const loads = epilogue.loads.map((load) =>
    isIncoming(load) ? { ...load, buffer: sums.buffer } : load,
  );
  lowerKernel(lowering, { ...epilogue, loads });
}

type RightOperand = Pick<Product, 'codes' | 'termBounds' | 'outputBounds'> & {
  access: Access;
  axes: Axis[];
  depth: Coordinate;
  column: Coordinate;
};

function inPanels(panels: View, batch: Axis[], depth: Size, width: Size): RightOperand {
  const [rows, columns, element] = panelsOf(panels.dtype, depth, width, 'reduced');
  return {
    access: at(panels, [...batch, element]),
    axes: [...columns.axes, ...rows.axes],
    depth: rows.position,
    column: columns.position,
    termBounds: rows.bounds,
    outputBounds: columns.bounds,
  };
}

// A record's scales and zeros.
const HEADER_WORDS = 10;

function inCodes(
  records: View,
  [bits, groupSize]: number[],
  depth: Size,
  width: Size,
): RightOperand {
  const columns = panelColumns('f32', width);
  const [panel, lane] = columns.axes;
  const group = axisOf(ceilDiv(depth, groupSize), 'reduced');
  const [word, code] = [
    axisOf((groupSize * bits) / 32, 'reduced'),
    wholeAxis(32 / bits, 'reduced'),
  ];
  const recordWords = HEADER_WORDS + (groupSize * bits) / 4;
  const record = weighted(
    [records.offset, flattened(panel, group)],
    [bytesIn(records.dtype) / 4, recordWords],
  );
  const field = (dtype: DType, ...place: Coordinate[]): Access => ({
    dtype,
    buffer: records.buffer,
    ...weighted([record, ...place], [4 / bytesIn(dtype), 1, 1]),
  });
  const position = flattened(group, word, code);
  return {
    access: field('u32', HEADER_WORDS, flattened(word, lane)),
    codes: {
      bits,
      shift: weighted([code], [bits]),
      scales: field('f32', lane),
      zeros: field('u8', 32, lane),
    },
    axes: [panel, lane, group, word, code],
    depth: position,
    column: columns.position,
    termBounds:
      typeof depth === 'number' && depth % groupSize === 0 ? [] : [{ position, limit: depth }],
    outputBounds: columns.bounds,
  };
}

export function lowerMatMul(lowering: Lowering, routine: Routine<'matmul'>): void {
  const { shape, inputs, fields } = routine;
  const [a, b, panels] = inputs as [View, View, View?];
  const [batch, row] = [axesOf(shape.slice(0, -2)), axisOf(shape[shape.length - 2], 'row')];
  const sizes = [a.shape[a.shape.length - 1], shape[shape.length - 1]] as const;
  const plain = (depth: Axis, column: Axis): RightOperand => ({
    access: at(b, [...batch, depth, column]),
    axes: [column, depth],
    depth,
    column,
  });
  const { access, axes, depth, column, ...rest } = !panels
    ? plain(axisOf(sizes[0], 'reduced'), axisOf(sizes[1], 'column'))
    : fields[0] === 0
      ? inPanels(panels, batch, ...sizes)
      : inCodes(panels, fields, ...sizes);
  lowerProduct(lowering, routine, {
    ...rest,
    axes: [...batch, row, ...axes],
    operands: [at(a, [...batch, row, depth]), access],
    place: [...batch, row, column],
  });
}

export function lowerPack(
  lowering: Lowering,
  { dtype, inputs: [b], outputs }: Routine<'pack'>,
): void {
  const batch = axesOf(b.shape.slice(0, -2));
  const [depth, width] = b.shape.slice(-2);
  const [rows, columns, element] = panelsOf(dtype, depth, width, 'row');
  lowerPass(lowering, {
    axes: [...batch, columns.axes[0], rows.axes[0], columns.axes[1], rows.axes[1]],
    body: formulasOf(['cast', dtype, at(b, [...batch, rows.position, columns.position])]),
    termBounds: [...rows.bounds, ...columns.bounds],
    valueOutput: at(outputs[0], [...batch, element]),
  });
}
