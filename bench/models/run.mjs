// Runs ONNX models beside onnxruntime-web, each in a process of its own, and checks that they agree.
// Usage: node bench/models/run.mjs [model...] [--threads 1,2] [--runtime chromium] [--rounds N] [--budget MS]
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { describeCpu } from '../cpu.mjs';
import { installPeersIfMissing } from '../install.mjs';
import { printRow } from '../numpy/report.mjs';
import { positiveInteger, select } from '../options.mjs';
import { geometricMean, meansOf, median, ratiosOf, withSpread } from '../spread.mjs';
import { CASES } from './cases.mjs';
import { FOLDER, prepareModels, SERVED } from './files.mjs';

const STREAM_STEPS = 30;
const text = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({
  options: { threads: text('1,2'), runtime: text('node'), rounds: text('3'), budget: text('400') },
  allowPositionals: true,
});
const [rounds, budgetMs] = ['rounds', 'budget'].map((name) => positiveInteger(values[name], name));
const names = select(
  Object.keys(CASES).map((name) => ({ name })),
  positionals,
).map(({ name }) => name);

installPeersIfMissing(['onnxruntime-web', '@bufbuild/protobuf']);
prepareModels(names);
const { openHost } = await import(`../hosts/${values.runtime}.mjs`);
const host = await openHost({ node: process.execPath });

/** The largest difference in any output, as a share of that output's largest element. */
function errorOf(ours, theirs) {
  const errors = theirs.map(({ shape, values: expected }, output) => {
    if (ours[output].shape !== shape)
      throw new Error(`output ${output} has shape [${ours[output].shape}], not [${shape}]`);
    const gaps = expected.map((value, at) => Math.abs(value - (ours[output].values[at] ?? NaN)));
    return Math.max(...gaps) / Math.max(...expected.map(Math.abs));
  });
  return Math.max(...errors);
}

async function compare(name, threads) {
  const path = join(FOLDER, `${name}.onnx`);
  const source = values.runtime === 'node' ? path : `${SERVED}/${name}.onnx`;
  const sides = [];
  try {
    for (const library of ['lazuli', 'onnxruntime']) {
      const child = await host.spawn();
      const side = { child, ask: (...request) => child.call('onModel', request), times: [] };
      sides.push(side);
      Object.assign(side, await side.ask('open', { library, name, source, threads }));
      side.samples = await side.ask('samples');
      await side.ask('warm', budgetMs);
    }
    const [ours, theirs] = sides;
    const error = errorOf(ours.samples, theirs.samples);
    if (!(error <= (CASES[name].tolerance ?? 1e-3)))
      throw new Error(`${name}: the outputs differ by ${error}`);
    for (let round = 0; round < rounds; round++)
      for (const side of sides) side.times.push(await side.ask('measure', budgetMs));
    const stream = CASES[name].stream && (await ours.ask('stream', STREAM_STEPS));
    const shown = (number) => (Number.isFinite(number) ? number.toFixed(2) : '');
    const speeds = ratiosOf(theirs.times, ours.times);
    const ratios = [
      ours.firstMs / theirs.firstMs,
      ours.loadedBytes / statSync(path).size,
      stream?.ratio,
      stream?.grownBytes / 2 ** 20,
    ];
    printRow(
      name,
      ...sides.map(({ times }) => median(times).toPrecision(4)),
      withSpread(speeds),
      ...ratios.map((ratio) => shown(ratio || NaN)),
      error.toExponential(0),
    );
    return { speeds, start: ratios[0] };
  } finally {
    for (const { child } of sides) await child.kill();
  }
}

console.log(`${values.runtime} ${host.version}; ${describeCpu().model}`);
try {
  for (const threads of values.threads.split(',').map((each) => positiveInteger(each, 'threads'))) {
    console.log();
    printRow(
      `Threads: ${threads}`,
      'Lazuli ms',
      'Peer ms',
      'Our speed',
      'Start time',
      'Memory',
      'Stream',
      'MiB grown',
      'Error',
    );
    const rows = [];
    for (const name of names) rows.push(await compare(name, threads));
    printRow(
      'Geometric mean',
      '',
      '',
      withSpread(meansOf(rows.map(({ speeds }) => speeds))),
      geometricMean(rows.map(({ start }) => start)).toFixed(2),
    );
  }
} finally {
  await host.close();
}
