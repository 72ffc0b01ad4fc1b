// Turns measurements into ratios. Every ratio is another's time over Lazuli's: above 1 is a win.

import { LAZULI, PEAK, PEERS, usableThreads } from './libraries.mjs';
import { meansOf, median, ratiosOf } from './spread.mjs';

const CURRENT_NODE_TARGETS = {
  1: { geometricMean: 3, worst: 1 },
  2: { geometricMean: 4.5, worst: 1.2 },
};
const OTHER_RUNTIME_TARGETS = { geometricMean: 2 };
const PEAK_SHARE_TARGET = 0.8;
const TWO_THREAD_SPEED_UP_TARGET = 1.8;

function targetsFor({ name, relaxedSimd }, threads) {
  if (name === 'chromium') return threads > 1 ? OTHER_RUNTIME_TARGETS : {};
  return relaxedSimd ? (CURRENT_NODE_TARGETS[threads] ?? {}) : OTHER_RUNTIME_TARGETS;
}

const measurementOf = ({ measurements }, { name }, threads) =>
  measurements.find((entry) => entry.library === name && entry.threads === threads);

const timeOf = (...which) => measurementOf(...which)?.ms;

export const divide = (a, b) => (a && b ? a / b : undefined);
export const leastBy = (items, key) => items.toSorted((a, b) => key(a) - key(b))[0];

function compareWorkload(workload, runtime, threads) {
  const [times, rounds] = [{}, {}];
  for (const library of [LAZULI, ...PEERS]) {
    const measured = measurementOf(
      workload,
      library,
      usableThreads(library, runtime.name, threads),
    );
    [times[library.name], rounds[library.name]] = [measured?.ms, measured?.medians];
  }
  const timedPeers = PEERS.map(({ name }) => name).filter((name) => times[name]);
  const bestPeer = leastBy(timedPeers, (name) => times[name]);
  const { name, title, comparedWith, oneThreadTarget } = workload;
  const ratios = bestPeer && times.lazuli && ratiosOf(rounds[bestPeer], rounds.lazuli);
  return {
    name,
    title,
    isInMean: oneThreadTarget === undefined,
    target: threads === 1 ? oneThreadTarget : undefined,
    times,
    bestPeer,
    ratios,
    ratio: ratios && median(ratios),
    comparedWith,
    comparedRatio: divide(times[comparedWith], times.lazuli),
  };
}

function compare(workloads, runtime, threads) {
  const rows = workloads.map((workload) => compareWorkload(workload, runtime, threads));
  const rated = rows.filter(({ ratio, isInMean }) => ratio && isInMean);
  const means = rated.length > 0 && meansOf(rated.map(({ ratios }) => ratios));
  const worst = leastBy(rated, ({ ratio }) => ratio);
  return {
    threads,
    rows,
    ratedCount: rated.length,
    means,
    geometricMean: worst && median(means),
    worst: worst && { name: worst.name, ratio: worst.ratio },
    targets: targetsFor(runtime, threads),
  };
}

function summariseMatmul(workloads) {
  const workload = workloads.find((candidate) => timeOf(candidate, PEAK, 1));
  if (!workload) return undefined;
  const peakMs = timeOf(workload, PEAK, 1);
  const oneThreadMs = timeOf(workload, LAZULI, 1);
  return {
    title: workload.title,
    peakGflops: workload.flops / 1e6 / peakMs,
    gflops: divide(workload.flops / 1e6, oneThreadMs),
    peakShare: divide(peakMs, oneThreadMs),
    twoThreadSpeedUp: divide(oneThreadMs, timeOf(workload, LAZULI, 2)),
    targets: { peakShare: PEAK_SHARE_TARGET, twoThreadSpeedUp: TWO_THREAD_SPEED_UP_TARGET },
  };
}

export function summarise(workloads, runtime, threadCounts) {
  return {
    comparisons: threadCounts.map((threads) => compare(workloads, runtime, threads)),
    matmul: summariseMatmul(workloads),
  };
}
