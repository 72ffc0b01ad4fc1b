// Runs one workload across all contestants. The machine's speed drifts, so they take turns.

import { findDifference } from './fingerprint.mjs';
import { PEAK, PEERS } from './libraries.mjs';
import { median } from './spread.mjs';
import { FEWEST_SAMPLES } from './timing.mjs';

// Well beyond the factor by which a busy machine's speed drifts.
const FAR_BEHIND = 3;

/** Runs a command; a failure makes the entry absent, and the other contestants go on. */
async function attempt(entry, command, argument) {
  try {
    return await entry.contestant.call(command, argument);
  } catch (error) {
    entry.absent = `failed: ${error.message.split('\n')[0]}`;
  }
}

const present = (entries) => entries.filter((entry) => !entry.absent);

function findDisagreements(entries, tolerance) {
  const checked = entries.filter(({ contestant }) => contestant.library !== PEAK);
  return checked.flatMap((ours, index) =>
    checked.slice(index + 1).flatMap((theirs) => {
      const difference = findDifference(ours.fingerprints, theirs.fingerprints, tolerance);
      const pair = `${ours.contestant.title} and ${theirs.contestant.title}`;
      return difference ? [`${pair} disagree: ${difference}`] : [];
    }),
  );
}

const isPeer = ({ contestant }) => PEERS.includes(contestant.library);
const bestTime = ({ medians }) => Math.min(...medians);

/** Slow peers take most of a run's time, and more rounds cannot make one far behind the best. */
function isWorthRepeating(entry, entries, workload, budgetMs) {
  const { library, threads } = entry.contestant;
  if (!isPeer(entry) || library.name === workload.comparedWith) return true;
  const rivals = entries.filter((other) => isPeer(other) && other.contestant.threads === threads);
  const isFarBehind = bestTime(entry) > FAR_BEHIND * Math.min(...rivals.map(bestTime));
  return !isFarBehind || bestTime(entry) * FEWEST_SAMPLES < budgetMs;
}

function toMeasurement(entry) {
  const { contestant, absent, medians, firstCallMs, traffic } = entry;
  const times = medians.length > 0 && { ms: median(medians), medians, firstCallMs };
  const outcome = absent ? { absent } : { ...times, traffic };
  return { library: contestant.library.name, threads: contestant.threads, ...outcome };
}

async function runWorkload(workload, contestants, { suite, rounds, budgetMs }) {
  const entries = contestants
    .filter(({ library }) => library !== PEAK || workload.comparedWithPeak)
    .map((contestant) => ({ contestant, medians: [] }));

  for (const entry of entries) {
    const reply = await attempt(entry, 'prepare', { name: workload.name, suite, budgetMs });
    Object.assign(entry, reply?.lacks ? { absent: reply.lacks } : reply);
  }
  const failures = findDisagreements(present(entries), workload.tolerance);

  for (let round = 0; round < rounds; round++) {
    const due = present(entries).filter(
      (entry, _, all) => round === 0 || isWorthRepeating(entry, all, workload, budgetMs),
    );
    // Alternating the order keeps a steady drift from favouring one end of the list.
    for (const entry of round % 2 ? due.toReversed() : due) {
      entry.medians.push(await attempt(entry, 'measure', { budgetMs }));
    }
  }
  await Promise.all(present(entries).map((entry) => attempt(entry, 'release')));

  for (const { contestant, absent } of entries) {
    if (absent && contestant.library.isOurs) failures.push(`${contestant.title} ${absent}`);
  }
  const { name, title, flops, comparedWith, oneThreadTarget, isProgram } = workload;
  return {
    name,
    title,
    flops,
    comparedWith,
    oneThreadTarget,
    isProgram,
    measurements: entries.map(toMeasurement),
    failures,
  };
}

function listNotes(contestants, { libraries }) {
  const notes = contestants.flatMap(({ title, notes }) =>
    [...notes].map((note) => `${title}: ${note}`),
  );
  if (libraries.length === 1) notes.push('With one library, no other checked its results');
  return notes;
}

/**
 * Measures every workload, then stops the contestants. `options.suite` tells their processes where
 * to find the same workloads: `listWorkloads(sizes)` in `module`.
 */
export async function runWorkloads(contestants, options) {
  const workloads = [];
  try {
    for (const [index, workload] of options.workloads.entries()) {
      console.error(`[${index + 1}/${options.workloads.length}] ${workload.title}`);
      workloads.push(await runWorkload(workload, contestants, options));
    }
  } finally {
    await Promise.all(contestants.map((contestant) => contestant.stop()));
  }
  return {
    notes: listNotes(contestants, options),
    failures: workloads.flatMap(({ name, failures }) => failures.map((text) => `${name}: ${text}`)),
    workloads,
  };
}
