// Compares Lazuli's speed on the CPU with its peers'. See --help.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { drawChart } from './chart.mjs';
import { Contestant } from './contestant.mjs';
import { installPeersIfMissing, libraryVersion } from './install.mjs';
import { LAZULI, PEAK, usableThreads } from './libraries.mjs';
import { parseOptions, USAGE } from './options.mjs';
import { formatReport } from './report.mjs';
import { runWorkload } from './rounds.mjs';
import { summarise } from './summary.mjs';

function threadCountsOf(library, { runtime, threadCounts }) {
  return [...new Set(threadCounts.map((threads) => usableThreads(library, runtime, threads)))];
}

function listNotes(contestants, { libraries }) {
  const notes = contestants.flatMap(({ title, notes }) =>
    [...notes].map((note) => `${title}: ${note}`),
  );
  if (libraries.length === 1) notes.push('With one library, no other checked its results');
  return notes;
}

async function measureAll(host, options) {
  const contestants = [PEAK, ...options.libraries].flatMap((library) =>
    threadCountsOf(library, options).map((threads) => new Contestant(host, library, threads)),
  );
  const workloads = [];
  try {
    for (const [index, workload] of options.workloads.entries()) {
      console.error(`[${index + 1}/${options.workloads.length}] ${workload.title}`);
      workloads.push(await runWorkload(workload, contestants, options));
    }
  } finally {
    await Promise.all(contestants.map((contestant) => contestant.stop()));
  }

  const relaxedSimd = contestants.some(({ started }) => started?.relaxedSimd);
  const runtime = { name: options.runtime, version: host.version, relaxedSimd };
  const { odd, rounds, budgetMs, threadCounts } = options;
  return {
    date: new Date().toISOString(),
    cpu: { model: cpus()[0]?.model.trim() ?? 'unknown CPU', cores: availableParallelism() },
    runtime,
    libraries: options.libraries.map((library) => ({
      name: library.name,
      version: libraryVersion(library),
      threadCounts: threadCountsOf(library, options),
    })),
    odd,
    rounds,
    budgetMs,
    ...summarise(workloads, runtime, threadCounts),
    notes: listNotes(contestants, options),
    failures: workloads.flatMap(({ name, failures }) => failures.map((text) => `${name}: ${text}`)),
    workloads,
  };
}

function save(results, folder) {
  const { runtime, odd, comparisons } = results;
  const stem = join(folder, `${runtime.name}-${parseInt(runtime.version)}${odd ? '-odd' : ''}`);
  const files = { [`${stem}.json`]: `${JSON.stringify(results, null, 2)}\n` };
  if (comparisons.some(({ ratedCount }) => ratedCount > 0))
    files[`${stem}.svg`] = drawChart(results);
  mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    writeFileSync(path, content);
    console.error(`Wrote ${path}`);
  }
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  if (
    options.libraries.includes(LAZULI) &&
    !existsSync(new URL('../dist/index.js', import.meta.url))
  ) {
    throw new Error('dist/index.js is missing: build Lazuli, or leave it out with --libraries');
  }
  installPeersIfMissing();

  const { openHost } = await import(`./hosts/${options.runtime}.mjs`);
  const host = await openHost(options);
  const results = await measureAll(host, options).finally(() => host.close());
  save(results, options.out);
  console.log(`\n${formatReport(results)}`);
  if (results.failures.length > 0) process.exitCode = 1;
}

try {
  await main(parseOptions(process.argv.slice(2)));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
