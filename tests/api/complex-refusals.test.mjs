// Every public call either is known to be right for complex values, or refuses them. A new one that
// takes them fails here, until it has conformance cases and is listed.
import { beforeAll, expect, test } from '@jest/globals';
import * as lazuli from 'lazuli';
import { startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';

beforeAll(() => startEngine());

const { arange, complex, fft, linalg, OpError, rng, scope, tensor } = lazuli;
const words = (text) => new Set(text.trim().split(/\s+/));

const TAKING_COMPLEX = words(`
  real imag conj angle abs neg add sub mul div pow exp expm1 log log2 log10 log1p sqrt
  sin cos tan asin acos atan sinh cosh tanh equal notEqual isNaN isFinite where cast bitcast
  sum prod mean nanSum nanMean cumsum cumprod any all matmul einsum solve inv det
  view reshape asContiguous transpose broadcast slice flip squeeze unsqueeze slidingWindow pad tile
  withSlice concat stack take takeAlong gather scatter at withAt filter nonzero oneHot
  fft ifft irfft hfft fftn ifftn irfftn fftshift ifftshift
  tensor zeros ones full eye slot fromBytes dtypeInfo grad stopGradient jacobian hessian
  asinh acosh atanh square reciprocal isInf isClose allClose countNonzero average diff gradient
  trapezoid polyval moveAxis swapAxes roll repeat split unstack tril triu diag diagonal trace
  outer tensordot vecdot cross kron matrixPower
  zerosLike onesLike fullLike meshgrid broadcastAll canCast resultType
`);
// These compute nothing of their own.
const OTHERS = words(`
  constructor derive derivePair handleFor dispose toSlot toPromise packed data bytes toArray toJSON
  item get toString toHtml toElement explain profile materialize materializeAsync intoSkeleton
  compile iterate vmap jvp scope init initGpu info stats dim rng scalar fromImage permutation
`);

function* functionsOf(owner) {
  for (let at = owner; at && at !== Object.prototype; at = Object.getPrototypeOf(at)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(at)))
      if (typeof value === 'function' && /^[a-z]/.test(name) && !OTHERS.has(name)) yield name;
  }
}

/** The result's dtypes, or the error's code. */
function outcomeOf(call) {
  try {
    return scope(() => [call()].flat().map((result) => result?.dtype));
  } catch (error) {
    if (error instanceof OpError) return error.code;
    throw error;
  }
}

/**
 * In each list of arguments, `make` gives one operand. Returns the lists that the call takes while
 * that is real, each with its outcome once it is complex.
 */
function outcomesOf(invoke, lists) {
  return lists.flatMap((list) => {
    const call = (make) => outcomeOf(() => invoke(...list(make)));
    const isTaken = ['f32', 'i32'].some((dtype) => Array.isArray(call((x) => x.cast(dtype))));
    return isTaken ? [[`${list}`, call((x) => complex(x, x))]] : [];
  });
}

const ramp = (...shape) =>
  arange(1, 1 + shape.reduce((a, b) => a * b, 1), { dtype: 'f32' }).reshape(shape);

function argumentLists() {
  return [[2], [3], [2, 2], [1, 2, 1], [1, 2, 2, 1], [1, 2, 2, 2, 1]].flatMap((shape) => {
    const x = ramp(...shape);
    const [whole, kernel] = [x.cast('i32'), ramp(...shape.map(() => 1))];
    return [
      (make) => [make(x)],
      (make) => [make(x), 1],
      (make) => [make(x), 0, 1],
      (make) => [make(x), [1]],
      (make) => [make(x), x],
      (make) => [make(x), whole],
      (make) => [make(x), kernel],
      (make) => [make(x), x, x],
      (make) => [make(x), x, 1],
      (make) => [x, make(x)],
      (make) => [whole, make(x)],
      (make) => [x, make(kernel)],
      (make) => [x, x, make(x)],
      (make) => [x, make(x), x],
      (make) => [x, make(x), 1],
      (make) => [x, x, { weights: make(x) }],
      (make) => [[make(x), x]],
    ];
  });
}

function expectRefusals(names, invoke, lists, untested = []) {
  const [faults, unreached] = [[], []];
  for (const name of names.filter((each) => !TAKING_COMPLEX.has(each))) {
    const outcomes = outcomesOf((...given) => invoke(name, given), lists);
    if (outcomes.length === 0) unreached.push(name);
    const fault = outcomes.find(([, outcome]) => outcome !== 'UnsupportedDType');
    if (fault) faults.push(`${name} with ${fault[0]} gives ${fault[1]}`);
  }
  expect(faults).toEqual([]);
  expect(unreached.sort()).toEqual(untested);
}

test('each method refuses them as its subject and as any operand, unless it is listed', () => {
  const names = [...new Set(functionsOf(tensor(1)))];
  expect(names.length).toBeGreaterThan(100);
  // The last kind of list has no subject.
  const lists = argumentLists().filter((list) => !Array.isArray(list((x) => x)[0]));
  expectRefusals(names, (name, [subject, ...rest]) => subject[name](...rest), lists);
});

test.each([
  ['linalg', linalg, []],
  ['fft', fft, ['fftfreq', 'rfftfreq']],
  [
    'lazuli',
    lazuli,
    [...words('arange blackman broadcastShapes geomspace hamming hanning linspace logspace')],
  ],
])('so does each function of %s that takes tensors', (_, owner, takingNone) => {
  const invoke = (name, given) => owner[name](...given);
  expectRefusals([...functionsOf(owner)], invoke, argumentLists(), takingNone);
});

test('nothing drops an imaginary part', () => {
  const [x, i] = [ramp(2, 2), { re: 0, im: 1 }];
  const z = x.mul(i);
  const dtype = 'c64';
  for (const call of [
    () => z.cast('f32'),
    () => z.cast('i32'),
    () => tensor([i], { dtype: 'f64' }),
    () => tensor([i], { dtype: 'f16' }),
    () => lazuli.full([2], i),
    () => x.pad(1, { value: i }),
    () => x.withSlice([0], i),
    () => x.withSlice([0], z.slice(0)),
    () => x.withAt([0], z.slice(0)),
    () => x.withAt([0], [i, i]),
    () => z.withAt([Int32Array.of(0)], 1, { combine: 'max' }),
    () => z.withAt([Int32Array.of(0)], 2, { combine: 'mul' }),
    () => x.take(z),
    () => z.matmul(x, { dtype: 'f64' }),
    () => x.less(i),
    () => x.clamp(0, i),
    () => x.slice(0).searchSorted([i]),
    () => x.cast('i32').histogram([0, i]),
    () => z.add(x.cast('u128')),
    () => arange(3, { dtype }),
    () => lazuli.linspace(0, 1, 3, { dtype }),
    () => rng(1).normal([2], { dtype }),
    () => rng(1).uniform([2], { dtype }),
    () => rng(1).integers([2], { high: 2, dtype }),
  ])
    expect([`${call}`, codeOf(call)]).toEqual([`${call}`, 'UnsupportedDType']);
});
