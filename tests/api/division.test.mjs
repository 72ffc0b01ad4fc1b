// floorDiv and mod, and the casts and shifts of 64-bit integers, whose quick paths depend on the values.
import { concat, dtypeInfo, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const { BigInt, Math, Number } = globalThis;

const wholeNumbers = (x) => Array.from(x.data(), BigInt);

describe.each(['i8', 'u16', 'i32', 'u32', 'i64', 'u64'])('%s', (dtype) => {
  const random = new Random(1);
  const { min, max, bytes } = dtypeInfo(dtype);
  const wrap = (n) => (min < 0 ? BigInt.asIntN : BigInt.asUintN)(8 * bytes, n);
  const modulo = (a, b) => (b === 0n ? 0n : ((a % b) + b) % b);
  const exact = { mod: modulo, floorDiv: (a, b) => (b === 0n ? 0n : wrap((a - modulo(a, b)) / b)) };
  const landmarks = [1n, 7n, 1000n, ...[1n, 15n, 30n, 31n, 49n, 50n, 53n, 63n].map((n) => 2n ** n)]
    .flatMap((n) => [n - 1n, n, n + 1n, -n - 1n, -n, 1n - n])
    .map(wrap);
  const ofWidth = (count, bits) =>
    random.bits(dtype, [count]).shiftRight(Math.max(0, 8 * bytes - bits));
  // Short ones first, since a long one ends the quick path.
  const x = concat([
    ofWidth(40, 9),
    ofWidth(100, 49),
    tensor(landmarks, { dtype }),
    ofWidth(61, 64),
  ]).materialize();
  const values = wholeNumbers(x);

  test.each(['floorDiv', 'mod'])('%s by a scalar', (name) => {
    for (const divisor of new Set([...landmarks, BigInt(max), ...values.slice(30, 50)])) {
      if (divisor === 0n) continue;
      const expected = values.map((value) => exact[name](value, divisor));
      expectBits(wholeNumbers(x[name](divisor)), expected, `by ${divisor}`);
    }
  });

  test.each(['floorDiv', 'mod'])('%s by a tensor, even one that is almost one value', (name) => {
    const almost = (at) => values.map((_, i) => (i === at ? 3n : 7n));
    for (const divisors of [
      almost(0),
      almost(100),
      almost(values.length - 1),
      [...values.slice(1), 0n],
    ]) {
      const expected = values.map((value, i) => exact[name](value, divisors[i]));
      expectBits(wholeNumbers(x[name](tensor(divisors, { dtype }))), expected);
    }
  });

  test('shifts by a scalar, and the cast to f64', () => {
    for (const count of [0n, 5n, 31n, 32n, 63n, 64n, 100n]) {
      expectBits(
        wholeNumbers(x.shiftLeft(count)),
        values.map((value) => wrap(value << count)),
      );
      expectBits(
        wholeNumbers(x.shiftRight(count)),
        values.map((value) => value >> count),
      );
    }
    expectBits(x.cast('f64').data(), values.map(Number));
  });
});

describe.each([
  ['f32', Math.fround],
  ['f64', (x) => x],
])('%s', (dtype, round) => {
  const random = new Random(2);

  test("floorDiv and mod take NumPy's steps, on the exact remainder", () => {
    const sign = (x) => (x < 0 || 1 / x < 0 ? -1 : 1);
    function divide(a, b) {
      let remainder = a % b;
      if (b === 0) return [a / b, remainder];
      let quotient = round(round(a - remainder) / b);
      if (remainder !== 0 && remainder < 0 !== b < 0)
        [remainder, quotient] = [round(remainder + b), round(quotient - 1)];
      if (remainder === 0) remainder = 0 * sign(b);
      if (quotient === 0) return [0 * sign(a) * sign(b), remainder];
      return [round(Math.floor(quotient) + (quotient - Math.floor(quotient) > 0.5)), remainder];
    }
    const mixed = () =>
      concat([
        random.uniform(dtype, [2000], -9, 9),
        random.bits(dtype, [1000]),
        random.awkward(dtype, [1001]),
      ]);
    const y = mixed().materialize();
    // Near whole multiples, where a rounded quotient is one too large.
    const multiples = [9, 2 ** 21, 2 ** 27].map((bound) =>
      y.mul(random.whole(dtype, [4001], -bound, bound)),
    );
    for (const x of [mixed(), ...multiples]) {
      const divisors = y.data();
      const expected = Array.from(x.data(), (a, i) => divide(a, divisors[i]));
      expectBits(
        x.floorDiv(y).data(),
        expected.map(([quotient]) => quotient),
        'floorDiv',
      );
      expectBits(
        x.mod(y).data(),
        expected.map(([, remainder]) => remainder),
        'mod',
      );
    }
  });

  test.each(['i32', 'i64'])('a cast to %s truncates and saturates', (target) => {
    const [min, max] = [dtypeInfo(target).min, dtypeInfo(target).max].map(BigInt);
    const ranges = [9, 2 ** 32, 2 ** 51, 2 ** 53, 2 ** 64].map((bound) =>
      random.uniform(dtype, [200], -bound, bound),
    );
    const x = concat([...ranges, random.awkward(dtype, [99])]).materialize();
    const cast = (a) =>
      Number.isNaN(a) ? 0n : a <= min ? min : a >= max ? max : BigInt(Math.trunc(a));
    expectBits(wholeNumbers(x.cast(target)), Array.from(x.data(), cast));
  });
});
