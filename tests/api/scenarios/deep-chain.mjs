// Builds, runs and frees chains 500,000 deep.
import { scope, slot, stats, tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { collectUntil, report } from '../support/report.mjs';

const DEPTH = 500_000;

function chain(start, step) {
  let x = start;
  for (let i = 0; i < DEPTH; i++) x = step(x, i);
  return x;
}

await startEngine();
const increment = (x) => x.add(1);
const scoped = scope(() => chain(tensor([0, 1]), increment).toArray());
const planned = scope(() => {
  const input = slot([2], 'f64');
  return chain(input, increment)
    .intoSkeleton([input])
    .compose([tensor([5, 6])])
    .toArray();
});
const liveAfterScopes = stats().liveBytes;
// A new leaf now and then makes the chain of data deep as well.
const collected = chain(tensor([0, 1]), (x, i) => x.add(i % 5 ? 1 : tensor(1))).toArray();
await collectUntil(() => stats().liveBytes === 0);
report({ scoped, planned, liveAfterScopes, collected, liveAfterCollection: stats().liveBytes });
