// Linear quantisation, and products and convolutions of its integers.
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { along, as, counting, filled, type Term } from '../../ops/composite.js';
import { arrayOf, constants, sizesIn, tensorOf, type Given } from '../values/data.js';
import { channelsFirst, channelsLast, inStoredOrder, lastTwoSwapped } from '../values/orders.js';
import { DTYPE, oneOf } from './attributes.js';
import { dequantized } from './block-quantized.js';
import { convolved, CONVOLVING } from './convolution.js';
import { axisIn, onTensors, operator, type Operator } from './operator.js';
import { matrixOperand, packsMatrix } from './products.js';

const zeroness = new WeakMap<object, boolean>();

/** Whether a zero point is missing, or a constant that is 0 throughout. */
function isZero(datum: Given): boolean {
  if (!datum || !constants.has(datum)) return !datum;
  if (!zeroness.has(datum))
    zeroness.set(
      datum,
      sizesIn(datum).every((entry) => entry === 0),
    );
  return zeroness.get(datum) as boolean;
}

/** A scale or a zero point, which is one number, one for each place along `axis`, or one for each block. */
function spread(datum: Given, x: Term, axis = 1, blockSize = 0): Term {
  const given = tensorOf(datum);
  if (given.size === 1) return given.reshape([]);
  const at = axisIn(x.rank, axis);
  if (blockSize > 0) return along(given.repeat(blockSize, at), at, [0, x.shape[at]]);
  return given.rank === 1
    ? given.reshape(x.shape.map((size, own) => (own === at ? size : 1)))
    : given;
}

const saturated = (x: Term, dtype: DType): Term =>
  x.clamp(Number(dtypeInfo(dtype).min), Number(dtypeInfo(dtype).max)).cast(dtype);

function quantize(
  x: Term,
  scale: Given,
  zero: Given,
  axis?: number,
  blockSize?: number,
  dtype: DType = 'u8',
): Term {
  const parts = [
    x,
    ...[scale, zero ?? filled([], 0, dtype)].map((each) => spread(each, x, axis, blockSize)),
  ];
  return inStoredOrder(parts, ([values, scales, zeros]) =>
    saturated(
      as(values.div(as(scales, values.dtype)), 'f32')
        .round()
        .add(as(zeros, 'f32')),
      zeros.dtype,
    ),
  );
}

/** `x` less its zero point, in `dtype`. */
function centred(x: Term, zero: Given, dtype: DType, axis?: number, blockSize?: number): Term {
  const parts = isZero(zero) ? [x] : [x, spread(zero, x, axis, blockSize)];
  return inStoredOrder(parts, ([values, zeros]) =>
    zeros ? as(values, dtype).sub(as(zeros, dtype)) : as(values, dtype),
  );
}

const dequantize = (x: Term, scale: Given, zero: Given, axis?: number, blockSize?: number): Term =>
  inStoredOrder(
    [centred(x, zero, 'f32', axis, blockSize), spread(scale, x, axis, blockSize)],
    ([values, scales]) => values.mul(scales),
  );

/** The codes, the scale and the zero point that fit all of `x` and 0 into `u8`. */
function quantizeDynamically(x: Term): Term[] {
  const [low, high] = x.size === 0 ? [x.sum(), x.sum()] : [x.min().minimum(0), x.max().maximum(0)];
  const scale = high.equal(low).where(1, high.sub(low).div(255));
  const zero = saturated(low.div(scale).neg().round(), 'u8');
  return [quantize(x, scale, zero), scale, zero];
}

/** The exact product in `i32`. The weights stay bytes, so their zero point is taken off afterwards. */
function integerProduct(a: Term, b: Term, aZero: Given, bZero: Given): Term {
  const left = centred(a, aZero, 'i16', -2);
  const y = left.matmul(b, { dtype: 'i32' });
  if (isZero(bZero)) return y;
  const sums = left.sum(-1, { keepDims: b.rank > 1, dtype: 'i32' });
  return y.sub(sums.mul(as(spread(bZero, b, -1).squeeze(), 'i32')));
}

function scaledProduct(
  a: Term,
  b: Term,
  [aScale, aZero, bScale, bZero]: Given[],
  bias?: Given,
): Term {
  const y = integerProduct(a, b, aZero, bZero);
  const scale = as(spread(aScale, y, -2), 'f32').mul(as(spread(bScale, y, -1), 'f32'));
  return as(bias ? y.add(tensorOf(bias)) : y, 'f32').mul(scale);
}

const withBias = (y: Term, bias: Given): Term => (bias ? y.add(tensorOf(bias)) : y);

const BLOCKS = { axis: 1, block_size: 0, output_dtype: DTYPE };

const quantizeLinear = operator(
  { ...BLOCKS, saturate: 1, precision: oneOf(0) },
  ([x, scale, zero], how) =>
    quantize(tensorOf(x), scale, zero, how.axis, how.block_size, how.output_dtype),
);

const dequantizeLinear = operator(BLOCKS, (inputs, { axis, block_size, output_dtype }) => {
  const [x, [, scale, zero]] = [tensorOf(inputs[0]), inputs];
  const y = as(dequantize(x, scale, zero, axis, block_size), output_dtype ?? arrayOf(scale).dtype);
  if (
    x.rank === 2 &&
    dtypeInfo(x.dtype).bytes === 1 &&
    inputs.every((input) => !input || constants.has(input))
  ) {
    const [scales, zeros] = [scale, zero ?? filled([], 0, x.dtype)].map((each) =>
      spread(each, x, axis, block_size).broadcast(x.shape),
    );
    const run = (own: number): number =>
      tensorOf(scale).size === 1
        ? Infinity
        : own === axisIn(2, axis)
          ? block_size || 1
          : block_size
            ? 1
            : Infinity;
    dequantized.set(y, { codes: x, scales, zeros, runs: counting(2).map(run) });
  }
  return y;
});

const onCodes = (name: 'add' | 'mul'): Operator =>
  operator({}, ([a, aScale, aZero, b, bScale, bZero, scale, zero]) => {
    const both = [dequantize(tensorOf(a), aScale, aZero), dequantize(tensorOf(b), bScale, bZero)];
    return quantize(
      inStoredOrder(both, ([x, y]) => x[name](y)),
      scale,
      zero,
      1,
      0,
      arrayOf(a).dtype,
    );
  });

export const QUANTIZED: Record<string, Operator> = {
  QuantizeLinear: quantizeLinear,
  DequantizeLinear: dequantizeLinear,
  DynamicQuantizeLinear: onTensors(1, {}, ([x]) => quantizeDynamically(x), { outputs: 3 }),
  MatMulInteger: operator(
    {},
    ([a, b, aZero, bZero]) => integerProduct(tensorOf(a), matrixOperand(b), aZero, bZero),
    { packs: packsMatrix(1) },
  ),
  QLinearMatMul: operator(
    {},
    ([a, aScale, aZero, b, bScale, bZero, scale, zero]) =>
      quantize(
        scaledProduct(tensorOf(a), matrixOperand(b), [aScale, aZero, bScale, bZero]),
        scale,
        zero,
      ),
    { packs: packsMatrix(3) },
  ),
  // f64 holds every sum exactly, and multiplies faster than i32.
  ConvInteger: operator(CONVOLVING, ([x, w, xZero, wZero], how) =>
    inStoredOrder(
      [
        convolved(
          centred(tensorOf(x), xZero, 'f64'),
          centred(tensorOf(w), wZero, 'f64', 0),
          undefined,
          how,
        ),
      ],
      ([y]) => y.cast('i32'),
    ),
  ),
  QLinearConv: operator(
    CONVOLVING,
    ([x, xScale, xZero, w, wScale, wZero, scale, zero, bias], how) => {
      const sums = convolved(
        centred(tensorOf(x), xZero, 'f32'),
        centred(tensorOf(w), wZero, 'f32', 0),
        bias && as(tensorOf(bias), 'f32'),
        how,
      );
      return quantize(
        channelsFirst(channelsLast(sums).mul(tensorOf(xScale).mul(tensorOf(wScale)))),
        scale,
        zero,
      );
    },
  ),
  'com.microsoft.QuantizeLinear': quantizeLinear,
  'com.microsoft.DequantizeLinear': dequantizeLinear,
  'com.microsoft.QLinearAdd': onCodes('add'),
  'com.microsoft.QLinearMul': onCodes('mul'),
  'com.microsoft.QLinearGlobalAveragePool': operator(
    { channels_last: oneOf(0) },
    ([x, xScale, xZero, scale, zero]) => {
      const values = channelsLast(dequantize(tensorOf(x), xScale, xZero));
      return quantize(
        channelsFirst(values.mean(counting(values.rank).slice(1, -1), { keepDims: true })),
        scale,
        zero,
      );
    },
  ),
  'com.microsoft.QGemm': operator(
    { alpha: 1, transA: 0, transB: 0 },
    ([a, aScale, aZero, b, bScale, bZero, bias, scale, zero], how) => {
      const left = how.transA ? lastTwoSwapped(tensorOf(a)) : tensorOf(a);
      const y = scaledProduct(
        left,
        matrixOperand(b, how.transB),
        [aScale, aZero, bScale, bZero],
        bias,
      ).mul(how.alpha);
      return scale ? quantize(y, scale, zero) : y;
    },
    { packs: packsMatrix(3) },
  ),
  'com.microsoft.MatMulIntegerToFloat': operator(
    {},
    ([a, b, aScale, bScale, aZero, bZero, bias]) =>
      as(
        withBias(
          scaledProduct(tensorOf(a), matrixOperand(b), [aScale, aZero, bScale, bZero]),
          bias,
        ),
        arrayOf(aScale).dtype,
      ),
    { packs: packsMatrix(1) },
  ),
  'com.microsoft.DynamicQuantizeMatMul': operator(
    {},
    ([a, b, bScale, bZero, bias]) => {
      const [codes, aScale, aZero] = quantizeDynamically(tensorOf(a));
      return withBias(scaledProduct(codes, matrixOperand(b), [aScale, aZero, bScale, bZero]), bias);
    },
    { packs: packsMatrix(1) },
  ),
};
