// Matrix products.
import { as, type Term } from '../../ops/composite.js';
import { linalg } from '../../ops/linalg.js';
import { einsum } from '../../ops/products.js';
import { arrayOf, tensorOf, type Given } from '../values/data.js';
import { lastTwoSwapped } from '../values/orders.js';
import { rightOperand } from '../values/panels.js';
import { productOrAttention } from '../values/scores.js';
import { oneOf, required, TEXT } from './attributes.js';
import { codedForm } from './block-quantized.js';
import { onTensors, operator, type Operator, type Packing } from './operator.js';

const matrixAxes = (isTransposed: unknown): number[] => (isTransposed ? [1, 0] : [0, 1]);

/** For `packs`: the input at `at` is a right operand. */
export const packsMatrix =
  (at: number) =>
  ({ transB }: Record<string, unknown>, rank: number): Packing | undefined =>
    rank === 2 ? [at, matrixAxes(transB)] : undefined;

export const matrixOperand = (b: Given, transB?: number): Term =>
  arrayOf(b).rank === 2
    ? rightOperand(b, matrixAxes(transB))
    : transB
      ? lastTwoSwapped(tensorOf(b))
      : tensorOf(b);

function product(
  [left, right, addend]: Given[],
  { alpha = 1, beta = 1, transA = 0, transB = 0 },
): Term {
  const a = transA ? lastTwoSwapped(tensorOf(left)) : tensorOf(left);
  const b = matrixOperand(right, transB);
  const coded = a.dtype === 'f32' ? codedForm(b) : undefined;
  let y = coded ? a.matmul(coded) : productOrAttention(a, b);
  if (alpha !== 1) y = y.mul(alpha);
  if (addend && beta !== 0) y = y.add(beta === 1 ? tensorOf(addend) : tensorOf(addend).mul(beta));
  return as(y, a.dtype);
}

const SCALED = { alpha: 1, transA: 0, transB: 0 };

export const PRODUCTS: Record<string, Operator> = {
  MatMul: operator({}, product, { inputs: 2, packs: packsMatrix(1) }),
  Gemm: operator({ ...SCALED, beta: 1 }, product, { packs: packsMatrix(1) }),
  Einsum: onTensors(1, { equation: required(TEXT) }, (operands, { equation }) =>
    as(einsum(equation, ...operands), operands[0].dtype),
  ),
  Det: onTensors(1, {}, ([x]) => as(linalg.det(x), x.dtype)),
  'com.microsoft.FusedMatMul': operator(
    { ...SCALED, transBatchA: oneOf(0), transBatchB: oneOf(0) },
    product,
    { inputs: 2, packs: packsMatrix(1) },
  ),
};
