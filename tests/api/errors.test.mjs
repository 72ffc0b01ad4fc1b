// What holds for every error. The conformance cases have the code for each mistake.
import { inspect } from 'node:util';
import * as lazuli from 'lazuli';
import { costOf, startEngine } from './support/engine.mjs';
import { errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const { dim, ones, OpError, scope, tensor } = lazuli;

test('an OpError is an Error with a code, and names the operation and the real values', () => {
  const error = errorOf(() => ones([2, 3]).matmul(ones([4, 5])));
  expect(error).toBeInstanceOf(Error);
  expect(error).toMatchObject({
    name: 'OpError',
    code: 'CannotMatMul',
    message: expect.stringMatching(/^matmul: .*\[2, 3\].*\[4, 5\]/),
  });
});

test.each([
  [(x) => x.softmax(7), /^softmax: .*7.*\[2, 3\]/],
  [(x) => x.clamp(ones([5]), 1), /^clamp: .*\[5\]/],
  [(x) => x.std(0, { dof: 1 }), /^std: .*dof.*ddof/],
  [(x) => x.get(0, 9), /^get: .*9/],
  [(x) => x.cast('float'), /^cast: .*float.*f32/],
  [(x) => x.add([1, 2]), /^add: .*\[2, 3\] and \[2\]/],
])('%s is reported under the name that the user called', (call, message) => {
  expect(errorOf(() => call(ones([2, 3]))).message).toMatch(message);
});

test('a run that fails frees its scratch, and the next one works', () => {
  const stored = ones([1e5]).cumsum();
  const failing = stored.sort().take(stored.cast('i32')).cumsum();
  expect(
    costOf(() => expect(errorOf(() => failing.materialize()).code).toBe('IndexOutOfBounds'))
      .liveBytes,
  ).toBe(0);
  expect(stored.get(-1)).toBe(1e5);
});

test('any call with any arguments gives a result or an OpError, and leaks nothing', () => {
  const random = new Random(1);
  const values = [
    tensor(2),
    tensor([]),
    tensor([[], []], { dtype: 'i32' }),
    tensor([0n, 1n]),
    tensor(
      [
        [1, 0, 2],
        [1, 1, 0],
      ],
      { dtype: 'u8' },
    ),
    ones([3, 2], { dtype: 'f16' }).transpose(),
    tensor([true]),
    tensor([1, 2], { dtype: 'u128' }),
    ones([2, 1, 3], { dtype: 'f32' }),
  ];
  const plain = [
    undefined,
    null,
    true,
    0,
    0,
    1,
    1,
    -1,
    -1,
    2,
    3,
    0.5,
    NaN,
    -Infinity,
    2 ** 31,
    -(2 ** 53),
    1e300,
    2n,
    -(2n ** 200n),
    '',
    'i8',
    'f64',
    'u128',
    '::-1',
    '...',
    Symbol('odd'),
    () => 1,
    {},
    { keepDims: true },
    { dtype: 'bool' },
    { dtype: 'i64' },
    { mode: 'reflect' },
    { step: 2 ** 53 },
    { ddof: NaN },
    Int8Array.of(1),
    dim('n'),
    dim('n').sub(dim('n')),
  ];
  const argument = (depth = 0) => {
    if (depth < 2 && random.below(4) === 0)
      return Array.from({ length: random.below(4) }, () => argument(depth + 1));
    return random.pick(random.below(4) === 0 ? values : plain);
  };
  const methods = [];
  for (
    let owner = Object.getPrototypeOf(lazuli.Tensor.prototype);
    owner !== Object.prototype;
    owner = Object.getPrototypeOf(owner)
  ) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (
        typeof value === 'function' &&
        !/constructor|dispose|derive|Async|profile|toElement/.test(name)
      )
        methods.push(name);
    }
  }
  const functions = [
    'tensor',
    'fromBytes',
    'zeros',
    'full',
    'arange',
    'linspace',
    'eye',
    'concat',
    'stack',
    'slot',
    'materialize',
    'intoSkeleton',
  ];
  const strangers = new Set();
  const attempt = (owner, name) => {
    const items = Array.from({ length: random.below(4) }, () => argument());
    try {
      const result = owner[name](...items);
      if (result instanceof lazuli.TensorPromise && result.size < 1e4) result.data();
    } catch (error) {
      if (!(error instanceof OpError) || error.code === 'OutOfMemory')
        strangers.add(`${name}(${inspect(items)}): ${error}`);
    }
  };
  const cost = costOf(() => {
    for (let round = 0; round < 150; round++) {
      for (const name of methods) scope(() => attempt(random.pick(values), name));
      for (const name of functions) scope(() => attempt(lazuli, name));
    }
  });
  expect([...strangers].slice(0, 10)).toEqual([]);
  expect(cost.liveBytes).toBe(0);
});

test('a name that the engine does not know is refused', () => {
  const x = tensor([1, 2]);
  for (const name of ['nonsense', 'constructor', ''])
    expect(errorOf(() => x.derive(name, [x])).code).toBe('InvalidArgument');
});
