// Statistics on a table with missing values. The Palmer penguins were measured by Kristen Gorman
// and the Palmer Station LTER, and are CC0. This copy is from the npm package vega-datasets.
import { readFile } from 'node:fs/promises';
import { init, linalg, linspace, ones, stack, tensor } from 'lazuli';

const COLUMNS = ['Beak Length (mm)', 'Flipper Length (mm)', 'Body Mass (g)'];
const show = (label, values, digits) =>
  console.log(`${label}: ${Array.from(values.data(), (x) => x.toFixed(digits)).join(' ')}`);

await init();
const file = new URL('../data/penguins.json', import.meta.resolve('vega-datasets'));
const rows = JSON.parse(await readFile(file, 'utf8'));
const table = tensor(rows.map((row) => COLUMNS.map((name) => row[name] ?? NaN)));
console.log(`${rows.length} penguins: ${COLUMNS.join(', ')}`);
show('Missing', table.isNaN().sum(0), 0);
show('Mean', table.nanMean(0), 3);

const complete = table.filter(table.isFinite().all(1));
const [beak, flipper, mass] = COLUMNS.map((_, column) => complete.slice(null, column));
show('Median', complete.median(0), 2);
show('Mass at 5, 25, 75 and 95%', mass.quantile([0.05, 0.25, 0.75, 0.95]), 1);
show('Median mass where flippers pass 210 mm', mass.filter(flipper.greater(210)).median(), 1);

const edges = linspace(2500, 6500, 9);
const counts = mass.histogram(edges).toArray();
counts.forEach((count, bin) =>
  console.log(`From ${edges.get(bin)} g: ${count}`.padEnd(16), '#'.repeat(Math.ceil(count / 2))),
);

const rolling = mass.take(flipper.argsort()).slidingWindow(50).mean(1);
show('Mass by flipper length, every 50th rolling mean of 50', rolling.slice('::50'), 1);

const design = stack([ones(mass.shape), beak, flipper], 1);
const fit = linalg.lstsq(design, mass).materialize();
show('Mass = a + b × beak + c × flipper', fit, 4);
show('Share of the variance explained', design.matmul(fit).variance().div(mass.variance()), 4);
