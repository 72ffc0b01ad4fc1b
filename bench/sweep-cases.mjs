// Families of neighbouring cases for the sweep. Each case has a label, its units of work, and a
// function that builds its graph.
import { arange } from '../dist/index.js';

const count = (shape) => shape.reduce((product, size) => product * size, 1);
const spell = (shape) => `[${shape.join(', ')}]`;

// Scattered values from 0 to 100.
const filled = (shape, dtype = 'f32') =>
  arange(count(shape))
    .mul(12.9898)
    .sin()
    .mul(43758.5)
    .abs()
    .mod(100)
    .cast(dtype)
    .reshape(shape)
    .materialize();

function product([m, k, n], { batch = [], dtype, transposed = '' } = {}) {
  const operand = (side, rows, columns) =>
    transposed.includes(side)
      ? filled([columns, rows], dtype).transpose()
      : filled([...batch, rows, columns], dtype);
  const [a, b] = [operand('a', m, k), operand('b', k, n)];
  // Moving an element costs about as much as eight multiply-adds, and is most of a thin product.
  const work = count(batch) * (m * k * n + 8 * (m * k + k * n + m * n));
  const label = [spell([...batch, m, k, n]), dtype, transposed && `${transposed} transposed`];
  return { label: label.filter(Boolean).join(' '), work, build: () => a.matmul(b) };
}

const shapes = [
  [512, 512, 512], [509, 503, 499], [1031, 257, 127], [4096, 16, 512], [4096, 512, 16], [16, 512, 4096],
  [2, 1024, 2048], [2048, 1024, 2], [2048, 2, 1024], [1, 2048, 2048], [2048, 2048, 1], [2048, 1, 2048],
  [1, 2e6, 1], [3, 5e5, 3], [5e5, 3, 3], [3, 3, 5e5], [5e5, 3, 1], [1e5, 17, 17], [64, 3e4, 64],
]; // prettier-ignore
const transposable = [[512, 512, 512], [1, 2048, 2048], [2048, 2048, 1], [4, 1024, 2048], [3, 5e5, 3], [5e5, 3, 3]]; // prettier-ignore

function unary(shape, label, build, dtype) {
  const x = filled(shape, dtype);
  return {
    label: [spell(shape), label, dtype].filter(Boolean).join(' '),
    work: count(shape),
    build: () => build(x),
  };
}

const reducible = [[2e6], [1448, 1448], [7e5, 3], [3, 7e5], [1e5, 20], [20, 1e5], [2e4, 100], [128, 128, 128], [800, 800, 3]]; // prettier-ignore

const everyAxis = (operation, chosen = reducible) =>
  chosen.flatMap((shape) =>
    shape.map((_, axis) => unary(shape, `axis ${axis}`, (x) => x[operation](axis))),
  );

function broadcast(left, right) {
  const [a, b] = [filled(left), filled(right)];
  const build = () => a.mul(b).add(1);
  return { label: `${spell(left)} with ${spell(right)}`, work: build().size, build };
}

const side = [1448, 1448];
const DTYPES = ['i8', 'u8', 'i16', 'u16', 'i32', 'u32', 'i64', 'u64', 'f16', 'f32', 'f64'];
const tenfold = (build) => [1e4, 1e5, 1e6, 1e7].map((size) => unary([size], '', build));

export const families = [
  {
    name: 'matmul shapes',
    unit: 'multiply-add',
    cases: () => [
      ...shapes.map((shape) => product(shape)),
      ...transposable.flatMap((shape) =>
        ['a', 'b'].map((transposed) => product(shape, { transposed })),
      ),
      ...[2, 3, 4, 7, 8, 13, 16, 32].map((n) =>
        product([n, n, n], { batch: [Math.round(5e5 / n ** 2)] }),
      ),
    ],
  },
  {
    name: 'matmul dtypes',
    unit: 'multiply-add',
    cases: () => [...DTYPES, 'u128'].map((dtype) => product([256, 256, 256], { dtype })),
  },
  {
    name: 'matvec dtypes',
    unit: 'multiply-add',
    cases: () => DTYPES.map((dtype) => product([4096, 384, 1], { dtype })),
  },
  {
    name: 'sum',
    unit: 'element',
    cases: () => [
      ...everyAxis('sum'),
      ...[null, 0, 1].map((axis) =>
        unary(side, `transposed, axis ${axis}`, (x) => x.transpose().sum(axis)),
      ),
      unary([128, 128, 128], 'axes 0 and 2', (x) => x.sum([0, 2])),
    ],
  },
  { name: 'max', unit: 'element', cases: () => everyAxis('max') },
  { name: 'argmax', unit: 'element', cases: () => everyAxis('argmax') },
  { name: 'softmax', unit: 'element', cases: () => everyAxis('softmax', reducible.slice(0, 7)) },
  { name: 'cumsum', unit: 'element', cases: () => everyAxis('cumsum', reducible.slice(0, 7)) },
  {
    name: 'broadcast',
    unit: 'element',
    cases: () => [
      ...[side, [7e5, 3], [3, 7e5], [1e5, 20], [1e4, 200]].flatMap(([rows, columns]) => [
        broadcast([rows, columns], [columns]),
        broadcast([rows, columns], [rows, 1]),
        broadcast([rows, 1], [columns]),
      ]),
      broadcast(side, side),
      broadcast([128, 128, 128], [128, 1, 128]),
      unary(side, 'plus its transpose', (x) => x.add(x.transpose())),
      unary([2e6], 'plus its reverse', (x) => x.add(x.flip(0))),
    ],
  },
  {
    name: 'elementwise dtypes',
    unit: 'element',
    cases: () =>
      [...DTYPES, 'bf16'].map((dtype) => unary([1e6], '', (x) => x.mul(3).add(x), dtype)),
  },
  {
    name: 'sort rows',
    unit: 'element',
    cases: () =>
      [3, 10, 60, 70, 300, 5000, 5e5].map((n) =>
        unary([Math.round(5e5 / n), n], '', (x) => x.sort()),
      ),
  },
  { name: 'scaling of tanh', unit: 'element', cases: () => tenfold((x) => x.mul(0.01).tanh()) },
  { name: 'scaling of sort', unit: 'element', cases: () => tenfold((x) => x.sort()) },
  { name: 'scaling of topk', unit: 'element', cases: () => tenfold((x) => x.topk(10)) },
];
