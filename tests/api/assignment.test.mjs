// Assignments write in place, and yet every old version, view and promise keeps its contents.
import { compile, concat, materialize, scope, stats, tensor, zeros } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { churn, costOf, opsOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();

const HISTORIES = Number(process.env.LAZULI_GRAPHS ?? 24);

/** A matrix in the engine, beside plain rows that say what it must hold. */
class Version {
  constructor(value, rows) {
    Object.assign(this, { value, rows });
  }

  check(label) {
    expectBits(this.value.cast('f64').data(), Float64Array.from(this.rows.flat()), label);
  }
}

function randomRange(random, size) {
  const step = random.pick([1, 1, 1, 2, -1]);
  const most = random.below(6) ? 3 : size;
  const count = 1 + random.below(Math.min(most, Math.floor(size / Math.abs(step))));
  const low = random.below(size - (count - 1) * Math.abs(step));
  const places = Array.from({ length: count }, (_, at) => low + at * Math.abs(step));
  if (step > 0) return { range: [low, places.at(-1) + 1, step], places };
  return { range: [places.at(-1), low === 0 ? null : low - 1, -1], places: places.reverse() };
}

const whole = (size) => ({ range: null, places: [...Array(size).keys()] });

/** A lazy assignment into `target`, whose right side may read any version. */
function assign(random, target, versions) {
  const [height, width] = target.value.shape;
  const rows = target.rows.map((row) => [...row]);
  const source = random.below(2) ? target : random.pick(versions);
  if (random.below(4) === 0) {
    const at = Array.from({ length: 3 }, () => random.below(height));
    const from = random.below(height - 3);
    const combine = random.pick(['set', 'max']);
    at.forEach((row, k) => {
      rows[row] = source.rows[from + k].map((x, j) =>
        combine === 'set' ? x : Math.max(x, rows[row][j]),
      );
    });
    const values = source.value.slice([from, from + 3]);
    return new Version(target.value.withAt([Int32Array.from(at)], values, { combine }), rows);
  }
  const down = randomRange(random, height);
  const across = random.below(2) ? randomRange(random, width) : whole(width);
  const [m, n] = [down.places.length, across.places.length];
  const [top, left] = [random.below(height - m + 1), random.below(width - n + 1)];
  const part = source.value.slice([top, top + m], [left, left + n]);
  const number = random.below(100);
  const [values, valueOf] = random.pick([
    [number, () => number],
    [part, (x) => x],
    [part.add(number).mod(100), (x) => (x + number) % 100],
    [part.cumsum(0).mul(0).add(part), (x) => x],
  ]);
  down.places.forEach((row, i) =>
    across.places.forEach((column, j) => {
      rows[row][column] = valueOf(source.rows[top + i][left + j]);
    }),
  );
  return new Version(target.value.withSlice([down.range, across.range], values), rows);
}

const setRow = compile((x, row) => x.withSlice([2], row));

async function step(random, current, versions) {
  let next = assign(random, current, versions);
  if (random.below(4) === 0) next = assign(random, next, versions);
  const way = random.below(10);
  if (way === 0) return new Version(await next.value.materializeAsync(), next.rows);
  if (way === 1) {
    // The old version is an input of the run and a result too.
    const [value, old] = materialize([next.value, current.value.slice('1:').add(0)]);
    versions.kept.push(new Version(old, current.rows.slice(1)));
    return new Version(value, next.rows);
  }
  if (way === 2) {
    const rows = current.rows.map((row, at) => (at === 2 ? current.rows[5] : row));
    return new Version(setRow(current.value, current.value.slice(5)), rows);
  }
  if (way === 3) {
    // It fails after the assignment has written.
    const failing = next.value.slice(0).take([10_000]);
    expect(codeOf(() => materialize([next.value, failing]))).toBe('IndexOutOfBounds');
    return current;
  }
  return new Version(next.value.materialize(), next.rows);
}

test('every version keeps its contents, whatever is assigned, read or disposed', async () => {
  for (let seed = 0; seed < HISTORIES; seed++) {
    const random = new Random(seed);
    const shape = [40 + random.below(40), 60 + random.below(40)];
    const first = random.whole(random.pick(['f64', 'f32', 'i16', 'u8']), shape, 0, 99);
    let current = new Version(first, first.toArray());
    const versions = Object.assign([current], { kept: [] });
    for (let turn = 0; turn < 60; turn++) {
      const base = random.below(12) ? current : random.pick(versions);
      current = await step(random, base, versions);
      const choice = random.below(12);
      if (choice === 0) versions.kept.push(new Version(base.value.flip(0), base.rows.toReversed()));
      if (choice === 1) versions.kept.push(assign(random, base, versions));
      if (choice === 2) random.pick(versions).check(`history ${seed}, turn ${turn}`);
      if (choice === 3) churn();
      if (choice < 6 && !versions.includes(current)) versions.push(current);
      if (choice > 8 && base !== current && !versions.includes(base)) base.value.dispose();
    }
    if (!versions.includes(current)) current.value.dispose();
    for (const version of random.shuffled([...versions, ...versions.kept]))
      version.check(`history ${seed}`);
  }
});

test('a paused run keeps reading the version that it started with', async () => {
  const x = zeros([300, 300]).materialize();
  const sum = x.broadcast([400, 300, 300]).exp().sum();
  let latest = x;
  const onProgress = () => (latest = latest.withSlice([0], 5).materialize());
  const running = sum.materializeAsync({ onProgress });
  onProgress();
  expect((await running).item()).toBe(400 * 300 * 300);
  expect([x.max().item(), latest.max().item()]).toEqual([0, 5]);
});

describe('what it costs', () => {
  const SIDE = 1000;
  const BYTES = 8 * SIDE * SIDE;

  test.each([
    ['an element', (x, i) => x.withSlice([i, i], i)],
    ['a row', (x, i) => x.withSlice([i], x.slice(i + 1).add(i))],
    ['a column', (x, i) => x.withSlice([null, i], x.slice(0).cumsum().mul(0).add(i))],
    ['a scatter', (x, i) => x.withAt([Int32Array.of(i, 999), Int32Array.of(i, 0)], i)],
    ['a compiled function', (x, i) => setRow(x, x.slice(7).add(i)).withSlice([i, i], i)],
  ])('%s takes no copy of the whole', (_, change) =>
    scope(() => {
      let x = zeros([SIDE, SIDE]).materialize();
      const first = x;
      const { liveBytes } = costOf(() => {
        for (let i = 0; i < 50; i++) x = change(x, i).materialize();
      });
      expect(liveBytes).toBeLessThan(BYTES / 4);
      expect([x.get(49, 49), first.maxAbs().item()]).toEqual([49, 0]);
    }),
  );

  test('a chain of assignments in one plan writes to one buffer', () => {
    let x = zeros([SIDE, SIDE]).add(1);
    for (let i = 0; i < 20; i++) x = x.withSlice([i], x.slice(i + 1).mul(2));
    x = x.withAt([Int32Array.of(500)], 3);
    const before = stats();
    const result = x.materialize();
    expect(stats().peakBytes).toBeLessThan(
      Math.max(before.peakBytes + 1, before.liveBytes + 1.5 * BYTES),
    );
    expect(result.sum().item()).toBe(SIDE * (SIDE + 20 + 2));
  });

  test('the right side fuses with the assignment, and with a concat', () => {
    const x = tensor([1, 2, 3, 4]);
    expect(opsOf(x.withSlice(['1:'], x.slice(':-1').exp().mul(2)))).toEqual([
      ['exp', 'mul', 'assemble'],
    ]);
    expect(opsOf(concat([x.neg(), x.sqrt()]))).toEqual([['neg', 'sqrt', 'assemble']]);
  });

  test.each([3, 30, 200])('a stencil on rows of %i reads only the old values', (width) => {
    const random = new Random(width);
    let x = random.whole('f64', [90, width + 2]);
    let rows = x.toArray();
    for (let turn = 0; turn < 20; turn++) {
      const sum = x.slice(':-2', '1:-1').add(x.slice('1:-1', '2:'));
      x = x.withSlice(['1:-1', '1:-1'], sum.mul(0.5)).materialize();
      rows = rows.map((row, i, old) =>
        row.map((value, j) =>
          i % 89 === 0 || j % (width + 1) === 0 ? value : (old[i - 1][j] + row[j + 1]) * 0.5,
        ),
      );
    }
    expect(x.toArray()).toEqual(rows);
  });
});
