// A result is right, or its receivers get Overflow and learn nothing else.
import { tensor, zeros } from 'lazuli';
import { computation, fixed, replicated } from 'lazuli/secure';
import { classification } from '../../examples/secure/program.mjs';
import { startEngine } from '../api/support/engine.mjs';
import { codeOf, errorOf } from '../api/support/errors.mjs';
import { Random } from '../api/support/random.mjs';
import { a, b, c, connect, everyone, owner, pair, payloadOf, reader, runAll, Scene, trio } from './support/parties.mjs'; // prettier-ignore
import { parseGraph } from './support/privacy-proof.mjs';

beforeAll(() => startEngine());

const narrow = fixed(24, 40);
const checksOf = (x) => computation({ y: x.reveal(reader) }).describe().checks;

function resultOf(type, build, ...columns) {
  const scene = new Scene();
  return scene.open({ y: build(...columns.map((values) => scene.secret(values, type))) }).y.item();
}

describe('statistics of salaries', () => {
  const random = new Random(13);
  const ages = Array.from({ length: 10_000 }, () => 20 + random.below(46));
  const salaries = ages.map((age) => 3000 * age - 50_000 + random.below(140_000));
  const dot = (p, q) => p.reduce((sum, x, at) => sum + BigInt(x) * BigInt(q[at]), 0n);
  const ones = ages.map(() => 1);
  const scatter = (p, q) => Number(10_000n * dot(p, q) - dot(p, ones) * dot(q, ones));

  const centred = (x) => x.sub(x.mean());
  const deviation = (x) => centred(x).mul(centred(x)).mean().sqrt();
  function correlation(x, y) {
    const [p, q] = [centred(x), centred(y)];
    return p.matmul(q).div(p.matmul(p).mul(q.matmul(q)).sqrt());
  }
  const CASES = [
    ['a standard deviation', deviation, [[50_000, 200_000]], 75_000],
    ['a correlation', correlation, [salaries, ages], scatter(salaries, ages) / Math.sqrt(scatter(salaries, salaries) * scatter(ages, ages))],
    ['a sum of squares', (x) => x.matmul(x), [salaries], Number(dot(salaries, salaries))],
    ['exp(20)', (x) => x.exp(), [[20]], Math.exp(20)],
    ['a large reciprocal', (x, y) => x.div(y), [[1], [2 ** -30]], 2 ** 30],
  ]; // prettier-ignore

  test.each(CASES)('%s is right in the default type', (_, build, columns, expected) => {
    expect(Math.abs(resultOf(fixed(), build, ...columns) / expected - 1)).toBeLessThan(1e-8);
  });

  test.each(CASES)('%s is right or refused in fixed(24, 40)', (name, build, columns, expected) => {
    const run = () => resultOf(narrow, build, ...columns);
    // Its squares are outside the type, but still fit the ring.
    if (name === 'a standard deviation') expect(run()).toBeCloseTo(expected, 6);
    else expect(codeOf(run)).toBe('Overflow');
  });

  test('a product that wraps is refused in every run', () => {
    const scene = new Scene();
    const x = scene.secret(salaries.map((salary) => salary * 10).slice(0, 100), narrow); // prettier-ignore
    const program = computation({ y: x.matmul(x).reveal(reader) });
    const codes = Array.from({ length: 100 }, () => codeOf(() => program.simulate(scene.inputs)));
    expect(new Set(codes)).toEqual(new Set(['Overflow']));
  });
});

// prettier-ignore
test.each([
  ['1 / 1e-9', narrow, (x, y) => x.div(y), [1], [1e-9]],
  ['1 / 0', fixed(), (x, y) => x.div(y), [1], [0]],
  ['0 / 0', narrow, (x, y) => x.div(y), [0], [0]],
  ['0 to the power -1', fixed(), (x) => x.pow(-1), [0]],
  ['sqrt(-4)', narrow, (x) => x.sqrt(), [-4]],
  ['sqrt of one unit below zero', fixed(), (x) => x.sqrt(), [-(2 ** -30)]],
  ['log(0)', fixed(), (x) => x.log(), [0]],
  ['log(-1)', fixed(), (x) => x.log(), [-1]],
  ['exp(46)', fixed(), (x) => x.exp(), [46]],
  ['a product that wraps to exactly 0', fixed(), (x, y) => x.mul(y), [2 ** 34], [2 ** 34]],
  ['a sum that wraps to exactly 0', fixed(60, 1, { ring: 'ring64' }), (x) => x.sum(), new Array(32).fill(2 ** 58)],
  ['doublings that wrap to exactly 0', fixed(), (x) => new Array(40).fill().reduce((y) => y.add(y), x), [2 ** 60]],
  ['a shift that wraps to exactly 0', fixed(), (x) => x.shiftLeft(200), [1]],
  ['a cast that does not fit', fixed(), (x) => x.cast(fixed(8, 8)), [128]],
  ['an overflow that only decides a bit', narrow, (x) => x.exp().greater(0), [20]],
  ['an overflow that is multiplied by 0', narrow, (x) => x.exp().mul(0), [20]],
  ['an overflow that moves to additive shares', narrow, (x) => pair.share(x.exp()).add(1), [20]],
  ['an overflow that moves to other members', narrow, (x) => replicated([c, owner, a]).share(x.exp()).sqrt(), [20]],
])('%s is Overflow', (_, type, build, ...columns) => {
  expect(codeOf(() => resultOf(type, build, ...columns))).toBe('Overflow');
});

test('a large number times a small one is not refused', () => {
  const product = (x, y) => x.matmul(y);
  expect(resultOf(fixed(), product, [2 ** 64, 2 ** -20], [2 ** -20, 2 ** 64])).toBe(2 ** 45);
});

describe('declared ranges', () => {
  const input = (where, name, shape, range) =>
    trio.share(where.input(name, shape, fixed(), { range }));

  test('leave a logistic regression and a small network with no check', () => {
    const [x, y] = [input(a, 'x', [100, 8], [-10, 10]), input(b, 'y', [100], [0, 1])];
    let w = trio.share(everyone.constant(zeros([8]), fixed()));
    for (let step = 0; step < 3; step++)
      w = w.sub(x.matmul(w).sigmoid().sub(y).matmul(x).mul(0.01));
    expect(checksOf(w)).toEqual([]);
    const layer = (from, name, shape) => from.matmul(input(c, name, shape, [-4, 4]));
    expect(checksOf(layer(layer(x, 'w1', [8, 16]).relu(), 'w2', [16, 3]).softmax())).toEqual([]);
  });

  test("leave the example's classifier with no check, at the cost that it had without checks", () => {
    const { checks, bytes } = classification(200).describe();
    expect([checks, Math.round(bytes / 1e5)]).toEqual([[], 44]);
    expect(classification(200, {}).describe().checks).toEqual(
      new Array(2).fill({ operation: 'matmul', to: ['client'] }),
    );
  });

  test('rule out a domain error', () => {
    const x = input(a, 'x', [2], [1, 9]);
    expect(checksOf(x.log().exp().add(x.sqrt()).div(x))).toEqual([]);
    expect(checksOf(x.sub(1).log())).toEqual([{ operation: 'log', to: ['reader'] }]);
  });

  test("follow a host's arithmetic, and its integer dtypes", () => {
    const x = trio.share(a.input('x', [2], 'u8').cast(fixed()).div(255).sub(0.5));
    expect(checksOf(x.pow(9).exp())).toEqual([]);
  });
});

describe('who learns what', () => {
  const roots = (x) => trio.share(x).sqrt();
  const inputs = (...values) => ({ owner: { x: tensor(values) } });
  const x = () => owner.input('x', [2], fixed());
  const outcomes = ({ results }) =>
    Object.fromEntries(Object.entries(results).map(([name, got]) => [name, got.code ?? Object.keys(got)])); // prettier-ignore

  test('only the receivers of checked values are told, and the traffic is the same', async () => {
    const secret = trio.share(x());
    const program = computation({ y: secret.sqrt().reveal(reader), z: secret.reveal(b) });
    expect(program.describe().checks).toEqual([{ operation: 'sqrt', to: ['reader'] }]);
    const [good, bad] = [await runAll(program, inputs(4, 9)), await runAll(program, inputs(4, -9))];
    expect(
      good.results.reader.y
        .sub(tensor([2, 3]))
        .abs()
        .max()
        .item(),
    ).toBeLessThan(1e-8);
    expect(outcomes(bad)).toEqual({ a: [], b: ['z'], c: [], owner: [], reader: 'Overflow' });
    const sizes = ({ messages }) => messages.map((one) => `${one.from} ${one.to} ${one.bytes.length}`).sort(); // prettier-ignore
    expect(sizes(bad)).toEqual(sizes(good));
  });

  test('after an overflow, what a receiver is sent adds up to zeros', async () => {
    const program = computation({ y: roots(x()).reveal(reader) });
    async function opened(...values) {
      const { messages } = await runAll(program, inputs(...values));
      const [first, second, ...others] = messages
        .filter((one) => one.to === 'reader' && one.number > 1 && payloadOf(one).length >= 32)
        .map((one) => Buffer.from(payloadOf(one)));
      expect(others).toEqual([]);
      const wordAt = (at) => BigInt.asUintN(64, first.readBigUInt64LE(at) + second.readBigUInt64LE(at)); // prettier-ignore
      return [0, 16].map((at) => Math.round(Number(wordAt(at)) / 2 ** 30));
    }
    expect(await opened(49, 9)).toEqual([7, 3]);
    expect(await opened(49, -9)).toEqual([0, 0]);
  });

  test('a receiver gets one bit, however many checks there are', () => {
    const { graph, checks } = computation({ y: roots(x()).log().exp().reveal(reader) }).describe();
    const received = parseGraph(graph).filter((node) => node.name === 'message' && node.party === 'reader'); // prettier-ignore
    expect(checks.length).toBeGreaterThan(1);
    expect(received.map((node) => node.type).sort()).toEqual(['bool[]', 'bool[]', 'u128[2]', 'u128[2]']); // prettier-ignore
  });

  test('a later overflow of one output withholds the others', () => {
    const secret = trio.share(x());
    const early = secret.sqrt().reveal(reader);
    const program = computation({ early, late: secret.sub(5).log().reveal(b) });
    expect(program.describe().checks.map(({ to }) => to)).toEqual([['b', 'reader'], ['b', 'reader']]); // prettier-ignore
    expect(codeOf(() => program.simulate(inputs(4, 9)))).toBe('Overflow');
    // The same value, in a computation without that check.
    expect(computation({ early }).simulate(inputs(4, 9)).reader.early.get(1)).toBeCloseTo(3, 7);
  });

  // In each, the zeros that stand for the roots would give Infinity, which no type holds.
  test.each([
    ['shares again', (seen) => trio.share(seen.pow(-1)).add(1).reveal(reader)],
    ['passes on', (seen) => seen.reveal(reader).pow(-1).cast(fixed())],
  ])('an overflow follows a value that a host %s', async (_, build) => {
    const program = computation({ y: build(roots(x()).reveal(b)) });
    expect(program.describe().checks).toEqual([{ operation: 'sqrt', to: ['b', 'reader'] }]);
    expect(outcomes(await runAll(program, inputs(4, 9)))).toMatchObject({ reader: ['y'] });
    expect(outcomes(await runAll(program, inputs(4, -9)))).toEqual({ a: [], b: 'Overflow', c: [], owner: [], reader: 'Overflow' }); // prettier-ignore
  });

  test('the transport carries another run after an overflow', async () => {
    const program = computation({ y: roots(a.input('x', [1], fixed())).reveal(a) });
    const transports = connect(['a', 'b', 'c']);
    async function rootOf(value) {
      const play = ([as, transport]) =>
        program.run({ as, transport, inputs: as === 'a' ? { x: tensor([value]) } : {} });
      return (await Promise.allSettled(Object.entries(transports).map(play)))[0];
    }
    try {
      expect((await rootOf(-1)).reason.code).toBe('Overflow');
      expect((await rootOf(16)).value.y.item()).toBeCloseTo(4, 7);
    } finally {
      for (const transport of Object.values(transports)) transport.close();
    }
  });

  test('the error names the checked operations, and no value', () => {
    const program = computation({ y: roots(x()).reveal(reader) });
    expect(errorOf(() => program.simulate(inputs(4242, -1))).message).toMatch(/^[^4]*: sqrt$/);
  });
});
