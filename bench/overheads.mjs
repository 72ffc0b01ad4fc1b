// Costs that do not grow with the data: start-up, building an operation, and a fused chain's memory.
// Usage: node bench/overheads.mjs
const started = performance.now();
const { arange, info, init, scope, stats, tensor } = await import('../dist/index.js');
const imported = performance.now();
await init();
console.log(`import: ${(imported - started).toFixed(0)} ms`);
console.log(
  `init() with ${info().threads} threads: ${(performance.now() - imported).toFixed(0)} ms (target 100)`,
);

const x = tensor([1, 2, 3], { dtype: 'f32' });
const square = x.tile([3, 1]).materialize();
const OPERATIONS = 20_000;
const builders = {
  'add(tensor)': () => x.add(x),
  'mul(scalar)': () => x.mul(2),
  'sum(axis)': () => x.sum(0),
  'matmul of two vectors': () => x.matmul(x),
  'matmul of a matrix and a vector': () => square.matmul(x),
  'matmul of two matrices': () => square.matmul(square),
  'reshape(shape)': () => x.reshape([3, 1]),
  'softmax(), a composite': () => square.softmax(),
};
for (const [name, build] of Object.entries(builders)) {
  const rounds = Array.from({ length: 9 }, () => {
    const start = performance.now();
    scope(() => {
      for (let i = 0; i < OPERATIONS; i++) build();
    });
    return (1000 * (performance.now() - start)) / OPERATIONS;
  });
  console.log(
    `building and freeing ${name}: ${rounds.sort((a, b) => a - b)[4].toFixed(2)} µs (target 3)`,
  );
}

const input = arange(2 ** 24, { dtype: 'f32' }).materialize();
const before = stats().liveBytes;
input.mul(input).add(1).tanh().mul(input).sub(2).exp().materialize();
console.log(
  `scratch of a six-operation chain on 64 MiB: ${stats().peakBytes - before - 4 * input.size} bytes`,
);
