// Reduces the 60,000 MNIST digits to 50 principal components, and clusters those with k-means.
import { init, linalg, materialize, rng } from 'lazuli';
import { loadMnist } from './mnist.mjs';

const [COMPONENTS, CLUSTERS, ROUNDS] = [50, 10, 30];
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;

await init();
const { images, labels } = await loadMnist('train');
const [count] = images.shape;
const pixels = images.div(255);
const centred = pixels.sub(pixels.mean(0).materialize()).materialize();

const covariance = await centred
  .transpose()
  .matmul(centred)
  .div(count)
  .materializeAsync({
    onProgress: (share) => process.stderr.write(`\rCovariance: ${percent(share, 0)}`),
  });
process.stderr.write('\n');

// Eigenvalues ascend, so the principal components are the last.
const [variances, directions] = materialize(linalg.eigh(covariance));
const explained = variances.slice([-COMPONENTS, null]).sum().div(variances.sum());
console.log(`Largest eigenvalue: ${variances.get(-1).toFixed(4)}`);
console.log(`${COMPONENTS} components explain ${percent(explained.item(), 2)} of the variance`);
const points = centred.matmul(directions.slice(null, [-COMPONENTS, null])).materialize();

let centres = points.take(rng(0).permutation(count).slice([0, CLUSTERS]));
let members, spread;
for (let round = 1; round <= ROUNDS; round++) {
  // |p - c|² = |p|² - 2 p·c + |c|², of which |p|² is the same for every centre.
  const scores = points.matmul(centres.transpose()).mul(-2).add(centres.pow(2).sum(1));
  const [least, nearest] = scores.minWithIndices(1);
  const flags = nearest.oneHot(CLUSTERS).transpose();
  const means = flags.matmul(points).div(flags.sum(1, { keepDims: true }).clampMin(1));
  const distances = least.add(points.pow(2).sum(1));
  [centres, members, spread] = materialize([means, nearest, distances.mean()]);
  console.log(`Round ${round}: mean squared distance ${spread.item().toFixed(4)}`);
}

const tally = members
  .mul(10)
  .add(labels)
  .bincount(CLUSTERS * 10);
const [agreeing, digits] = tally.reshape([CLUSTERS, 10]).maxWithIndices(1);
console.log(`Commonest digit of each cluster: ${digits.toArray().join(' ')}`);
console.log(`Images of that digit: ${percent(Number(agreeing.sum().item()) / count, 2)}`);
