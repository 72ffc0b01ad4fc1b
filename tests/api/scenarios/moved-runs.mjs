// Moves the buffers of runs at their pauses, and compares the results with those of unmoved runs.
import { createHash } from 'node:crypto';
import { complex, fft, full, iterate, linalg, scope } from 'lazuli';
import { attention } from 'lazuli/nn';
import { startEngine } from '../support/engine.mjs';
import { errorOf } from '../support/errors.mjs';
import { Random } from '../support/random.mjs';
import { MIB, report } from '../support/report.mjs';
import { workloads } from '../support/workloads.mjs';

const LIMIT = 64 * MIB;
// A clock that races makes a run on one thread pause after every unit.
const realNow = performance.now.bind(performance);
let skew = 0;
performance.now = () => realNow() + (skew += 10);
await startEngine({ maxMemory: LIMIT, threads: 1 });

const random = new Random(2);
const square = random.uniform('f64', [200, 200]);
const image = random.uniform('f32', [2, 96, 96, 8]);
const values = {
  ...workloads(random, 'f32'),
  inverse: linalg.inv(square),
  singularValues: linalg.svd(square)[1],
  eigenvectors: linalg.eig(square.slice([0, 110], [0, 110]))[1],
  exponential: linalg.expm(square),
  fft: fft.rfft(random.uniform('f64', [2 ** 17])),
  complexDeterminant: linalg.det(complex(square, square.transpose()).div(8)),
  complexProducts: complex(0, random.uniform('f64', [2 ** 16]))
    .exp()
    .cumprod(),
  loop: iterate((x) => x.matmul(square).tanh(), square, { count: 6 }).state,
  attention: attention(image, image, image, { causal: true }),
  convolution: image.conv2d(random.uniform('f32', [3, 3, 8, 16])),
};
const digestOf = (value) => createHash('sha1').update(value.bytes()).digest('hex');

// A request that fails has first slid all blocks together, just above the nodes. So a change in the
// height of the nodes moves every block.
function moveAll(nodes) {
  scope(() => {
    for (let i = 0, x = square; i < nodes; i++) x = x.neg();
    errorOf(() => full([LIMIT - MIB], 0, { dtype: 'u8' }).materialize());
  });
}

const differing = [];
let pauses = 0;
for (const [name, value] of Object.entries(values)) {
  let own = 0;
  const onProgress = () => {
    // At the first few pauses, and then ever more rarely.
    if (++own < 6 || Number.isInteger(Math.log2(own))) moveAll(pauses++ % 2 ? 0 : 4000);
  };
  const result = await value.materializeAsync({ onProgress });
  if (digestOf(result) !== digestOf(value)) differing.push(name);
  result.dispose();
}
report({ differing, pauses });
