// Compares Lazuli's speed on the CPU with its peers'. See --help.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { drawChart } from './chart.mjs';
import { Contestant } from './contestant.mjs';
import { describeCpu } from './cpu.mjs';
import { checkLazuliIsBuilt, installPeersIfMissing, libraryVersion } from './install.mjs';
import { PEAK, usableThreads } from './libraries.mjs';
import { parseOptions, USAGE } from './options.mjs';
import { formatReport } from './report.mjs';
import { runWorkloads } from './rounds.mjs';
import { summarise } from './summary.mjs';

function threadCountsOf(library, { runtime, threadCounts }) {
  return [...new Set(threadCounts.map((threads) => usableThreads(library, runtime, threads)))];
}

async function measureAll(host, options) {
  const contestants = [PEAK, ...options.libraries].flatMap((library) =>
    threadCountsOf(library, options).map((threads) => new Contestant(host, library, threads)),
  );
  const measured = await runWorkloads(contestants, options);

  const relaxedSimd = contestants.some(({ started }) => started?.relaxedSimd);
  const runtime = { name: options.runtime, version: host.version, relaxedSimd };
  const { odd, rounds, budgetMs, threadCounts } = options;
  return {
    date: new Date().toISOString(),
    cpu: describeCpu(),
    runtime,
    libraries: options.libraries.map((library) => ({
      name: library.name,
      version: libraryVersion(library),
      threadCounts: threadCountsOf(library, options),
    })),
    odd,
    rounds,
    budgetMs,
    ...summarise(measured.workloads, runtime, threadCounts),
    ...measured,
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
  checkLazuliIsBuilt(options.libraries);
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
