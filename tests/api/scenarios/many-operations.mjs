// Six million small operations in one synchronous loop, and a compiled step with many results.
import { compile, tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { report } from '../support/report.mjs';

await startEngine();
const first = tensor([0, 1]);
let x = first;
for (let i = 0; i < 750_000; i++) x = x.add(3).sub(1).mul(1).abs().neg().neg().flip().materialize();

const step = compile((values) => values.map((value) => value.add(1)));
let values = Array.from({ length: 20 }, (_, at) => tensor(at));
for (let i = 0; i < 30_000; i++) values = step(values);
report({ first: first.toArray(), result: x.toArray(), last: values[19].item() });
