// Builds the demo page as static files.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { init } from 'lazuli';
import { saveNpz } from 'lazuli/io';
import webpack from 'webpack';
import { loadMnist } from '../examples/mnist.mjs';
import { writeManual } from './manual.mjs';
import { completedNames } from './names.mjs';
import config from './webpack.config.js';

const TRAINING_DIGITS = 10_000;
const TEST_DIGITS = 1000;

async function packDigits() {
  await init({ threads: 1 });
  const [training, test] = [await loadMnist('train'), await loadMnist('test')];
  const digits = {
    images: training.images.slice([0, TRAINING_DIGITS]),
    labels: training.labels.slice([0, TRAINING_DIGITS]),
    testImages: test.images.slice([0, TEST_DIGITS]),
    testLabels: test.labels.slice([0, TEST_DIGITS]),
  };
  return saveNpz(digits, { compress: true });
}

export async function buildDemo(folder) {
  const report = await promisify(webpack)({
    ...config,
    output: { path: folder },
  });
  if (report.hasErrors()) throw new Error(report.toString('errors-only'));
  if (report.hasWarnings()) console.warn(report.toString('errors-warnings'));
  await writeFile(join(folder, 'mnist.npz'), await packDigits());
  await writeFile(join(folder, 'names.json'), JSON.stringify(completedNames()));
  await writeManual(join(folder, 'manual'));
}
