// Transforms against the definition. Errors are measured against the size of the whole spectrum.
import { beforeAll, expect, test } from '@jest/globals';
import { complex, dim, fft, linalg, slot, tensor, zeros } from 'lazuli';
import { expectBits, expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { distance, EPSILON, listOf } from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

// Jest makes globals slow to reach.
const { cos, sin, PI } = Math;
const random = new Random(62);
const fromPairs = (pairs) => complex(pairs.slice('...', 0), pairs.slice('...', 1));
const toPairs = (z) => z.unsqueeze(-1).bitcast(z.real().dtype);
const gap = (z, w) => distance(toPairs(z), toPairs(w));

/** Some bins of one complex row, by compensated sums. */
function binsOf(row, bins) {
  const values = row.data();
  const n = values.length / 2;
  return bins.map((k) => {
    const [sums, lost] = [new Float64Array(2), new Float64Array(2)];
    const add = (part, term) => {
      const next = sums[part] + (term - lost[part]);
      lost[part] = next - sums[part] - (term - lost[part]);
      sums[part] = next;
    };
    for (let j = 0, turn = 0; j < n; j++, turn = (turn + k) % n) {
      const angle = (-2 * PI * (2 * turn > n ? turn - n : turn)) / n;
      const real = cos(angle);
      const imaginary = sin(angle);
      add(0, values[2 * j] * real - values[2 * j + 1] * imaginary);
      add(1, values[2 * j] * imaginary + values[2 * j + 1] * real);
    }
    return [...sums];
  });
}

function checkLength(dtype, rows, n, binCount) {
  const bound = 4 * Math.log2(2 * n) * EPSILON[dtype];
  const pickBins = (count) => listOf(Math.min(count, binCount), (i) => (i * 7919 + count - 1) % count); // prettier-ignore
  const checkBins = (spectrum, signal) => {
    const bins = pickBins(spectrum.shape[1]);
    const row = signal.slice(-1);
    expect(
      distance(toPairs(spectrum.slice(-1).take(bins)), tensor(binsOf(row, bins))),
    ).toBeLessThan(bound * linalg.norm(row.abs()).item());
  };
  const z = fromPairs(random.uniform(dtype, [rows, n, 2])).materialize();
  const spectrum = fft.fft(z).materialize();
  checkBins(spectrum, z);
  expect(gap(fft.ifft(spectrum), z)).toBeLessThan(bound);
  const x = z.real().materialize();
  const half = fft.rfft(x).materialize();
  checkBins(half, complex(x, 0));
  expect(distance(fft.irfft(half, { n }), x)).toBeLessThan(bound);
}

test.each(['f32', 'f64'])('every short length, and each kind of factor, in %s', (dtype) => {
  for (const n of [...listOf(36, (i) => i + 1), 49, 61, 67, 122, 134, 210, 512, 1009, 1024])
    checkLength(dtype, 1 + (n % 3), n, 40);
});

test.each([
  ['f32', 3, 2 ** 17],
  ['f64', 1, 88200],
  ['f64', 2, 65537],
  ['f32', 1, 2 * 40009],
])('%s, %i rows of %i, which run in phases', (dtype, rows, n) => checkLength(dtype, rows, n, 2));

test('a row has the same bits whatever is beside it, and along any axis', () => {
  for (const n of [64, 67]) {
    const x = random.uniform('f32', [301, n]).withSlice([0], NaN).materialize();
    const all = fft.rfft(x).materialize();
    for (const row of [1, 150, 300])
      expectBits(all.slice(row).data(), fft.rfft(x.slice(row)).data());
    const down = fft.rfft(x.transpose().asContiguous(), { axis: 0 });
    expectBits(down.transpose().data(), all.data());
  }
});

test('frames are read in place', () => {
  const frames = random.uniform('f32', [1000]).slidingWindow(128, { step: 33 });
  expect(fft.rfft(frames).explain().steps).toHaveLength(1);
  expectBits(fft.rfft(frames).data(), fft.rfft(frames.asContiguous()).data());
});

test('simple spectra are exact', () => {
  expect(toPairs(fft.rfft(tensor([1, 2, 3, 4]))).toArray()).toEqual([[10, 0], [-2, 2], [-2, 0]]); // prettier-ignore
  expect(fft.irfft(complex(tensor([8, 0, 0]), tensor([NaN, 0, NaN]))).toArray()).toEqual([2, 2, 2, 2]); // prettier-ignore
});

test.each(['f32', 'f64'])("a real signal's first and Nyquist bins are real, in %s", (dtype) => {
  for (const n of [...listOf(140, (i) => i + 1), 1009, 2 * 1009, 65536, 2 * 40009]) {
    const rows = random.uniform(dtype, [3, n], -2, 1).withSlice([2, 0], Infinity);
    const spectrum = fft.rfft(rows).materialize();
    for (const bin of n % 2 === 0 ? [0, n / 2] : [0])
      expectBits(spectrum.slice(null, bin).imag().data(), [0, 0, 0], `bin ${bin} of ${n}`);
  }
});

test.each([
  ['f32', 127, -140],
  ['f64', 1023, -1060],
])('%s has its whole range, and each row its own scale', (dtype, top, bottom) => {
  for (const n of [2, 15, 64, 67, 134, 70000]) {
    for (const name of ['fft', 'ifft', 'rfft', 'irfft']) {
      const bins = name === 'irfft' ? Math.floor(n / 2) + 1 : n;
      const x = random.whole(dtype, [1, bins, ...(name === 'rfft' ? [] : [2])], 1, 3);
      const transform = (given) => {
        const result = fft[name](name === 'rfft' ? given : fromPairs(given), { n });
        return name === 'irfft' ? result : toPairs(result);
      };
      const usual = transform(x).cast('f64').materialize();
      // Scaling by a power of two is exact, and so changes nothing but the last rounding.
      const peak = Math.max(3, usual.maxAbs().item());
      const scales = tensor([2 ** (top - Math.floor(Math.log2(peak))), 2 ** bottom, 1]);
      const scaled = (y) =>
        y.mul(scales.reshape([3, ...y.shape.slice(1).map(() => 1)])).cast(dtype);
      expectValues(transform(scaled(x)).data(), scaled(usual).data(), `${name} of ${n}`);
    }
  }
  const largest = tensor(2 ** top, { dtype }).broadcast([4]);
  expect(toPairs(fft.ifft(largest)).toArray()).toEqual([[2 ** top, 0], [0, 0], [0, 0], [0, 0]]); // prettier-ignore
});

test('the parts that irfft ignores do not set its scale', () => {
  const t = 2 ** -100;
  const bins = fromPairs(
    tensor([4 * t, 1e38, 0, 0, 0, -Infinity], { dtype: 'f32', shape: [3, 2] }),
  );
  expect(fft.irfft(bins).toArray()).toEqual([t, t, t, t]);
  expect(fft.irfft(bins, { n: 1 }).toArray()).toEqual([4 * t]);
});

test('a product of spectra is a circular convolution', () => {
  const [a, b] = [tensor([1, 2, 3, 0]), tensor([0, 1, 0.5, 0])];
  expect(fft.irfft(fft.rfft(a).mul(fft.rfft(b))).toArray()).toEqual([1.5, 1, 2.5, 4]);
});

test('n may be a symbol, and crops or pads as the run requires', () => {
  const x = slot([dim('n')], 'f64');
  const fixed = fft.rfft(x, { n: 8 }).intoSkeleton([x]);
  const doubled = fft.irfft(fft.rfft(x), { n: dim('n').mul(2) }).intoSkeleton([x]);
  for (const n of [3, 8, 13]) {
    const input = random.uniform('f64', [n]);
    expectBits(fixed.run([input]).data(), fft.rfft(input, { n: 8 }).data());
    expectBits(doubled.run([input]).data(), fft.irfft(fft.rfft(input), { n: 2 * n }).data());
  }
  expect(codeOf(() => doubled.run([zeros([0]).materialize()]))).toBe('SlotMismatch');
});

test('a length too large for memory is refused at once', () => {
  expect(codeOf(() => fft.rfft(tensor([1]), { n: 2 ** 29 + 1 }).materialize())).toBe('OutOfMemory');
});
