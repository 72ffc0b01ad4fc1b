// Builds small operations without yielding: two million that must work, then up to the limit.
import { setTimeout } from 'node:timers/promises';
import { scope, tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { errorOf } from '../support/errors.mjs';
import { report } from '../support/report.mjs';

await startEngine();
let x = tensor([0, 1]);
for (let i = 0; i < 500_000; i++) x = x.add(3).sub(1).mul(1).abs().materialize();
const result = x.toArray();
const { code, message } = errorOf(() => {
  for (let i = 0; i < 1e8; i++) x.neg();
});
await setTimeout(10);
const afterYielding = x.neg().toArray();
let scoped = 0;
for (; scoped < 6_000_000; scoped += 3) scope(() => void x.neg().neg().neg());
report({ result, code, message, afterYielding, scoped });
