// Compares Lazuli's speed on WebGPU with its peers', and with its own on the CPU. See --help.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Contestant } from '../contestant.mjs';
import { describeCpu } from '../cpu.mjs';
import { openHost } from '../hosts/node.mjs';
import { checkLazuliIsBuilt, installPeersIfMissing, libraryVersion } from '../install.mjs';
import { hasRelaxedSimd } from '../multiply-add.mjs';
import { runWorkloads } from '../rounds.mjs';
import { PACKAGES, withOnDevicePeers } from './libraries.mjs';
import { parseOptions, USAGE } from './options.mjs';
import { formatReport } from './report.mjs';
import { compareWorkload, TARGETS } from './summary.mjs';

async function findAdapter({ allowSoftware }) {
  // Imported late, since Dawn may only just have been installed.
  const { describeAdapter } = await import('./dawn.mjs');
  const adapter = await describeAdapter();
  if (adapter.isSoftware && !allowSoftware) {
    throw new Error(`${adapter.name} is a software adapter; --allow-software accepts it`);
  }
  return adapter;
}

// Long enough to download a model, or to run one on a software adapter.
const REPLY_LIMIT_MS = 600_000;

async function measureAll(adapter, given) {
  // A software adapter's times would say nothing.
  const options = adapter.isSoftware ? { ...given, rounds: 0, budgetMs: 0 } : given;
  const { libraries, suite, rounds, budgetMs } = options;
  const host = openHost({ node: process.execPath });
  const contestants = (adapter.isSoftware ? libraries : withOnDevicePeers(libraries)).map(
    (library) => Object.assign(new Contestant(host, library), { replyLimitMs: REPLY_LIMIT_MS }),
  );
  const measured = await runWorkloads(contestants, options);
  return {
    date: new Date().toISOString(),
    adapter,
    dawnVersion: libraryVersion({ package: 'webgpu' }),
    cpu: describeCpu(),
    runtime: { name: 'node', version: host.version, relaxedSimd: hasRelaxedSimd() },
    libraries: libraries.map((library) => ({
      name: library.name,
      version: libraryVersion(library),
      threads: contestants.find((contestant) => contestant.library === library).started?.threads,
    })),
    ...suite.sizes,
    rounds,
    budgetMs,
    // They are for the listed sizes.
    targets: suite.sizes.shrink > 1 ? {} : TARGETS,
    comparisons: measured.workloads.map(compareWorkload),
    ...measured,
  };
}

function save(results, folder) {
  const path = join(folder, results.adapter.isSoftware ? 'gpu-software.json' : 'gpu.json');
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, `${JSON.stringify(results, null, 2)}\n`);
  console.error(`Wrote ${path}`);
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  checkLazuliIsBuilt(options.libraries);
  installPeersIfMissing(PACKAGES);

  const results = await measureAll(await findAdapter(options), options);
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
