// Runs random jobs in a 64 MiB heap, keeps some results, and now and then asks for all the rest.
import { arange, dim, fft, full, linalg, scope, slot, stats, tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { Random } from '../support/random.mjs';
import { MIB, report } from '../support/report.mjs';

const LIMIT = 64 * MIB;
// For the engine's own code, stacks and tables, and the nodes of what is kept.
const OVERHEAD = 6 * MIB;

await startEngine({ maxMemory: LIMIT });
const random = new Random(7);
const upTo = (exponent) => 1 + random.below(2 << random.below(exponent));
const bytes = (count, value) => full([count], value, { dtype: 'u8' }).materialize();
const UNARY = ['neg', 'abs', 'exp', 'tanh', 'sqrt', 'floor', 'relu'];

function chain(x, length) {
  for (let i = 0; i < length; i++) x = x[random.pick(UNARY)]();
  return x;
}

// Between them they leave plans, generated loops, symbolic sizes, handles and text behind.
const jobs = [
  () => chain(arange(2 ** 18 + upTo(18)), upTo(3)).bytes(),
  () => arange(upTo(18)).sin().argsort().max().item(),
  () => fft.rfft(arange(1 + upTo(13)).cos()).bytes(),
  () => linalg.svd(random.uniform('f64', [upTo(5), upTo(5)]))[1].bytes(),
  () => {
    const input = slot([upTo(8), 50], 'f32');
    const product = input.matmul(random.uniform('f32', [50, 60]).mul(2)).intoSkeleton([input]);
    return product.run([random.uniform('f32', input.shape)]);
  },
  () => chain(tensor([1]), upTo(10)).explain(),
  () => {
    const input = slot([dim(`n${random.word()}`)], 'f64');
    return input
      .slice('1:')
      .cumsum()
      .intoSkeleton([input])
      .run([arange(1 + upTo(15))]);
  },
];

const kept = [];
const wrong = [];
const refused = [];
for (let round = 0; round < 24; round++) {
  scope(() => {
    // All that outlives the round is made while something large is in the heap.
    if (round % 6 === 5) chain(tensor([1]), 100_000);
    else bytes((4 + random.below(20)) * MIB, 0);
    for (let job = 0; job < 12; job++) scope(random.pick(jobs));
  });
  const large = bytes((4 + random.below(30)) * MIB, 0);
  kept.push({ value: round, data: scope(() => bytes(upTo(21), round)) });
  large.dispose();
  if (kept.length > 5) kept.splice(random.below(5), 1)[0].data.dispose();

  // The kept data is an input, and so cannot be evicted.
  const room = LIMIT - OVERHEAD - kept.reduce((sum, { data }) => sum + data.size, 0);
  try {
    scope(() => {
      const largest = kept.map(({ data }) => data.max()).reduce((a, b) => a.maximum(b));
      const whole = largest.broadcast([room]).add(1).materialize();
      if (whole.get(-1) !== round + 1) wrong.push(round);
      whole.dispose();
    });
  } catch (error) {
    refused.push(`round ${round}: ${error.message}`);
  }
  for (const { value, data } of kept)
    if (scope(() => data.notEqual(value).any().item())) wrong.push(round);
}
for (const { data } of kept) data.dispose();
report({ wrong, refused, liveBytes: stats().liveBytes });
