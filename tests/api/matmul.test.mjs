// Every path of the matrix product, on values whose products are exact in any order.
import { dim, scope, slot, tensor } from 'lazuli';
import { expectValues } from './support/compare.mjs';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { FLOATS, NUMBERS, Random } from './support/random.mjs';
import { positions, wrapperFor } from './support/reference.mjs';

await startEngine();
const { imul } = Math;

const SIZES = {
  tiny: [
    [1, 1, 1],
    [3, 4, 4],
    [301, 3, 3],
    [8, 8, 16],
  ],
  vector: [
    [1, 67, 131],
    [131, 67, 1],
    [1, 4099, 5],
    [7, 4099, 1],
    [1, 20_011, 1],
    [1, 9, 5003],
    [5003, 9, 1],
  ],
  blocked: [
    [2, 33, 9],
    [13, 17, 19],
    [67, 35, 131],
    [5, 2311, 11],
    [521, 5, 35],
    [7, 5, 2053],
  ],
};

/** The exact product, wrapped as `dtype` wraps. */
function product(a, b, m, k, n, dtype) {
  const isWide = typeof a[0] === 'bigint';
  const isFloat = FLOATS.includes(dtype);
  const result = [];
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let sum = isWide ? 0n : 0;
      for (let p = 0; p < k; p++)
        sum += isWide || isFloat ? a[i * k + p] * b[p * n + j] : imul(a[i * k + p], b[p * n + j]);
      result.push(sum);
    }
  }
  return isFloat ? result : result.map(wrapperFor(dtype));
}

// Sums of -1, 0 and 1 stay within f16's whole numbers.
const operand = (random, dtype, shape) =>
  FLOATS.includes(dtype) ? random.whole(dtype, shape, -1, 1) : random.bits(dtype, shape);

const layoutsOf = (x) => [
  x,
  x.transpose().asContiguous().materialize().transpose(),
  x.flip().pad(1).materialize().slice('-2:0:-1', '-2:0:-1'),
];

function checkProducts(sizes, left, right, dtype) {
  const random = new Random(1);
  for (const [m, k, n] of sizes) {
    scope(() => {
      const [a, b] = [operand(random, left, [m, k]), operand(random, right, [k, n])];
      const expected = product(a.data(), b.data(), m, k, n, dtype);
      for (const x of layoutsOf(a)) {
        for (const y of [...layoutsOf(b), b.packed()]) {
          expectValues(
            x.matmul(y, { dtype }).data(),
            expected,
            `[${m}, ${k}, ${n}] by strides [${x.strides}], [${y.strides}]`,
          );
        }
      }
    });
  }
}

describe.each(Object.entries(SIZES))('the %s path', (_, sizes) => {
  test.each([...NUMBERS, 'u128'])('%s', (dtype) => checkProducts(sizes, dtype, dtype, dtype));

  test.each([
    ['i8', 'i8'],
    ['u8', 'i8'],
    ['i8', 'u8'],
    ['u8', 'u8'],
    ['i16', 'u8'],
  ])('%s by %s widens to i32', (left, right) => checkProducts(sizes, left, right, 'i32'));

  test('with an epilogue', () => {
    const random = new Random(2);
    for (const [m, k, n] of sizes) {
      const [a, b, bias, other] = [[m, k], [k, n], [n], [n, m]].map((shape) =>
        random.whole('f32', shape),
      );
      const [biases, others, mirror] = [bias.data(), other.data(), positions([m, n], [1, m])];
      const sums = product(a.data(), b.data(), m, k, n, 'f32').map(
        (sum, at) => sum + biases[at % n],
      );
      const layer = a.matmul(b).add(bias);
      expectValues(
        layer.relu().sub(other.transpose()).data(),
        sums.map((sum, at) => Math.max(sum, 0) - others[mirror[at]]),
      );
      expectValues(
        layer.greater(0).data(),
        sums.map((sum) => +(sum > 0)),
        'a narrower result',
      );
      expectValues(layer.cast('f64').data(), sums, 'a wider result');
    }
  });
});

test.each(['f32', 'f64', 'i8'])('%s across several blocks in every direction', (dtype) => {
  checkProducts([[139, 531, 277]], dtype, dtype, dtype === 'i8' ? 'i32' : dtype);
});

test.each([
  [
    [70, 3, 3],
    [70, 3, 3],
  ],
  [
    [5, 19, 23],
    [5, 23, 21],
  ],
  [
    [5, 19, 23],
    [1, 23, 21],
  ],
  [
    [1, 19, 23],
    [5, 23, 21],
  ],
  [
    [4, 1, 40],
    [4, 40, 33],
  ],
])('batches of %j by %j', (left, right) => {
  const random = new Random(3);
  const [a, b] = [random.whole('f32', left), random.whole('f32', right)];
  const expected = Array.from({ length: Math.max(left[0], right[0]) }, (_, i) =>
    product(
      a.slice(i % left[0]).data(),
      b.slice(i % right[0]).data(),
      left[1],
      left[2],
      right[2],
      'f32',
    ).map((sum) => sum + 1),
  ).flat();
  expectValues(a.matmul(b).add(1).data(), expected);
  expectValues(a.matmul(b.packed()).add(1).data(), expected, 'packed');
});

test.each(['f32', 'f64', 'i32'])('batches of small %s transforms', (dtype) => {
  const random = new Random(9);
  const sizes = [1, 2, 3, 4, 5];
  for (const [m, k, n] of sizes.flatMap((m) => sizes.flatMap((k) => sizes.map((n) => [m, k, n])))) {
    scope(() => {
      // The slices make a batch of two levels, which cannot be walked as one.
      const a = random.whole(dtype, [2, 6, m, k]).slice(null, [1, 6]);
      const b = random.whole(dtype, [2, 5, k, n]).flip(1);
      const expected = [0, 1]
        .flatMap((i) => sizes.map((j) => [i, j - 1]))
        .flatMap((at) => product(a.slice(...at).data(), b.slice(...at).data(), m, k, n, dtype));
      expectValues(a.matmul(b).data(), expected, `${m} by ${k} by ${n}`);
    });
  }
});

test('NaN and infinity reach only the outputs that use them', () => {
  for (const [m, k, n] of Object.values(SIZES).flat()) {
    const values = new Float32Array(m * k).fill(1);
    values[k * (m - 1)] = Infinity;
    const b = new Random(4).whole('f32', [k, n]);
    expectValues(
      tensor(values, { shape: [m, k] })
        .matmul(b)
        .data(),
      product(values, b.data(), m, k, n, 'f32'),
      `${[m, k, n]}`,
    );
  }
});

describe('packed weights', () => {
  const random = new Random(5);
  const [x, w] = [random.whole('f32', [20, 40]), random.whole('f32', [40, 50])];
  const expected = product(x.data(), w.data(), 20, 40, 50, 'f32');

  test('equal the tensor, and keep its packed form', () => {
    let packed;
    expect(costOf(() => (packed = w.packed())).liveBytes).toBeGreaterThanOrEqual(4 * w.size);
    expect(packed.toArray()).toEqual(w.toArray());
    expect(costOf(() => packed.packed())).toMatchObject({ liveBytes: 0, cpuSteps: 0 });
    expect(opsOf(x.matmul(packed))).toEqual([['matmul']]);
  });

  test('are not used for a view of them', () => {
    expectValues(x.flip(1).matmul(w.packed().flip(0)).data(), expected);
    expectValues(
      w.packed().transpose().matmul(x.transpose().packed()).transpose().data(),
      expected,
    );
  });

  test('are made once by a skeleton', () => {
    const rows = slot([dim('n'), 40], 'f32');
    let skeleton;
    expect(
      costOf(() => (skeleton = rows.matmul(w).intoSkeleton([rows]))).liveBytes,
    ).toBeGreaterThanOrEqual(4 * w.size);
    for (const count of [1, 2, 20]) {
      const input = x.slice([0, count]);
      expect(costOf(() => skeleton.run([input])).cpuSteps).toBe(1);
      expectValues(skeleton.run([input]).data(), expected.slice(0, 50 * count));
    }
  });
});
