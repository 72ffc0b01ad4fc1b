// The arithmetic that shaders do in words: doubles against JavaScript's, and long integers against bigints.
import { assert, onGpu } from './compare.mjs';

const COUNT = 1500;
const EDGES = [0, 5e-324, 1e-310, 2 ** -1022, 1e-20, 0.5, 0.9999999999999999, 1, 1.5, 2, 2.5, 3, 10, 709.7, 745, 2 ** 52 + 1, 2 ** 63, 1e22, Number.MAX_VALUE, Infinity, NaN].flatMap((x) => [x, -x]); // prettier-ignore

const anyWords = (lib, seed) =>
  lib
    .rng(seed)
    .integers([COUNT], { high: 2n ** 64n, dtype: 'u64' })
    .data();

/** Every pair of edges, then unrelated pairs, pairs of like size, and moderate ones. */
function pairs(lib) {
  const [left, right] = [1, 2].map((seed) => new Float64Array(anyWords(lib, seed).buffer));
  const [near, other] = [3, 4].map((seed) => lib.rng(seed).normal([COUNT]).data());
  return [
    [...EDGES.flatMap((x) => EDGES.map(() => x)), ...left, ...left, ...near.map((x) => 20 * x)],
    [
      ...EDGES.flatMap(() => EDGES),
      ...right,
      ...left.map((x, i) => x * near[i]),
      ...other.map((x) => 30 * x),
    ],
  ].map((values) => Float64Array.from(values));
}

async function assertTable(lib, table, inputs, ulps = 0) {
  const tensors = inputs.map((input) => lib.tensor(input));
  const results = await onGpu(
    lib,
    Object.keys(table).join(),
    Object.values(table).map(([build]) => build(...tensors)),
  );
  Object.entries(table).forEach(([label, [, reference]], which) =>
    results[which].data().forEach((got, i) => {
      const operands = inputs.map((input) => input[i]);
      const want = reference(...operands);
      const isClose =
        ulps > 0 &&
        got !== want &&
        Math.abs(got - want) <= ulps * Math.max(Math.abs(want) * 2 ** -52, 5e-324);
      assert(
        Object.is(got, want) || (isClose && Number.isFinite(want)),
        `${label} of ${operands} is ${got}, expected ${want}`,
      );
    }),
  );
}

/** Python's `%`. */
function modulo(a, b) {
  const rest = a % b;
  if (rest === 0) return b < 0 || Object.is(b, -0) ? -0 : 0;
  return rest < 0 === b < 0 ? rest : rest + b;
}

export async function doubles(lib) {
  const exact = {
    add: [(a, b) => a.add(b), (a, b) => a + b],
    mul: [(a, b) => a.mul(b), (a, b) => a * b],
    div: [(a, b) => a.div(b), (a, b) => a / b],
    mod: [(a, b) => a.mod(b), modulo],
    sqrt: [(a) => a.sqrt(), Math.sqrt],
    floor: [(a) => a.floor(), Math.floor],
    less: [(a, b) => a.less(b), (a, b) => Number(a < b)],
    'a cast to f32': [(a) => a.cast('f32'), Math.fround],
  };
  await assertTable(lib, exact, pairs(lib));
  // Where JavaScript gives NaN for a power of 1, C gives 1.
  const power = (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b);
  const functions = {
    ...Object.fromEntries(
      ['exp', 'log', 'sin', 'cos'].map((name) => [name, [(a) => a[name](), (a) => Math[name](a)]]),
    ),
    pow: [(a, b) => a.pow(b), power],
  };
  await assertTable(lib, functions, pairs(lib), 4);
}

export async function longIntegers(lib) {
  const [words, others] = [5, 6].map((seed) => anyWords(lib, seed));
  const edges = [0n, 1n, -1n, 7n, 2n ** 31n, -(2n ** 32n), 2n ** 63n - 1n, -(2n ** 63n)];
  const shortened = (word) => BigInt.asIntN(1 + Number(word % 64n), word >> 6n);
  const inputs = [
    [...edges.flatMap((x) => edges.map(() => x)), ...words],
    [...edges.flatMap(() => edges), ...Array.from(others, shortened)],
  ].map((values) => BigInt64Array.from(values));
  const wrapped = (reference) => (a, b) => BigInt.asIntN(64, reference(a, b));
  const floored = (a, b) => (b === 0n ? 0n : a / b - BigInt(a % b !== 0n && a < 0n !== b < 0n));
  const table = {
    'a * b - a': [(a, b) => a.mul(b).sub(a), wrapped((a, b) => a * b - a)],
    floorDiv: [(a, b) => a.floorDiv(b), wrapped(floored)],
    mod: [(a, b) => a.mod(b), (a, b) => (b === 0n ? 0n : a - b * floored(a, b))],
    shiftRight: [(a, b) => a.shiftRight(b.and(63)), (a, b) => a >> (b & 63n)],
    'a cast to f64': [(a) => a.cast('f64'), (a) => Number(a)],
  };
  await assertTable(lib, table, inputs);
}
