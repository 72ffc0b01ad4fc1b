import { inspect } from 'node:util';
import { arange, dim, slot, tensor, zeros } from 'lazuli';
import { costOf, startEngine } from './support/engine.mjs';
import { DTYPES } from './support/random.mjs';

await startEngine();

const valuesOf = (x) => String(x).split('\n').slice(1).join('\n');

test('a tensor prints its dtype, shape and aligned values, in inspect too', () => {
  const x = tensor(
    [
      [1, 2.5],
      [-30, 0.1],
    ],
    { dtype: 'f32' },
  );
  expect(String(x)).toMatch(/f32.*\[2, 2\]/);
  expect(valuesOf(x)).toBe('[[  1, 2.5],\n [-30, 0.1]]');
  expect(inspect(x)).toBe(String(x));
  expect(inspect({ n: dim('n').add(1) })).toBe('{ n: n + 1 }');
});

test('special values', () => {
  expect(valuesOf(tensor([NaN, -Infinity, -0, 1e-30, 1e30]))).toMatch(
    /NaN, -Infinity, +-0, +1e-30, +1e\+30/,
  );
  expect(valuesOf(tensor([true, false]))).toBe('[ true, false]');
  expect(valuesOf(tensor(2n ** 63n - 1n))).toBe('9223372036854775807');
  expect(valuesOf(tensor([[], []]))).toBe('[]');
});

test.each(DTYPES)('a large %s tensor is summarised, and printing leaks nothing', (dtype) => {
  const x = tensor([1], { dtype })
    .broadcast([2 ** 20, 2 ** 20])
    .materialize();
  let text;
  expect(costOf(() => (text = String(x))).liveBytes).toBe(0);
  expect(text).toMatch('...');
  expect(text.length).toBeLessThan(1000);
});

test('a summary shows both ends', () => {
  expect(valuesOf(arange(2000).materialize())).toMatch(
    /^\[ +0, +1, +2, \.\.\., 1997, 1998, 1999\]$/,
  );
});

test('a tensor of high rank is summarised too', () => {
  expect(String(zeros(Array(16).fill(2)).materialize()).length).toBeLessThan(100_000);
});

test('a promise prints its shape and dtype without running', () => {
  const cached = arange(3).cache();
  const cost = costOf(() => {
    for (const value of [arange(3), cached]) expect(String(value)).toMatch(/Promise f64\[3\]$/);
    expect(String(slot([dim('n'), 2], 'u8').neg())).toMatch(/u8\[n, 2\]$/);
  });
  expect(cost.cpuSteps).toBe(0);
  cached.materialize();
  expect(valuesOf(cached)).toBe('[0, 1, 2]');
});
