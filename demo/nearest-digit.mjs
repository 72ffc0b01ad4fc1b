// Classifies handwritten digits by their nearest neighbour, by cosine similarity.
// The data is MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges.
import { info, init } from 'lazuli';
import { loadMnist } from '../examples/mnist.mjs';

const QUERIES = 1000;
const PIXELS = 28 * 28;
const BAR_WIDTH = 30;

function unitRows(images) {
  const x = images.cast('f32');
  return x.div(x.mul(x).sum(1, { keepDims: true }).sqrt());
}

// A terminal redraws one line, and a log gets a line for each fifth.
function progressBar(label) {
  const steps = process.stdout.isTTY ? 100 : 5;
  let shown = -1;
  return (fraction) => {
    const step = Math.floor(fraction * steps);
    if (step === shown) return;
    shown = step;
    const bar = '#'.repeat(Math.round((step / steps) * BAR_WIDTH)).padEnd(BAR_WIDTH, '.');
    const end = process.stdout.isTTY && step < steps ? '\r' : '\n';
    process.stdout.write(`${label} [${bar}] ${Math.round((100 * step) / steps)}%${end}`);
  };
}

await init();
const known = await loadMnist('train');
const unknown = await loadMnist('test');
const count = known.labels.size;
console.log(`Finding the nearest of ${count} MNIST digits to each of ${QUERIES} others`);

const queries = unitRows(unknown.images.slice([0, QUERIES]));
const nearest = queries.matmul(unitRows(known.images).transpose()).argmax(1);
const guesses = known.labels.take(nearest);
const score = guesses.equal(unknown.labels.slice([0, QUERIES])).sum();

const start = performance.now();
const right = (await score.materializeAsync({ onProgress: progressBar('Searching') })).item();
const seconds = (performance.now() - start) / 1000;

const { threads, threadsReason, relaxedSimd } = info();
const gigaflops = (2 * QUERIES * count * PIXELS) / 1e9 / seconds;
console.log(`
Plan:
${score.explain()}

Build:    WebAssembly with ${relaxedSimd ? 'relaxed SIMD' : 'SIMD'}
Threads:  ${threads}${threadsReason ? ` (${threadsReason})` : ''}
Speed:    ${gigaflops.toFixed(1)} GFLOP/s, ${seconds.toFixed(2)} s for the whole plan
Accuracy: ${right} of ${QUERIES} (${((100 * right) / QUERIES).toFixed(1)}%)`);
