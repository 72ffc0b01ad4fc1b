// A field station has measured penguins' beaks. A laboratory has the same birds' flippers, mass and
// sex. With a helper, they train a logistic regression in three processes, and use it to tell the
// station the sex of other birds. Nobody sees another's columns, and nobody ever sees the weights.
//
// The Palmer penguins were measured by Kristen Gorman and the Palmer Station LTER, and are CC0. This
// copy is from the npm package vega-datasets.
//
// This script stands in for all three organisations' administrators, and so can check the answer.
// It needs `openssl` on PATH.
import { readFile } from 'node:fs/promises';
import { concat, init, rng, tensor, zeros } from 'lazuli';
import { runParties } from '../processes.mjs';
import {
  batchOf,
  descend,
  programs,
  scoresOf,
  STEPS,
  TEST_ROWS,
  TRAINING_ROWS,
  WEIGHTS,
} from './programs.mjs';

await init();
const file = new URL('../data/penguins.json', import.meta.resolve('vega-datasets'));
const birds = JSON.parse(await readFile(file, 'utf8')).filter(({ Sex }) => /MALE/.test(Sex));
const rows = rng(1)
  .uniform([birds.length])
  .argsort()
  .toArray()
  .map((at) => birds[at]);

function standardized(names) {
  const columns = tensor(rows.map((row) => names.map((name) => row[name])));
  const training = columns.slice([0, TRAINING_ROWS]);
  return columns.sub(training.mean(0)).div(training.std(0));
}
const station = { columns: standardized(['Beak Length (mm)', 'Beak Depth (mm)']) };
const laboratory = {
  columns: standardized(['Flipper Length (mm)', 'Body Mass (g)']),
  isMale: tensor(rows.map(({ Sex }) => Number(Sex === 'MALE'))),
};

const { rounds, bytes } = programs().step.describe();
console.log(`${STEPS} steps, each of ${rounds} rounds and ${(bytes / 1e3).toFixed(0)} kB`);
const script = new URL('party.mjs', import.meta.url);
const reports = await runParties(script, { station, laboratory, helper: {} });
for (const { as, memory } of reports) {
  const megabytes = memory.map((used) => (used / 1e6).toFixed(1)).join(' ');
  console.log(`After each quarter of the steps, the ${as} used ${megabytes} MB`);
}

// The same training in plaintext, which only this script can do.
const table = concat([station.columns, laboratory.columns], 1);
let weights = zeros([WEIGHTS]);
for (let step = 0; step < STEPS; step++) {
  const [x, y] = [table, laboratory.isMale].map((all) => all.slice(batchOf(step)));
  weights = descend(x, y, weights).materialize();
}
const plain = scoresOf(table.slice([TRAINING_ROWS, null]), weights).greater(0);
const truth = laboratory.isMale.slice([TRAINING_ROWS, null]).equal(1);
const secret = tensor(reports[0].isMale);

const matching = (p, q) => p.equal(q).sum().item();
console.log(`${matching(secret, truth)} of ${TEST_ROWS} are right in secret`);
console.log(`${matching(plain, truth)} of ${TEST_ROWS} are right in plaintext`);
console.log(`${matching(secret, plain)} of ${TEST_ROWS} agree`);
if (matching(secret, plain) < TEST_ROWS) process.exitCode = 1;
