// The results as text. Its tables are also valid Markdown.

import { describeSetting, formatRatio, formatThreads, libraryTitle } from './format.mjs';
import { withSpread } from './spread.mjs';

export const formatMs = (ms) => (ms >= 100 ? ms.toFixed(0) : ms.toPrecision(3));
const formatPercent = (share) => `${(share * 100).toFixed(0)}%`;

export function againstTarget(value, target, format) {
  if (target === undefined) return format(value);
  return `${format(value)} (target ${format(target)}: ${value >= target ? 'met' : 'MISSED'})`;
}

export function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const pad = (cell, column) => (column ? cell.padStart(widths[column]) : cell.padEnd(widths[0]));
  const rule = widths.map((width, column) => '-'.repeat(width - 1) + (column ? ':' : '-'));
  return [rows[0], rule, ...rows.slice(1)].map((row) => `| ${row.map(pad).join(' | ')} |`);
}

function timesTable({ threads, rows }, libraries) {
  const heading = ({ name, threadCounts }) =>
    libraryTitle(name) + (threadCounts.includes(threads) ? '' : '*');
  const lines = table([
    [`${formatThreads(threads)}, ms`, ...libraries.map(heading), 'Best peer', 'Best / Lazuli'],
    ...rows.map(({ title, times, bestPeer, ratios }) => [
      title,
      ...libraries.map(({ name }) => (times[name] ? formatMs(times[name]) : 'absent')),
      bestPeer ? libraryTitle(bestPeer) : '-',
      ratios ? withSpread(ratios) : '-',
    ]),
  ]);
  const footnote = lines[0].includes('*')
    ? ['', '* Cannot use threads here, so this is its one-thread time.']
    : [];
  return [...lines, ...footnote];
}

function ratioLines({ rows, ratedCount, means, geometricMean, worst, targets }) {
  const ownTargets = rows
    .filter(({ ratio, target }) => ratio && target)
    .map(({ title, ratio, target }) => `${title}: ${againstTarget(ratio, target, formatRatio)}`);
  if (ratedCount === 0) return ownTargets;
  return [
    `Geometric mean of ${ratedCount}: ${againstTarget(geometricMean, targets.geometricMean, formatRatio)}; by rounds ${withSpread(means)}`,
    `Worst, ${worst.name}: ${againstTarget(worst.ratio, targets.worst, formatRatio)}`,
    ...rows
      .filter(({ comparedRatio }) => comparedRatio)
      .map(
        ({ title, comparedWith, comparedRatio }) =>
          `${libraryTitle(comparedWith)} / Lazuli, ${title}: ${formatRatio(comparedRatio)}`,
      ),
    ...ownTargets,
  ];
}

function matmulLines({ title, peakGflops, gflops, peakShare, twoThreadSpeedUp, targets }) {
  const lines = [`Register-only multiply-add peak, one thread: ${peakGflops.toFixed(1)} GFLOP/s`];
  if (peakShare) {
    const share = againstTarget(peakShare, targets.peakShare, formatPercent);
    lines.push(`Lazuli, ${title}: ${gflops.toFixed(1)} GFLOP/s; share of the peak ${share}`);
  }
  if (twoThreadSpeedUp) {
    const speedUp = againstTarget(twoThreadSpeedUp, targets.twoThreadSpeedUp, formatRatio);
    lines.push(`Lazuli, ${title}: speed-up on two threads ${speedUp}`);
  }
  return lines;
}

function absences(workloads, titleOf) {
  const lines = workloads.flatMap(({ name, measurements }) =>
    measurements
      .filter(({ absent }) => absent)
      .map(({ library, absent }) => `${name}: ${titleOf(library)} ${absent}`),
  );
  return [...new Set(lines)];
}

const list = (heading, items) =>
  items.length > 0 ? [heading, ...items.map((item) => `- ${item}`)] : [];

/** Joins paragraphs, each a list of lines, and ends with all that went wrong in the run. */
export function withCaveats(paragraphs, { workloads, notes, failures }, titleOf) {
  return [
    ...paragraphs,
    list('Absent:', absences(workloads, titleOf)),
    list('Notes:', notes),
    list('THE RUN FAILED, so its times must not be quoted:', failures),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

export function formatReport(results) {
  const { libraries, comparisons, matmul } = results;
  const versions = libraries.map(({ name, version }) => `${libraryTitle(name)} ${version}`);
  const paragraphs = [
    [describeSetting(results), versions.join(', ')],
    ...comparisons.flatMap((comparison) => [
      timesTable(comparison, libraries),
      ratioLines(comparison),
    ]),
    matmul ? matmulLines(matmul) : [],
  ];
  return withCaveats(paragraphs, results, libraryTitle);
}
