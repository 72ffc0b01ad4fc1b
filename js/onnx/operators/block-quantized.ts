// Products with weights that have a scale for each block, which run from a `QuantizedMatrix`.
import { as, filled, flat, iota, regrouped, type Term } from '../../ops/composite.js';
import {
  codeBytesOf,
  storeCodes,
  type Codes,
  type QuantizedMatrix,
} from '../../ops/quantization.js';
import { outsideScopes, scope } from '../../values/scope.js';
import type { Step } from '../graph.js';
import { arrayOf, tensorOf, type Given } from '../values/data.js';
import { orderOf } from '../values/orders.js';
import { NUMBER, oneOf, required, type Attributes } from './attributes.js';
import { operator, type Operator } from './operator.js';

const N_BITS = {
  K: required(NUMBER),
  N: required(NUMBER),
  bits: oneOf(4, 8, 2),
  block_size: required(NUMBER),
  accuracy_level: 0,
};
type Blocking = Attributes<typeof N_BITS>;

/** Splits each byte along the last axis into codes, from its lowest bits up. */
function unpacked(bytes: Term, bits: number): Term {
  const codes = bytes
    .unsqueeze(-1)
    .shiftRight(iota(8 / bits, 'u8').mul(bits))
    .and(2 ** bits - 1);
  return regrouped(codes, bytes.rank - 1, 2, -1);
}

function codesOf([weights, scales, zeros]: Given[], { K, N, bits, block_size }: Blocking): Codes {
  const groups = Math.ceil(K / block_size);
  const perGroup = (x: Term): Term =>
    x.reshape([N, -1]).slice(null, [0, groups]).transpose().unsqueeze(1);
  const given = zeros && tensorOf(zeros);
  return {
    codes: unpacked(flat(tensorOf(weights)), bits)
      .reshape([N, groups, block_size])
      .moveAxis(0, 2),
    scales: perGroup(tensorOf(scales)),
    zeros: given
      ? perGroup(given.dtype === 'u8' ? unpacked(flat(given), bits) : given)
      : filled([1, 1, 1], 2 ** (bits - 1), 'u8'),
  };
}

/** By the value that stands for their bytes. */
const stored = new WeakMap<object, { matrix: QuantizedMatrix; scales: Given; zeros: Given }>();

const matMulNBits = operator(
  N_BITS,
  ([input, weights, scales, zeros, , bias], blocking) => {
    const a = tensorOf(input);
    const known = stored.get(arrayOf(weights));
    let y: Term;
    if (known && known.scales === scales && known.zeros === zeros) {
      y = a.matmul(known.matrix);
    } else {
      const parts = codesOf([weights, scales, zeros], blocking);
      const decoded = as(parts.codes, 'f32').sub(as(parts.zeros, 'f32')).mul(parts.scales);
      y = a.matmul(regrouped(decoded, 0, 2, -1).slice([0, blocking.K]));
    }
    return as(bias ? y.add(tensorOf(bias)) : y, a.dtype);
  },
  { inputs: [0, 1, 2, 3, 5] },
);

/** If `reader` takes `x` as its codes, a promise equal to `x` that holds only their matrix. Otherwise `x`. */
export function storeBlocks(x: Term, reader: Step, constantAt: (id: number) => Given): Term {
  if (reader.operator !== matMulNBits) return x;
  const [weights, scales, zeros] = reader.inputs.slice(1).map(constantAt);
  const blocking = reader.attributes as Blocking;
  const { K, N, bits, block_size } = blocking;
  const hasWholeZeros = zeros ? arrayOf(zeros).dtype === 'u8' : !(reader.inputs[3] >= 0);
  if (weights !== x || !scales || !hasWholeZeros || bits === 2 || block_size % 8 !== 0) return x;
  const [matrix, bytes] = scope(() => {
    const made = storeCodes(codesOf([x, scales, zeros], blocking), bits, [K, N]);
    return [made, codeBytesOf(made).reshape(x.shape)] as const;
  });
  stored.set(bytes, { matrix, scales, zeros });
  return bytes;
}

/** The operands of a `DequantizeLinear` of constant bytes, in their full shape. */
interface Dequantized extends Codes {
  /** For each axis, how many neighbours share a scale. */
  runs: number[];
}

export const dequantized = new WeakMap<Term, Dequantized>();
const coded = new WeakMap<Term, QuantizedMatrix[]>();

/** The matrix that stands for `b`, if that is such a result. */
export function codedForm(b: Term): QuantizedMatrix | undefined {
  const { stored: source, axes } = orderOf(b);
  const parts = dequantized.get(source);
  if (!parts || b.rank !== 2 || b.size === 0) return;
  const [rows, columns] = b.shape as number[];
  const groupSize = parts.runs[axes[0]] < rows ? parts.runs[axes[0]] : rows + (-rows & 7);
  if (groupSize % 8 !== 0) return;
  const forms = coded.get(source) ?? [];
  coded.set(source, forms);
  return (forms[axes[0]] ??= outsideScopes(() =>
    scope(() => {
      const unsigned = (x: Term): Term =>
        (parts.codes.dtype === 'i8' ? as(x, 'i32').add(128) : x).transpose(axes);
      const [zeros, scales] = [unsigned(parts.zeros), parts.scales.transpose(axes)].map((x) =>
        x.slice([null, null, groupSize]).unsqueeze(1),
      );
      const codes = unsigned(parts.codes).pad([
        [0, (groupSize - (rows % groupSize)) % groupSize],
        [0, 0],
      ]);
      return storeCodes({ codes: regrouped(codes, 0, 1, -1, groupSize), zeros, scales }, 8, [
        rows,
        columns,
      ]);
    }),
  ));
}

export const BLOCK_QUANTIZED: Record<string, Operator> = {
  'com.microsoft.MatMulNBits': matMulNBits,
};
