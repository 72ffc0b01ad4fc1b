// Makes 12 GiB of 4 MiB results in one synchronous loop, and disposes nothing.
import { tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { report } from '../support/report.mjs';

await startEngine();
const first = tensor(new Float32Array(2 ** 20).fill(5));
let x = first;
for (let i = 0; i < 3072; i++) x = x.mul(1).add(1).materialize();
report({ first: first.mean().item(), last: x.mean().item() });
