import { arange, dim, eye, fft, linalg, slot, Tensor, tensor, zeros } from 'lazuli';
import { costOf, startEngine } from '../api/support/engine.mjs';
import { codeOf, errorOf } from '../api/support/errors.mjs';
import { DTYPES, Random } from '../api/support/random.mjs';

await startEngine();

const all = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);
const textOf = (html) => html.replace(/<[^>]*>/g, '');
const rowsOf = (html) =>
  all(html, /<tr>(.*?)<\/tr>/g).map((row) => all(row, /<t[hd][^>]*>(.*?)</g));

/** The lightness of each cell of a heat map, which is NaN for the mark of a value that is not finite. */
function shadesOf(html) {
  const shades = [];
  for (const [, colour, path] of html.matchAll(/<path stroke="(.*?)" d="(.*?)"/g)) {
    for (const run of all(path, /M([^M]+)/g)) {
      const [x, y, length] = run.split(/[ h]/).map(Number);
      for (let i = 0; i < length; i++)
        (shades[y] ??= [])[x + i] = Number(/([\d.]+)%/.exec(colour)?.[1]);
    }
  }
  return shades;
}

describe('tables', () => {
  test('have the indices as headings', () => {
    expect(
      rowsOf(
        tensor([
          [1, 2.5],
          [-0, NaN],
        ]).toHtml(),
      ),
    ).toEqual([
      ['', '0', '1'],
      ['0', '1', '2.5'],
      ['1', '-0', 'NaN'],
    ]);
    expect(rowsOf(tensor([true, false]).toHtml())).toEqual([
      ['0', '1'],
      ['true', 'false'],
    ]);
    expect(textOf(tensor(2n ** 62n).toHtml())).toBe('Tensor i64[]4611686018427387904');
    expect(textOf(tensor([[], []]).toHtml())).toMatch(/\[2, 0\]no elements/);
  });

  test('put every element shown under its own indices, at any shape', () => {
    const random = new Random(1);
    for (let trial = 0; trial < 40; trial++) {
      const shape = Array.from({ length: 2 + random.below(3) }, () =>
        random.pick([1, 2, 5, 13, 30]),
      );
      const count = shape.reduce((a, b) => a * b);
      const x = arange(count, { dtype: 'i32' }).reshape(shape).materialize();
      const [[, ...columns], ...rows] = rowsOf(x.toHtml({ as: 'table' }));
      const shown = rows
        .filter((row) => row.length > 1)
        .flatMap(([path, ...cells]) =>
          cells
            .map((cell, at) => [cell, [...path.split(', '), columns[at]]])
            .filter(([cell]) => cell !== '…'),
        );
      const flatten = (index) =>
        index.reduce((flat, at, axis) => flat * shape[axis] + Number(at), 0);
      expect(shown.map(([cell]) => Number(cell))).toEqual(shown.map(([, index]) => flatten(index)));
      expect(shown.at(-1)[0]).toBe(String(count - 1));
      expect(shown.length).toBeLessThanOrEqual(24 * 12);
    }
  });
});

describe('heat maps', () => {
  test('are the default for a large matrix, and put each cell in its place', () => {
    const shades = shadesOf(eye(20).slice([0, 15]).flip(0).materialize().toHtml());
    const [dark, light] = [Math.min(...shades.flat()), Math.max(...shades.flat())];
    expect(light - dark).toBeGreaterThan(50);
    const row = (y) => Array.from({ length: 20 }, (_, x) => (x === 14 - y ? light : dark));
    expect(shades).toEqual(Array.from({ length: 15 }, (_, y) => row(y)));
    expect(zeros([1000, 3]).materialize().toHtml()).toMatch('<table');
  });

  test.each([
    [[-1.7e308, 0, 1.7e308], 'f64'],
    [[0, 5e-324, 1e-323], 'f64'],
    [[2n ** 100n, 2n ** 100n + 1n, 2n ** 100n + 2n], 'u128'],
    [[-128, 0, 127], 'i8'],
  ])('grow lighter along %s', (values, dtype) => {
    const [[low, middle, high]] = shadesOf(tensor(values, { dtype }).toHtml({ as: 'heatmap' }));
    expect([low < middle, middle < high]).toEqual([true, true]);
  });

  test('mark what is not finite, and leave it out of the range', () => {
    const html = tensor([NaN, -2, Infinity, 7]).toHtml({ as: 'heatmap' });
    expect(shadesOf(html)[0].map(Number.isNaN)).toEqual([true, false, true, false]);
    expect(textOf(html)).toMatch(/-2 +7 NaN or infinite/);
    expect(shadesOf(tensor(NaN).toHtml({ as: 'heatmap' }))).toEqual([[NaN]]);
  });

  test('say when they are a sample', () => {
    const html = new Random(2).uniform('f32', [1000, 256]).toHtml();
    expect(textOf(html)).toMatch('a sample: [::8, ::2]');
    expect(shadesOf(html).flat()).toHaveLength(125 * 128);
    expect(html.length).toBeLessThan(200_000);
  });
});

describe('plans', () => {
  const x = tensor(
    [
      [1, 2],
      [3, 4],
    ],
    { dtype: 'f32' },
  );
  const labelsOf = (html) => all(html, /<text[^>]*>(.*?)<\/text>/g).map(textOf);

  test('list their edges', () => {
    const { steps } = x
      .matmul(x)
      .add(1)
      .sort()
      .sub(arange(2, { dtype: 'f32' }).materialize())
      .explain();
    expect(steps).toMatchObject([
      {
        inputs: [{ shape: [2, 2], dtype: 'f32' }, { shape: [] }],
        ops: ['matmul', 'add'],
        operands: [
          [0, 0],
          [2, 1],
        ],
      },
      { inputs: [], ops: ['sort'], operands: [[3]] },
      { inputs: [{ shape: [2] }], ops: ['sub'], operands: [[4, 5]] },
    ]);
    expect(x.transpose().asContiguous().explain().steps).toMatchObject([
      { ops: ['copy'], operands: [[0]] },
    ]);
    expect(arange(3).explain().steps[0].operands[0]).toContain(-1);
  });

  test('name each routine', () => {
    const opsOf = (result) =>
      [result]
        .flat()[0]
        .explain()
        .steps.flatMap((step) => step.ops);
    for (const name of ['inv', 'det', 'cholesky', 'qr', 'eigh', 'svd'])
      expect(opsOf(linalg[name](x))).toContain(name);
    for (const name of ['solve', 'lstsq']) expect(opsOf(linalg[name](x, x))).toContain(name);
    for (const name of ['fft', 'ifft', 'rfft', 'irfft'])
      expect(opsOf(fft[name](x))).toContain(name);
  });

  test('have edges that spell out the expression that was built', () => {
    const random = new Random(3);
    const start = random.uniform('f32', [4, 4]);
    for (let trial = 0; trial < 50; trial++) {
      const built = [[start, 'x']];
      for (let i = 0; i < 8; i++) {
        const [[a, left], [b, right]] = [built.at(-1), random.pick(built)];
        const op = random.pick(['sub', 'div', 'matmul', 'tanh', 'sort', 'sum']);
        if (op === 'sum')
          built.push([a.sub(b.sum(1, { keepDims: true })), `sub(${left},sum(${right}))`]);
        else if (op === 'tanh' || op === 'sort') built.push([a[op](), `${op}(${left})`]);
        else built.push([a[op](b), `${op}(${left},${right})`]);
      }
      const values = [];
      for (const { inputs, ops, operands } of built.at(-1)[0].explain().steps) {
        values.push(...inputs.map(() => 'x'));
        ops.forEach((op, at) =>
          values.push(`${op}(${operands[at].map((value) => values[value])})`),
        );
      }
      expect(values.at(-1)).toBe(built.at(-1)[1]);
    }
  });

  test('are drawn for a promise, which does not run', () => {
    const cached = x.mul(2).tanh().sum(1).cache();
    let html;
    expect(costOf(() => (html = cached.toHtml())).cpuSteps).toBe(0);
    expect(cached.getCache()).toBeUndefined();
    expect(labelsOf(html).slice(0, 5)).toEqual([
      'input f32[2, 2]',
      'step 1 · CPU · 3 fused',
      'mul (scalar)',
      'tanh',
      'sum → f32[2]',
    ]);
    cached.materialize();
    expect(cached.toHtml()).toMatch('<table');
    expect(
      labelsOf(
        slot([dim('n'), 2], 'u8')
          .neg()
          .toHtml(),
      ).at(-1),
    ).toBe('neg → u8[n, 2]');
    expect(textOf(x.transpose().toHtml())).toMatch('nothing to compute');
  });

  test('are bounded for a very deep graph', () => {
    let deep = x;
    for (let i = 0; i < 50_000; i++) deep = i % 100 === 0 ? deep.sort() : deep.add(x);
    const html = deep.toHtml();
    expect(labelsOf(html)).toContain(`⋮ ${50_001 - 48} more`);
    expect(html).not.toMatch(/NaN|undefined/);
    expect(html.length).toBeLessThan(20_000);
  });

  test('keep text as text', () => {
    const plan = x.neg().explain();
    Object.assign(plan.steps[0], { why: '</title><b>"', ops: ['<i>'], shape: ['<u>&'] });
    expect(plan.toHtml()).not.toMatch(/<[iu]>|<b>"|&\]/);
    expect(plan.toHtml()).toMatch('&#60;u&#62;&#38;');
    expect(codeOf(() => dim('<b>'))).toBe('InvalidArgument');
  });
});

test.each(DTYPES)('a %s view of 2^52 elements is shown with no copy and no leak', (dtype) => {
  const huge = tensor([1], { dtype })
    .broadcast([2 ** 26, 2 ** 26])
    .materialize();
  for (const as of ['table', 'heatmap']) {
    let html;
    expect(costOf(() => (html = huge.toHtml({ as }))).liveBytes).toBe(0);
    expect(html.length).toBeLessThan(5000);
  }
});

test('a tensor of the greatest rank is summarised', () => {
  expect(rowsOf(zeros(Array(16).fill(2)).materialize().toHtml()).length).toBeLessThan(50);
});

test("Jupyter's symbol gives text and HTML, for values and plans", () => {
  for (const shown of [tensor([1, 2]), arange(3), arange(3).explain()]) {
    expect(shown[Symbol.for('Jupyter.display')]()).toEqual({
      'text/plain': String(shown),
      'text/html': shown.toHtml(),
    });
  }
});

test("the heading survives a minifier's renaming of classes, and disposal", () => {
  const x = tensor(1);
  Object.defineProperty(Tensor, 'name', { value: 't' });
  x.dispose();
  expect(textOf(x.toHtml())).toBe('Tensor (disposed)');
});

test.each([
  [() => tensor(1).toHtml({ as: 'pie' }), /toHtml.*'pie'/],
  [() => arange(2).toHtml({ form: 'table' }), /unknown option 'form'/],
  [() => tensor([[[1]]]).toHtml({ as: 'heatmap' }), /\[1, 1, 1\]/],
  [() => tensor(1).toElement(), /no document.*toHtml/],
])('refuses %s', (work, message) => {
  expect(errorOf(work)).toMatchObject({
    code: 'InvalidArgument',
    message: expect.stringMatching(message),
  });
});
