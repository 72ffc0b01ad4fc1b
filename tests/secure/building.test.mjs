// What hosts and constants can do, and what is refused as it is built.
import { inspect } from 'node:util';
import { dim, scope, stats, tensor, zeros } from 'lazuli';
import * as secure from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { errorOf } from '../api/support/errors.mjs';
import { a, b, c, everyone, owner, pair, Scene, trio } from './support/parties.mjs';

const { additive, computation, concat, fixed, host, mirrored, replicated } = secure;

beforeAll(() => startEngine());

const real = fixed(14, 23);
const at = (where, type = real, shape = [2]) => where.input('x', shape, type);
const shared = (type, shape) => trio.share(at(a, type, shape));
const added = (type = 'ring64') => pair.share(at(a, type));

test('complex values and bf16 are refused wherever they could enter', () => {
  const i = { re: 0, im: 1 };
  const calls = ['c64', 'c128', 'bf16'].flatMap((dtype) => [
    () => at(a, dtype),
    () => at(trio, dtype),
    () => everyone.constant(1, dtype),
    () => everyone.constant(zeros([2], { dtype }), real),
    () => at(a, 'f64').cast(dtype),
    () => shared().cast(dtype),
    () => at(a, 'f64').bitcast(dtype),
    () => at(a, 'i32').oneHot(3, { dtype }),
  ]);
  for (const x of [at(a), at(a, 'f32'), everyone.constant(zeros([2]), 'f64'), shared(), added()])
    calls.push(
      () => x.mul(i),
      () => x.equal(i),
      () => x.pad(1, { value: i }),
    );
  for (const call of calls)
    expect([`${call}`, errorOf(call).code]).toEqual([`${call}`, 'UnsupportedDType']);
});

describe('hosts and constants', () => {
  test('a host has the ordinary operations, before sharing and after revealing', () => {
    const scene = new Scene();
    const pixels = scene.at(a, tensor([[30, 10, 20]], { dtype: 'u8' }), 'u8');
    const [sorted, order] = pixels.sortWithIndices(-1, { descending: true });
    const scaled = sorted.cast('f32').div(everyone.constant(-20, 'f32')).cast(real);
    const back = trio.share(scaled).mul(scaled).reveal(b).cumsum().floor();
    const outputs = computation({ order, back, wrapped: scaled.mul(2).cast('ring64') });
    const got = outputs.simulate(scene.inputs);
    expect([order.type, back.type, back.shape]).toEqual(['i32', real, [1, 3]]);
    expect(got.a.order.toArray()).toEqual([[0, 2, 1]]);
    expect(got.a.wrapped.bitcast('i64').toArray()).toEqual([[-3n, -2n, -1n]]);
    expect(got.b.back.toArray()).toEqual([[2, 3, 3]]);
    expect(got.c).toEqual({});
    expect(outputs.describe().reveals).toEqual([{ output: null, to: 'b' }]);
  });

  test('a host keeps fixed point to its grid, and reveals to another host', () => {
    const scene = new Scene();
    const third = scene.at(a, tensor([1, -2]), fixed(8, 4)).div(3);
    expect(scene.open({ third }, owner).third.toArray()).toEqual([5 / 16, -11 / 16]);
  });

  test('a host shares the bits of its own comparison', () => {
    const scene = new Scene();
    const isAdult = trio.share(scene.at(a, tensor([17, 18, 40]), 'f64').greaterEqual(18));
    expect(scene.open({ count: isAdult.where(1, 0).sum() }).count.item()).toBe(2n);
  });

  test('constants combine with each other, and cost no message', () => {
    const x = shared('ring64');
    const k = everyone.constant(tensor([2n, 3n], { dtype: 'u64' }), 'ring64');
    const [plain, scaled] = [x, k.mul(k).sub(x.mul(k))].map((y) => computation({ y: y.reveal(b) }));
    expect(scaled.describe().bytes).toBe(plain.describe().bytes);
    const { y } = scaled.simulate({ a: { x: tensor([1n, 2n], { dtype: 'u64' }) } }).b;
    expect(y.toArray()).toEqual([2n, 3n]);
  });

  test('names may be any text', () => {
    const odd = host('__proto__');
    const x = odd.input('constructor', [], 'f64').reveal(host('"\n%1'));
    const inputs = Object.fromEntries([['__proto__', { constructor: tensor(4) }]]);
    expect(computation({ x }).simulate(inputs)['"\n%1'].x.item()).toBe(4);
  });

  test('values and programs outlive a scope and a disposed constant, and leave no data', () => {
    const program = scope(() => {
      const weights = everyone.constant(tensor([[2], [3]]), real); // prettier-ignore
      return computation({ y: shared(real).matmul(weights).relu().reveal(c) });
    });
    const once = () => scope(() => program.simulate({ a: { x: tensor([1, 2]) } }).c.y.item());
    expect(once()).toBe(8);
    const before = stats();
    expect(once()).toBe(8);
    expect(stats().liveBytes).toBeLessThanOrEqual(before.liveBytes);
    expect(stats().plansBuilt).toBe(before.plansBuilt);
  });

  test('a long chain is lowered without recursion', () => {
    let x = shared('ring64', []);
    for (let i = 0; i < 20_000; i++) x = x.add(1);
    const inputs = { a: { x: tensor(1n, { dtype: 'u64' }) } };
    expect(
      computation({ x: x.reveal(b) })
        .simulate(inputs)
        .b.x.item(),
    ).toBe(20_001n);
  });
});

// prettier-ignore
test.each([
  ['InvalidArgument', /127 bits/, () => fixed(25, 51)],
  ['InvalidArgument', /room for 62/, () => fixed(24, 40, { ring: 'ring64' })],
  ['InvalidArgument', /integerBits/, () => fixed(0, 4)],
  ['InvalidArgument', /fractionBits/, () => fixed(4, 1.5)],
  ['InvalidArgument', /ring must/, () => fixed(4, 4, { ring: 'u64' })],
  ['InvalidArgument', /name/, () => host('')],
  ['InvalidArgument', /must differ/, () => replicated([a, b, host('a')])],
  ['InvalidArgument', /3 hosts/, () => mirrored([a, b])],
  ['InvalidArgument', /2 hosts/, () => additive([a, 'b'])],
  ['InvalidArgument', /shape/, () => a.input('x', [dim('n')], real)],
  ['UnsupportedDType', /ring32/, () => at(a, 'ring32')],
  ['LimitExceeded', /./, () => at(a, real, [2 ** 20, 2 ** 20])],
  ['UnsupportedDType', /f32 cannot be shared/, () => shared('f32')],
  ['UnsupportedDType', /needs a tensor of u64/, () => everyone.constant(tensor([1]), 'ring64')],
  ['InvalidArgument', /host\(a\) and host\(b\)/, () => at(a).add(at(b))],
  ['InvalidArgument', /no placement/, () => shared().add(tensor(1))],
  ['InvalidArgument', /no placement/, () => at(a).add(tensor(1))],
  ['InvalidArgument', /no placement/, () => trio.share(tensor(1))],
  ['InvalidArgument', /no placement/, () => concat([shared(), tensor([1])])],
  ['InvalidArgument', /operand/, () => shared().add('1')],
  ['InvalidArgument', /'owner' does not hold/, () => at(owner).add(everyone.constant(1, real))],
  ['InvalidArgument', /'c' does not hold/, () => shared().add(mirrored([a, b, owner]).constant(1, real))],
  ['InvalidArgument', /share one with/, () => shared().add(replicated([b, c, a]).share(at(a)))],
  ['InvalidArgument', /share one with/, () => shared('ring64').add(added())],
  ['InvalidArgument', /additive\(a, b\) can only/, () => added().mul(added())],
  ['InvalidArgument', /additive\(a, b\) can only/, () => added().mul(at(a, 'ring64'))],
  ['InvalidArgument', /additive\(a, b\) can only/, () => added().less(0)],
  ['InvalidArgument', /additive\(a, b\) can only/, () => added(real).mul(0.5)],
  ['InvalidArgument', /no such operation/, () => shared().sin()],
  ['UnsupportedDType', /cannot be f64/, () => shared().cast('f64')],
  ['InvalidArgument', /public whole number/, () => shared().pow(0.5)],
  ['InvalidArgument', /public whole number/, () => shared().pow(shared())],
  ['UnsupportedDType', /needs fixed point/, () => shared('ring64').pow(-1)],
  ['UnsupportedDType', /needs fixed point/, () => shared('ring64').median()],
  ['UnsupportedDType', /cannot hold 1/, () => shared('bit').cast(fixed(1, 8))],
  ['InvalidArgument', /q must be public/, () => shared().quantile(at(a))],
  ['InvalidArgument', /^quantile: /, () => shared().quantile(1.5)],
  ['InvalidArgument', /ddof must be less than the count, 2/, () => shared().std(0, { ddof: 2 })],
  ['EmptyReduction', /^median: /, () => shared(real, [0]).median()],
  ['InvalidArgument', /additive\(a, b\) cannot check/, () => added(fixed(60, 1, { ring: 'ring64' })).mul(8)],
  ['InvalidArgument', /two finite numbers/, () => a.input('x', [], real, { range: [0, Infinity] })],
  ['InvalidArgument', /two finite numbers/, () => a.input('x', [], real, { range: 5 })],
  ['InvalidArgument', /two integers/, () => a.input('x', [], 'ring64', { range: [0, 0.5] })],
  ['InvalidArgument', /at least 2/, () => a.input('x', [], real, { range: [2, 1] })],
  ['InvalidArgument', /within \[-8192, 8192\]/, () => a.input('x', [], real, { range: [0, 1e4] })],
  ['InvalidArgument', /absent for bits/, () => a.input('x', [], 'bit', { range: [0, 1] })],
  ['InvalidArgument', /unknown option 'rnage'/, () => a.input('x', [], real, { rnage: [0, 1] })],
  ['InvalidArgument', /plain object/, () => a.input('x', [], real, [0, 1])],
  ['InvalidArgument', /only a shared value/, () => at(a).keep()],
  ['UnsupportedDType', /f64 cannot be shared/, () => trio.input('x', [], 'f64')],
  ['InvalidArgument', /^add: 1e-8 rounds to zero/, () => shared().add(1e-8)],
  ['InvalidArgument', /^add: 1e-8 rounds to zero/, () => at(a).add(1e-8)],
  ['InvalidArgument', /^maximum: 1e-8 rounds to zero/, () => shared().maximum(1e-8)],
  ['InvalidArgument', /^less: -1e-8 rounds to zero/, () => shared().less(-1e-8)],
  ['InvalidArgument', /^constant: 1e-8 rounds to zero/, () => everyone.constant(1e-8, real)],
  ['DivisionByZero', /holds a zero/, () => shared().div(everyone.constant(tensor([1, 0]), real))],
  ['DivisionByZero', /holds a zero/, () => shared().div(everyone.constant(tensor([1, 1e-8]), real))],
  ['DivisionByZero', /holds a zero/, () => at(a).div(everyone.constant(0, real))],
  ['DivisionByZero', /scalar 0/, () => at(a).div(0)],
  ['InvalidArgument', /must be public/, () => shared().take(at(a, 'i32'))],
  ['InvalidArgument', /count/, () => shared('ring64').shiftLeft(shared('ring64'))],
  ['UnsupportedDType', /where\(1, 0\)/, () => shared('bit').sum()],
  ['UnsupportedDType', /where\(1, 0\)/, () => added('bit').sum()],
  ['UnsupportedDType', /where\(1, 0\)/, () => at(a, 'bit').sum()],
  ['UnsupportedDType', /bits/, () => shared('bit').less(1)],
  ['UnsupportedDType', /needs bits/, () => shared('ring64').and(1)],
  ['UnsupportedDType', /operand of bit/, () => shared().where(1, 0)],
  ['UnsupportedDType', /needs fixed point/, () => shared('ring64').div(2)],
  ['UnsupportedDType', /needs fixed point/, () => shared('ring64').mean()],
  ['UnsupportedDType', /ring64, got ring128/, () => shared('ring64').add(shared('ring128'))],
  ['UnsupportedDType', /got fixed\(14, 22\)/, () => shared().add(shared(fixed(14, 22)))],
  ['UnsupportedDType', /cannot mix/, () => at(a).add(at(a, fixed(14, 22)))],
  ['UnsupportedDType', /at most 96/, () => shared(fixed(100, 8)).sqrt()],
  ['InvalidArgument', /cannot hold 0.5/, () => shared('bit').where(0.5, 0)],
  ['InvalidArgument', /integer of 64 bits/, () => shared('ring64').add(0.5)],
  ['InvalidArgument', /integer of 64 bits/, () => shared('ring64').mul(2n ** 64n)],
  ['InvalidArgument', /0, 1, true or false/, () => shared('bit').xor(2)],
  ['InvalidArgument', /8192 is outside/, () => shared().add(8192)],
  ['InvalidArgument', /NaN is outside/, () => shared().mul(NaN)],
  ['InvalidArgument', /NaN or outside/, () => everyone.constant(tensor([1, NaN]), real)],
  ['InvalidArgument', /NaN or outside/, () => everyone.constant(5000, real).mul(2)],
  ['InvalidArgument', /outside ring64/, () => everyone.constant(1e20, 'f32').cast('ring64')],
  ['DivisionByZero', /scalar 0/, () => shared().div(0)],
  ['InvalidArgument', /divisor/, () => shared().div(1e-20)],
  ['CannotBroadcast', /^mul: .*\[2\].*\[3\]/, () => shared().mul(shared(real, [3]))],
  ['CannotBroadcast', /^div: /, () => shared().div(shared(real, [3]))],
  ['CannotMatMul', /\[2\] by \[3, 1\]/, () => shared().matmul(shared(real, [3, 1]))],
  ['AxesOutOfBounds', /^argmax: /, () => shared().argmax(1)],
  ['AxesOutOfBounds', /^softmax: /, () => shared().softmax(-2)],
  ['EmptyReduction', /^max: /, () => shared(real, [0]).max()],
  ['EmptyReduction', /^mean: /, () => shared(real, [0]).mean()],
  ['InvalidArgument', /symbolic/, () => shared(real, [1]).broadcast([dim('n')])],
  ['InvalidArgument', /a host/, () => shared().reveal(trio)],
  ['InvalidArgument', /reveal it to a host/, () => computation({ x: shared() })],
  ['InvalidArgument', /secure value/, () => computation({ x: tensor(1) })],
  ['InvalidArgument', /at least one/, () => computation({})],
  ['InvalidArgument', /two inputs named 'x'/, () => computation({ y: at(a).add(at(a)) })],
])('%s %s', (code, message, build) => {
  expect(errorOf(build)).toMatchObject({ code, message: expect.stringMatching(message) });
});

describe('inputs', () => {
  const simulate = (inputs) => computation({ y: shared().reveal(b) }).simulate(inputs);

  // prettier-ignore
  test.each([
    ['InvalidArgument', /must supply a tensor/, () => ({})],
    ['InvalidArgument', /must supply a tensor/, () => ({ a: { x: 4242 } })],
    ['InvalidArgument', /'b' owns no input 'x'/, () => ({ a: { x: zeros([2]) }, b: { x: zeros([2]) } })],
    ['InvalidArgument', /'d' has no part/, () => ({ d: {} })],
    ['SlotMismatch', /shape \[2\], got f64\[1\]/, () => ({ a: { x: tensor([4242]) } })],
    ['SlotMismatch', /floats/, () => ({ a: { x: tensor([4242n, 1n]) } })],
    ...[NaN, Infinity, 8192, 8192 - 2 ** -25, -8192.001, 42424].map((value) => [
      'InvalidArgument', /input 'x' has a value that is NaN or outside/, () => ({ a: { x: tensor([4242, value]) } }),
    ]),
  ])('%s %s, which quotes no value', (code, message, inputs) => {
    const error = errorOf(() => simulate(inputs()));
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
    expect(error.message).not.toMatch(/4242/);
  });

  test.each([
    [real, [0, 1], [[0, 1]], [[0, 1.001], [-0.001, 1], [NaN, 0]]],
    [real, [0.1, 0.3], [[0.1, 0.3]], [[0.1, 0.31]]],
    ['f32', [0, 1], [[0, 1]], [[0, 4242], [NaN, 0]]],
    ['ring64', [-1, 9], [[2n ** 64n - 1n, 9n]], [[2n ** 64n - 2n, 9n], [0n, 4242n]]],
  ])('the owner checks the range of %s', (type, range, inside, outside) => {
    const program = computation({ y: a.input('x', [2], type, { range }).reveal(b) });
    const dtype = { ring64: 'u64', f32: 'f32' }[type] ?? 'f64';
    const run = (values) => program.simulate({ a: { x: tensor(values, { dtype }) } });
    for (const values of inside) expect(run(values).b.y.size).toBe(2);
    for (const values of outside) {
      const { code, message } = errorOf(() => run(values));
      expect([code, /input 'x' .* outside its range/.test(message)]).toEqual(['InvalidArgument', true]);
      expect(message).not.toMatch(/4242/);
    }
  }); // prettier-ignore

  test('what a host computes is checked when it is shared', () => {
    const program = computation({ y: trio.share(at(a).mul(100)).reveal(b) });
    expect(program.simulate({ a: { x: tensor([81, -81]) } }).b.y.toArray()).toEqual([8100, -8100]);
    expect(errorOf(() => program.simulate({ a: { x: tensor([82, 0]) } })).message).toMatch(
      /what 'a' shares has a value that is NaN or outside/,
    );
  });
});

test('a secure value has no way to be read, and prints only what is public', () => {
  const x = shared();
  for (const name of ['data', 'bytes', 'toArray', 'item', 'get', 'materialize', 'toSlot', 'filter'])
    expect(x[name]).toBeUndefined();
  expect(inspect(x)).toBe('SecureValue fixed(14, 23)[2] at replicated(a, b, c)');
  expect([JSON.stringify(x), Reflect.ownKeys(x)]).toEqual(['{}', []]);
  expect(errorOf(() => tensor(1).add(x)).code).toBe('InvalidArgument');
});

test("what stands for a secret refuses JavaScript's operators, and still prints", () => {
  const kept = shared().keep();
  const { shares } = computation({ shares: kept }).simulate({ a: { x: zeros([2]) } }).b;
  for (const x of [at(a), shared(), kept, shares]) {
    for (const operate of [() => x + 1, () => x * 2, () => x > 0, () => -x, () => Math.abs(x)])
      expect(errorOf(operate).message).toMatch(/is not a JavaScript number/);
    expect([`${x}`, inspect(x)]).toEqual([String(x), String(x)]);
    expect(String(x)).toMatch(/fixed\(14, 23\)\[2\] at /);
  }
});

test('a list is no operand of a secure value, since it has no type or bounds', () => {
  for (const x of [at(a), shared()]) {
    for (const call of [
      () => x.add([1, 2]),
      () => x.matmul([1, 2]),
      () => x.withSlice([':'], [1, 2]),
    ])
      expect(errorOf(call).message).toMatch('must be a secure value or a scalar');
  }
  expect(errorOf(() => shared().cumsum(0, { reverse: true })).message).toMatch("'reverse'");
  expect(at(a, real, 3).shape).toEqual([3]);
});

test('a host rounds a ring to decimals by its signed value', () => {
  const scene = new Scene();
  const y = scene.at(a, tensor([-14n, 26n]).bitcast('u64'), 'ring64').round(-1);
  expect(computation({ y }).simulate(scene.inputs).a.y.bitcast('i64').toArray()).toEqual([
    -10n,
    30n,
  ]);
});

describe('surplus arguments', () => {
  const SURPLUS = /takes (no|at most \d) arguments?, but argument \d is 'more'/;
  const surplusTo = (count) => [...new Array(count), 'more'];
  const methodsOf = (x) =>
    x === Object.prototype
      ? []
      : Object.entries(Object.getOwnPropertyDescriptors(x))
          .filter(([name, { value }]) => typeof value === 'function' && name !== 'constructor')
          .map(([name]) => name)
          .concat(methodsOf(Object.getPrototypeOf(x)));

  async function expectRefused(owner, names) {
    expect(names.length).toBeGreaterThan(0);
    for (const name of names) {
      const outcome = await (async () => owner[name](...surplusTo(5)))().catch((error) => error);
      expect([name, outcome?.message]).toEqual([name, expect.stringMatching(SURPLUS)]);
    }
  }

  test('every function refuses them', async () => {
    await expectRefused(
      secure,
      Object.keys(secure).filter((name) => /^[a-z]/.test(name)),
    );
    await expectRefused(secure.Shares, ['fromBytes']);
  });

  test('every method refuses them', async () => {
    const kept = shared().keep();
    const program = computation({ kept });
    const shares = program.simulate({ a: { x: zeros([2]) } }).a.kept;
    for (const x of [a, trio, everyone, real, at(a), shared(), kept, program, shares])
      await expectRefused(
        x,
        methodsOf(x).filter((name) => !['slice', 'toJSON'].includes(name)),
      );
    const identity = await secure.createIdentity();
    const sockets = await secure.socketTransport({ as: 'a', identity, peers: {} });
    await expectRefused(sockets, ['send', 'receive', 'waitForPeer', 'close']);
    await expectRefused(secure.portTransport({}), ['send', 'receive', 'close']);
  });

  test('the first one too many is refused', () => {
    const x = shared();
    const calls = [() => x.add(1, 'more'), () => x.floor('more'), () => x.cast(real, 'more'), () => x.reveal(a, 'more'), () => at(a).cast(real, 'more'), () => trio.share(x, 'more'), () => fixed(4, 4, {}, 'more')]; // prettier-ignore
    for (const call of calls) expect(errorOf(call).message).toMatch(SURPLUS);
  });
});
