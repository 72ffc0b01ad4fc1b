// Exact arithmetic on intervals, which widen by just the errors that docs/secure-numbers.md states.
// An interval is [low, high], in BigInt multiples of 2^-POINT.
const POINT = 192n;
export const ONE = 1n << POINT;

export const exactly = (number) => BigInt(number * 2 ** Number(POINT));
export const point = (number) => [exactly(number), exactly(number)];
export const toNumber = (n) => Number(n) / 2 ** Number(POINT);

const ascending = (p, q) => (p < q ? -1 : p > q ? 1 : 0);
export const sorted = (values) => [...values].sort(ascending);
export const span = (ends) => [sorted(ends)[0], sorted(ends).at(-1)];
export const sizeOf = ([low, high]) => span([-low, high])[1];
export const widened = ([low, high], by) => [low - by, high + by];
const corners = (x, y, f) => span(x.flatMap((p) => y.map((q) => f(p, q))));

export const add = (x, y) => [x[0] + y[0], x[1] + y[1]];
export const neg = ([low, high]) => [-high, -low];
export const sub = (x, y) => add(x, neg(y));
export const mul = (x, y) => corners(x, y, (p, q) => (p * q) >> POINT);
/** The divisor must not hold zero. */
export const div = (x, y) => corners(x, y, (p, q) => (p << POINT) / q);
export const maximum = (x, y) => x.map((end, at) => span([end, y[at]])[1]);
export const minimum = (x, y) => neg(maximum(neg(x), neg(y)));
export const abs = (x) => maximum(maximum(x, neg(x)), [0n, 0n]);
export const sum = (xs) => xs.reduce(add);
export const floor = (x) => x.map((end) => (end >> POINT) << POINT);

/** An increasing function of `Math`, with room for the rounding of its argument and its result. */
export function through(f, x) {
  const [low, high] = x.map((end, side) => {
    const outward = (number) => number + Math.abs(number) * (side ? 2 ** -52 : -(2 ** -52));
    const finite = (number) => Math.max(-(2 ** 300), Math.min(number, 2 ** 300));
    const result = outward(finite(f(outward(finite(toNumber(end))))));
    return BigInt(Math.round(result * 2 ** Number(POINT)));
  });
  return [low, high];
}
