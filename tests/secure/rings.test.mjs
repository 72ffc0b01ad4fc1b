// Rings and bits against exact BigInt arithmetic, at every placement.
import { tensor } from 'lazuli';
import { computation, concat, replicated, stack } from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { Random } from '../api/support/random.mjs';
import { a, b, c, everyone, owner, pair, reader, Scene, trio } from './support/parties.mjs';

await startEngine();

const flat = (x) => [x.toArray()].flat(Infinity);

// Every pair of a column's and a row's elements, as broadcasting gives them.
const outer = (column, row, f) => column.flatMap((x) => row.map((y) => f(x, y)));

const PLACES = {
  outsider: (scene, x, type) => scene.secret(x, type),
  member: (scene, x, type) => trio.share(scene.at(b, x, type)),
  host: (scene, x, type) => scene.at(c, x, type),
  mirrored: (_, x, type) => everyone.constant(x, type),
};
const PAIRINGS = [
  ['outsider', 'outsider'],
  ['member', 'outsider'],
  ['member', 'host'],
  ['host', 'outsider'],
  ['outsider', 'mirrored'],
  ['mirrored', 'member'],
];

describe.each([
  ['ring64', 'u64', 64],
  ['ring128', 'u128', 128],
])('%s', (type, dtype, width) => {
  const wrap = (x) => BigInt.asUintN(width, x);
  const signed = (x) => BigInt.asIntN(width, x);
  const of = (values, shape) => tensor(values.map(wrap), { dtype, shape });
  const half = 1n << BigInt(width - 1);
  const random = new Random(width);
  const anyValues = (count) => flat(random.bits(dtype, [count]));
  const extremes = [0n, 1n, -1n, half, half - 1n].map(wrap);
  // Their differences carry through every length of run, and some do not fit the ring.
  const comparable = [
    ...[0n, 1n, -1n, half / 2n - 1n, half / 2n + 1n, -half / 2n, half - 1n, -half],
    ...anyValues(12).map((x) => signed(x) >> BigInt(1 + random.below(width - 1))),
  ];

  test.each(PAIRINGS)('arithmetic of %s and %s values is exact', (left, right) => {
    const [xs, ys] = [0, 1].map(() => [...extremes, ...anyValues(7)]);
    const scene = new Scene();
    const x = PLACES[left](scene, of(xs, [-1, 1]), type);
    const y = PLACES[right](scene, of(ys), type);
    const got = scene.open({
      add: x.add(y),
      sub: x.sub(y),
      mul: x.mul(y),
      equal: x.equal(y),
      notEqual: x.notEqual(y),
      dot: y.matmul(x),
      mixed: x.mul(y).neg().mul(-3).add(7n).sub(-1).shiftLeft(5).sum(1),
    });
    expect(got.add.shape).toEqual([12, 12]);
    expect(flat(got.add)).toEqual(outer(xs, ys, (p, q) => wrap(p + q)));
    expect(flat(got.sub)).toEqual(outer(xs, ys, (p, q) => wrap(p - q)));
    expect(flat(got.mul)).toEqual(outer(xs, ys, (p, q) => wrap(p * q)));
    expect(flat(got.equal)).toEqual(outer(xs, ys, (p, q) => p === q));
    expect(flat(got.notEqual)).toEqual(outer(xs, ys, (p, q) => p !== q));
    expect(flat(got.dot)).toEqual([wrap(xs.reduce((sum, p, i) => sum + p * ys[i], 0n))]);
    expect(flat(got.mixed)).toEqual(
      xs.map((p) => wrap(ys.reduce((sum, q) => sum + (3n * p * q + 8n) * 32n, 0n))),
    );
  });

  test.each(PAIRINGS)('comparisons of %s and %s values are signed', (left, right) => {
    const scene = new Scene();
    const x = PLACES[left](scene, of(comparable, [-1, 1]), type);
    const y = PLACES[right](scene, of(comparable), type);
    const expected = {
      less: (p, q) => p < q,
      lessEqual: (p, q) => p <= q,
      greater: (p, q) => p > q,
      greaterEqual: (p, q) => p >= q,
      maximum: (p, q) => wrap(p > q ? p : q),
      minimum: (p, q) => wrap(p < q ? p : q),
    };
    const names = Object.keys(expected);
    const got = scene.open(Object.fromEntries(names.map((name) => [name, x[name](y)])));
    for (const name of names)
      expect([name, flat(got[name])]).toEqual([
        name,
        outer(comparable, comparable, expected[name]),
      ]);
  });

  test.each(Object.keys(PLACES))('a comparison means the same of %s values', (place) => {
    const scene = new Scene();
    const x = PLACES[place](scene, of([half / 2n + 1n, 1n, 3n]), type);
    const y = PLACES[place](scene, of([-half / 2n, -1n, 4n]), type);
    const got = scene.open({
      less: x.less(y),
      greater: x.greater(y),
      negative: x.sub(5).less(0),
      byScalar: x.greater(-1).and(x.greater(wrap(-1n))),
    });
    expect(flat(got.less)).toEqual([false, false, true]);
    expect(flat(got.greater)).toEqual([true, true, false]);
    expect(flat(got.negative)).toEqual([false, true, true]);
    expect(flat(got.byScalar)).toEqual([true, true, true]);
  });

  test('sorting, running sums, signs and powers are exact over the whole ring', () => {
    const values = [...comparable, ...anyValues(9).map(signed)];
    const scene = new Scene();
    const x = scene.secret(of(values), type);
    const got = scene.open({ sort: x.sort(), max: x.max(), sums: x.cumsum(), sign: x.sign(), pow: x.pow(5) }); // prettier-ignore
    const ordered = values.toSorted((p, q) => (p < q ? -1 : 1)).map(wrap);
    let total = 0n;
    expect([flat(got.sort), got.max.item()]).toEqual([ordered, ordered.at(-1)]);
    expect(flat(got.sums)).toEqual(values.map((p) => wrap((total += p))));
    expect(flat(got.sign)).toEqual(values.map((p) => wrap(BigInt(Math.sign(Number(p))))));
    expect(flat(got.pow)).toEqual(values.map((p) => wrap(p ** 5n)));
  });

  test('the sign is right over the whole ring, and equality sees each bit', () => {
    const single = Array.from({ length: width }, (_, place) => 1n << BigInt(place));
    const values = [...extremes, ...single, ...single.map((x) => -x), ...anyValues(500)].map(wrap);
    const scene = new Scene();
    const x = scene.secret(of(values), type);
    const got = scene.open({ less: x.less(0), zero: x.equal(0), relu: x.relu(), abs: x.abs() });
    expect(flat(got.less)).toEqual(values.map((p) => p >= half));
    expect(flat(got.zero)).toEqual(values.map((p) => p === 0n));
    expect(flat(got.relu)).toEqual(values.map((p) => (p >= half ? 0n : p)));
    expect(flat(got.abs)).toEqual(values.map((p) => wrap(p >= half ? -p : p)));
  });

  test('a batched product is exact', () => {
    const [m, k, n] = [9, 33, 10];
    const [xs, ys] = [anyValues(2 * m * k), anyValues(k * n)];
    const scene = new Scene();
    const x = scene.secret(of(xs, [2, m, k]), type);
    const { z } = scene.open({ z: x.matmul(scene.secret(of(ys, [k, n]), type)) });
    const dot = (row, column) =>
      xs.slice(row * k, (row + 1) * k).reduce((sum, p, i) => sum + p * ys[i * n + column], 0n);
    expect(z.shape).toEqual([2, m, n]);
    expect(flat(z)).toEqual(flat(z).map((_, at) => wrap(dot(Math.floor(at / n), at % n))));
  });

  test.each([[undefined], [0], [-1], [[2, 0]], [[]]])('extremes along %j', (axis) => {
    const plain = random.whole('i64', [3, 2, 5]);
    const scene = new Scene();
    const x = scene.secret(of(flat(plain), plain.shape), type);
    const names = ['max', 'min', 'argmax', 'argmin'];
    const options = { keepDims: axis === 0 };
    const got = scene.open(Object.fromEntries(names.map((name) => [name, x[name](axis, options)])));
    for (const name of names) {
      const expected = plain[name](axis, options);
      expect(got[name].shape).toEqual(expected.shape);
      expect(flat(got[name])).toEqual(flat(expected).map((value) => wrap(BigInt(value))));
    }
    expect(got.argmax.dtype).toBe('u64');
  });

  test.each([
    ['replicated', trio],
    ['additive', pair],
  ])('layout operations on %s values match those on tensors', (_, placement) => {
    const plain = of(anyValues(24), [2, 3, 4]);
    const layouts = {
      view: (x) => x.view([6, -1]),
      reshape: (x) => x.transpose([2, 0, 1]).reshape([-1]).asContiguous(),
      slice: (x) => x.slice(1, '::-1', [1, 3]).flip(1),
      broadcast: (x) => x.slice(0, [0, 1]).squeeze().unsqueeze(0).broadcast([2, 4]),
      window: (x) => x.slidingWindow(2).tile(2).take([1, 0, 1], 1),
      pad: (x) => x.pad(1, { value: 7 }).pad([1, 0], { mode: 'edge' }),
      withSlice: (x) => x.withSlice([0], x.slice(1)).withSlice([1, 1], 9),
    };
    const scene = new Scene();
    const x = placement.share(scene.at(a, plain, type));
    const got = scene.open({
      ...Object.fromEntries(Object.entries(layouts).map(([name, f]) => [name, f(x)])),
      concat: concat([everyone.constant(plain, type), x, scene.at(b, plain, type)], 1),
      stack: stack([x, x.neg()], -1),
    });
    for (const [name, f] of Object.entries(layouts))
      expect(got[name].toArray()).toEqual(f(plain).toArray());
    expect(got.concat.toArray()).toEqual(
      plain.toArray().map((rows) => [...rows, ...rows, ...rows]),
    );
    expect(flat(got.stack)).toEqual(flat(plain).flatMap((p) => [p, wrap(-p)]));
  });

  test.each([a, b, owner])('additive values from %s are exact', (from) => {
    const [xs, ys, ks] = [anyValues(4), anyValues(5), anyValues(5)];
    const scene = new Scene();
    const x = pair.share(scene.at(from, of(xs, [-1, 1]), type));
    const k = everyone.constant(of(ks), type);
    const z = k.sub(k.mul(x.sub(scene.at(c, of(ys), type))).neg().add(k).mul(3).add(-1).shiftLeft(9)); // prettier-ignore
    const at = (p, i) => ks[i] - ((ks[i] - ks[i] * (p - ys[i])) * 3n - 1n) * 512n;
    const expected = outer(xs, [...ys.keys()], (p, i) => wrap(at(p, i)));
    for (const receiver of [a, b, reader]) {
      const got = scene.open({ z, total: z.sum() }, receiver);
      expect(flat(got.z)).toEqual(expected);
      expect(got.total.item()).toBe(wrap(expected.reduce((sum, p) => sum + p)));
    }
  });

  test('every host can own and receive, and values move between placements', () => {
    const xs = anyValues(6);
    for (const from of [a, b, c, owner]) {
      const scene = new Scene();
      const x = trio.share(scene.at(from, of(xs), type));
      const moved = replicated([c, reader, a])
        .share(pair.share(x.mul(x)))
        .mul(2);
      for (const to of [a, b, c, owner, reader]) {
        const got = scene.open({ x, moved: trio.share(moved).mul(x) }, to);
        expect(flat(got.x)).toEqual(xs);
        expect(flat(got.moved)).toEqual(xs.map((p) => wrap(2n * p ** 3n)));
      }
    }
  });

  test('rank 0 and empty values are ordinary', () => {
    const scene = new Scene();
    const one = scene.secret(of([-5n], []), type);
    const none = scene.secret(of([], [0, 3]), type);
    const got = scene.open({
      one: one.mul(one).sub(one.relu()).max(),
      none: none.mul(one).less(1),
      rows: none.argmax(1),
      product: none.transpose().matmul(none),
    });
    expect([got.one.toArray(), got.none.shape, got.rows.shape]).toEqual([25n, [0, 3], [0]]);
    expect(flat(got.product)).toEqual(new Array(9).fill(0n));
  });

  test('a host wraps scalars as shares do', () => {
    const x = a.input('x', [2], type);
    const { y } = computation({ y: x.mul(-2).add(-1) }).simulate({ a: { x: of([3n, -4n]) } }).a;
    expect(flat(y)).toEqual([wrap(-7n), 7n]);
  });
});

test('a host reads ring64 as signed wherever size matters', () => {
  const x = a.input('x', [3], 'ring64').sub(5);
  const outputs = { max: x.max(), abs: x.abs(), order: x.argsort(), mean: x.mean(), exp: x.exp(), half: x.mul(everyone.constant(0.5, 'f64')) }; // prettier-ignore
  const inputs = { a: { x: tensor([3n, 6n, 0n], { dtype: 'u64' }) } };
  const got = computation(outputs).simulate(inputs).a;
  expect([got.max.item(), flat(got.abs), flat(got.order)]).toEqual([1n, [2n, 1n, 5n], [2, 0, 1]]);
  expect([got.mean.item(), flat(got.half)]).toEqual([-2, [-1, 0.5, -2.5]]);
  expect(got.exp.get(0)).toBeCloseTo(Math.exp(-2), 12);
});

describe('bits', () => {
  const random = new Random(1);
  const [xs, ys] = [0, 1].map(() => [false, true, ...flat(random.bits('bool', [9]))]);
  const column = () => tensor(xs, { shape: [-1, 1] });
  const TRUTH = {
    and: (p, q) => p && q,
    mul: (p, q) => p && q,
    or: (p, q) => p || q,
    xor: (p, q) => p !== q,
    add: (p, q) => p !== q,
    sub: (p, q) => p !== q,
    equal: (p, q) => p === q,
  };

  function expectTruth(scene, x, y) {
    const names = Object.keys(TRUTH);
    const got = scene.open({
      ...Object.fromEntries(names.map((name) => [name, x[name](y)])),
      scalars: x.not().add(1).neg().and(true).or(false).xor(y),
    });
    for (const name of names)
      expect([name, flat(got[name])]).toEqual([name, outer(xs, ys, TRUTH[name])]);
    expect(flat(got.scalars)).toEqual(outer(xs, ys, TRUTH.xor));
  }

  test.each([...PAIRINGS, ['host', 'host'], ['mirrored', 'host']])(
    'of %s and %s',
    (left, right) => {
      const scene = new Scene();
      const x = PLACES[left](scene, column(), 'bit');
      expectTruth(scene, x, PLACES[right](scene, tensor(ys), 'bit'));
    },
  );

  test('additive, beside public bits', () => {
    const scene = new Scene();
    const x = pair.share(scene.at(owner, column(), 'bit'));
    expectTruth(scene, x, everyone.constant(tensor(ys), 'bit'));
  });

  test.each(Object.keys(PLACES))('where chooses by %s bits', (place) => {
    const scene = new Scene();
    const bits = PLACES[place](scene, column(), 'bit');
    const numbers = scene.secret(tensor([5n, 6n], { dtype: 'u128' }), 'ring128');
    const got = scene.open({
      ring: bits.where(numbers, 2),
      swapped: bits.where(-1, numbers).add(1),
      bits: bits.where(scene.secret(ys, 'bit'), false),
      count: bits.where(1, 0).sum(),
    });
    expect(flat(got.ring)).toEqual(outer(xs, [5n, 6n], (p, q) => (p ? q : 2n)));
    expect(flat(got.swapped)).toEqual(outer(xs, [5n, 6n], (p, q) => (p ? 0n : q + 1n)));
    expect(flat(got.bits)).toEqual(outer(xs, ys, TRUTH.and));
    expect(got.count.item()).toBe(BigInt(xs.filter(Boolean).length));
  });
});
