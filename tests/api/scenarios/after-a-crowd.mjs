// Does each kind of work while many nodes fill the lower heap, frees it all, and asks for the heap.
import { arange, compile, concat, dim, full, materialize, scope, slot, tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { errorOf } from '../support/errors.mjs';
import { collectUntil, MIB, report } from '../support/report.mjs';

await startEngine({ maxMemory: 64 * MIB });
const askForAll = () => scope(() => void full([59 * MIB], 0, { dtype: 'u8' }).materialize());

function fits() {
  try {
    askForAll();
    return true;
  } catch (error) {
    if (error.code === 'OutOfMemory') return false;
    throw error;
  }
}

function crowd() {
  let x = tensor([1]);
  for (let i = 0; i < 80_000; i++) x = x.neg();
  return x;
}

const jobs = {
  'a plan': () => arange(5).cumsum().toArray(),
  'a generated loop': () =>
    arange(2 ** 19)
      .sin()
      .mul(3)
      .add(1)
      .tanh()
      .sum()
      .item(),
  'a symbolic size': () => slot([dim('n').mul(3)], 'f64').slice('1:'),
  'a long list': () => concat(Array(20_000).fill(tensor([1]))).shape,
  'many results': () => materialize(Array(10_000).fill(tensor([1]))),
  'a long text': () =>
    Array.from({ length: 200 })
      .reduce((x) => x.cumsum(), arange(3))
      .explain(),
  'an error': () => errorOf(() => arange(3).reshape([2])),
};
const refused = [];
for (const [name, job] of Object.entries(jobs)) {
  scope(() => {
    crowd();
    job();
  });
  if (!fits()) refused.push(name);
}

// Only the garbage collector frees a compiled function.
scope(() => {
  crowd();
  const weights = full([64, 64], 1).materialize();
  compile((x) => x.matmul(weights.mul(2)))(weights);
});
await collectUntil(fits);
if (!fits()) refused.push('frozen weights');

const kept = scope(() => {
  const last = crowd();
  return [last.materialize(), last.broadcast([500]).add(1).materialize(), tensor([7])];
});
if (!fits()) refused.push('kept tensors');

// A promise that stays alive up there does split the heap, until it goes.
const survivor = scope(() => (crowd(), kept[0].neg()));
const { code, message } = errorOf(askForAll);
survivor.dispose();
if (!fits()) refused.push('a released promise');
report({ refused, split: { code, message }, kept: kept.map((data) => data.get(0)) });
