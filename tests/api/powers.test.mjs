// Powers of floats, against exact arithmetic. Small whole and half exponents have a path of their own.
import { concat, full, grad, scalar, tensor } from 'lazuli';
import { expectBits, expectClose } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const { BigInt, Math, Number } = globalThis;

const HALVES = Array.from({ length: 27 }, (_, i) => (i - 12) / 2);
const FORMATS = [
  ['f32', 24, -149, Math.fround],
  ['f64', 53, -1074, (x) => x],
];

/** A finite double, as a whole number and a power of two. */
function exactly(x) {
  const [bits] = new BigUint64Array(Float64Array.of(x).buffer);
  const exponent = Number(bits >> 52n);
  const fraction = BigInt.asUintN(52, bits);
  return [exponent > 0 ? fraction + 2n ** 52n : fraction, Math.max(exponent, 1) - 1075];
}

/** Whether y² is at most x to a whole power, for positive x and y. */
function isSquareAtMost(y, x, power) {
  const [[a, aScale], [b, bScale]] = [exactly(y), exactly(x)];
  const size = b ** BigInt(Math.abs(power));
  const [left, right] = power < 0 ? [a * a * size, 1n] : [a * a, size];
  const shift = BigInt(2 * aScale - power * bScale);
  return shift > 0n ? left << shift <= right : left <= right << -shift;
}

describe.each(FORMATS)('%s', (dtype, digits, leastExponent, round) => {
  const random = new Random(1);
  const largest = round((2 - 2 ** (1 - digits)) * 2 ** (dtype === 'f32' ? 127 : 1023));

  test('whole and half powers are within 4 ulp, up to overflow and down through the subnormals', () => {
    for (const exponent of HALVES.filter((each) => each !== 0)) {
      const edges = [Math.log2(largest), leastExponent + digits / 2].flatMap((edge) =>
        Array.from({ length: 40 }, (_, i) => 2 ** ((edge + (i - 20) * 0.93) / exponent)),
      );
      const bases = concat([
        tensor(edges, { dtype }),
        random.bits(dtype, [40]).abs(),
        random.uniform(dtype, [120], 0.5, 2),
      ]).materialize();
      const results = bases.pow(exponent).data();
      const wrong = bases.data().filter((x, i) => {
        if (!(x > 0 && x < Infinity)) return false;
        const y = Math.min(results[i], largest);
        const margin = 4 * 2 ** Math.max(Math.floor(Math.log2(y)) + 1 - digits, leastExponent);
        const isTooLarge = y > margin && !isSquareAtMost(y - margin, x, 2 * exponent);
        const isTooSmall = y + margin < largest && isSquareAtMost(y + margin, x, 2 * exponent);
        return Number.isNaN(y) || isTooLarge || isTooSmall;
      });
      expect([exponent, ...wrong]).toEqual([exponent]);
    }
  });

  test("zeros, ones, infinities, NaN and negative bases follow C's pow", () => {
    const bases = [0, -0, 1, -1, Infinity, -Infinity, NaN, 4, -4, 0.25, -0.25];
    const pow = (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b);
    const others = [-0, Infinity, -Infinity, NaN, 2001, -2001, 2000.5, 2 ** 60, -(2 ** 60)];
    for (const exponent of [...HALVES, ...others]) {
      const expected = bases.map((base) => round(pow(base, exponent)));
      const x = tensor(bases, { dtype });
      expectBits(x.pow(exponent).data(), expected, `a scalar ${exponent}`);
      const mixed = tensor([exponent, 0.3], { dtype, shape: [1, 2] });
      expectBits(
        x.unsqueeze(1).pow(mixed).slice(null, 0).data(),
        expected,
        `among others ${exponent}`,
      );
    }
  });

  test('a power that the dtype can hold is exact', () => {
    const cases = [];
    for (let base = 2n; base < 200n; base++) {
      const odd = base / (base & -base);
      for (let n = 1n; odd ** n < 2n ** BigInt(digits) && base ** n < largest; n++)
        cases.push(
          [base, n, base ** n].map(Number),
          [base * base, n, base ** n].map((x, i) => Number(x) / (i === 1 ? 2 : 1)),
        );
    }
    const [x, y, expected] = [0, 1, 2].map((i) => cases.map((each) => each[i]));
    expectBits(tensor(x, { dtype }).pow(tensor(y, { dtype })).data(), expected);
  });

  test('an exponent gives the same bits alone and among others', () => {
    const x = concat([random.bits(dtype, [300, 1]), random.uniform(dtype, [301, 1], -3, 9)]);
    const together = x.pow(tensor([...HALVES, 1.7], { dtype })).materialize();
    [...HALVES, 1.7].forEach((exponent, i) => {
      const expected = together.slice(null, i).data();
      expectBits(x.pow(full([601, 1], exponent, { dtype })).data(), expected, `fused ${exponent}`);
      expectBits(x.pow(scalar(exponent)).data(), expected, `run-time ${exponent}`);
    });
  });

  test('gradients, also at 0', () => {
    const bases = [0, 0.25, 1, 9];
    for (const exponent of [-1.5, -1, 0, 0.5, 1, 1.5, 2, 3, 5]) {
      const x = tensor(bases, { dtype });
      const expected = bases.map((base) =>
        exponent === 0 ? 0 : exponent * base ** (exponent - 1),
      );
      expectClose(grad(x.pow(exponent).sum(), [x])[0].data(), expected, 1e-6, `pow(${exponent})`);
    }
  });
});
