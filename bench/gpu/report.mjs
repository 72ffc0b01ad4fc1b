// The results as text. Its tables are also valid Markdown.

import { describeSetting, formatRatio, formatThreads } from '../format.mjs';
import { againstTarget, formatMs, table, withCaveats } from '../report.mjs';
import { geometricMean } from '../spread.mjs';
import { leavingResultsOnDevice, LIBRARIES, PEERS, withOnDevicePeers } from './libraries.mjs';

const titleOf = (name) =>
  withOnDevicePeers(LIBRARIES).find((library) => library.name === name).title;

const formatTime = (ms) => (ms ? formatMs(ms) : 'absent');

function settingLines(results) {
  const { adapter, dawnVersion, libraries, shrink } = results;
  const versions = libraries.map(
    ({ name, version, threads }) =>
      `${titleOf(name)} ${version}${threads ? ` (${formatThreads(threads)})` : ''}`,
  );
  return [
    `Adapter: ${adapter.name}; through webgpu ${dawnVersion}`,
    describeSetting(results, shrink > 1 ? `sizes shrunk by ${shrink}` : undefined),
    versions.join(', '),
  ];
}

function onHostTable({ comparisons, libraries, targets }) {
  const columns = libraries.map(({ name }) => name);
  return table([
    ['Result on the host, ms', ...columns.map(titleOf), 'Faster peer / Lazuli GPU'],
    ...comparisons.map(({ title, isProgram, times, ratio }) => [
      title,
      ...columns.map((name) => formatTime(times[name])),
      ratio
        ? againstTarget(ratio, isProgram ? targets.program : targets.expression, formatRatio)
        : '-',
    ]),
  ]);
}

function onDeviceTable({ comparisons, libraries }) {
  const peers = PEERS.filter(
    (peer) => !peer.isForPrograms && libraries.some(({ name }) => name === peer.name),
  );
  if (peers.length === 0) return [];
  return table([
    ['Result left on the device, ms', ...peers.map(({ title }) => title)],
    ...comparisons
      .filter(({ isProgram }) => !isProgram)
      .map(({ title, times }) => [
        title,
        ...peers.map((peer) => formatTime(times[leavingResultsOnDevice(peer).name])),
      ]),
  ]);
}

function meanLines({ comparisons, targets }) {
  const ratios = comparisons
    .filter(({ isProgram, ratio }) => isProgram && ratio)
    .map(({ ratio }) => ratio);
  if (ratios.length === 0) return [];
  const mean = geometricMean(ratios);
  return [
    `Geometric mean of ${ratios.length} programs: ${againstTarget(mean, targets.meanOfPrograms, formatRatio)}`,
  ];
}

function trafficTable({ workloads }) {
  const kilobytes = (bytes) => (bytes / 1000).toFixed(1);
  const rows = workloads.flatMap(({ title, measurements }) =>
    measurements
      .filter(
        ({ library, traffic }) =>
          traffic?.dispatches > 0 && LIBRARIES.some(({ name }) => name === library),
      )
      .map(({ library, traffic: { dispatches, submits, uploadedBytes, downloadedBytes } }) => [
        `${title}: ${titleOf(library)}`,
        `${dispatches}`,
        `${submits}`,
        ...[uploadedBytes, downloadedBytes].map(kilobytes),
      ]),
  );
  return table([['A warm run', 'Dispatches', 'Submits', 'kB up', 'kB down'], ...rows]);
}

export function formatReport(results) {
  const times = results.adapter.isSoftware
    ? [['The adapter runs on the CPU, so nothing was timed.']]
    : [onHostTable(results), meanLines(results), onDeviceTable(results)];
  return withCaveats([settingLines(results), ...times, trafficTable(results)], results, titleOf);
}
