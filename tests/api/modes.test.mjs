// Random graphs with slices and repeated parts. However one is run, it must give the bits that it
// gives one operation at a time.
import { compile, concat, dim, intoSkeleton, materialize, materializeAsync, slot } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();

const GRAPHS = Number(process.env.LAZULI_GRAPHS ?? 60);
const WIDTH = 6;

/** Over `[rows, WIDTH]`, for any rows from 3. `shift` moves its slices, and nothing else. */
function buildGraph(seed, x, shift, settle = (value) => value) {
  const random = new Random(seed);
  const weights = random.uniform(x.dtype, [WIDTH, WIDTH]);
  const values = [x];
  const operations = [
    (y, other) => y.add(other),
    (y, other) => y.mul(other).tanh(),
    (y) => y.relu(),
    (y) => y.softmax(),
    (y) => y.cumsum(0),
    (y) => y.sort(),
    (y) => y.matmul(weights),
    (y) => y.sub(settle(y.mean(1, { keepDims: true }))),
    (y, other, at) => y.sub(other.slice(at % 3)),
    (y, other, at) => y.mul(other.slice(null, [at, at + 1])),
    (y, other, at) => y.withSlice([null, [at, at + 2]], other.slice(null, ':2').flip(1)),
    (y, other) => concat([y.slice('1:'), other.slice(':1')]),
  ];
  for (let left = 2 + random.below(7); left > 0; left--) {
    const [operate, other] = [random.pick(operations), random.pick(values)];
    const [last, at] = [values.at(-1), (random.below(5) + shift) % 5];
    const build = () => settle(operate(last, other, at));
    values.push(random.below(3) ? build() : settle(build().add(build())));
  }
  return [values.at(-1), random.pick(values).slice(shift % 3)];
}

/** Equal to `x`, but strided or with an offset. */
function asView(random, x) {
  if (random.below(2)) return x.transpose().asContiguous().materialize().transpose();
  return concat([x, x]).materialize().slice([x.shape[0], null]);
}

test('every way of running a graph gives the same bits', async () => {
  for (let seed = 0; seed < GRAPHS; seed++) {
    const random = new Random(seed + 1000);
    const dtype = random.pick(['f32', 'f64']);
    const rows = slot([dim('n'), WIDTH], dtype);
    const compiled = compile((x, shift) => buildGraph(seed, x, shift));
    // The longest has enough work for generated loops, which the next size then finds.
    const counts = seed % 6 === 0 ? [3, 50_000, 7] : [3, 40, 7];
    for (const shift of [0, 1]) {
      const skeleton = intoSkeleton(buildGraph(seed, rows, shift), [rows]);
      for (const count of counts) {
        const x = random.uniform(dtype, [count, WIDTH]);
        const view = asView(random, x);
        const expected = materialize(buildGraph(seed, x, shift, (value) => value.materialize()));
        const modes = {
          fused: materialize(buildGraph(seed, x, shift)),
          asynchronous: await materializeAsync(buildGraph(seed, x, shift)),
          compiled: compiled(view, shift),
          resized: skeleton.run([view]),
          composed: materialize(skeleton.compose([concat([x, x]).slice([count, null])])),
        };
        for (const [mode, results] of Object.entries(modes)) {
          results.forEach((result, i) =>
            expectBits(result.data(), expected[i].data(), `graph ${seed}, ${mode}, ${count} rows`),
          );
        }
      }
    }
  }
});
