// The results as text. Its tables are also valid Markdown.

import { describeSetting, formatRatio, formatThreads } from '../format.mjs';
import { againstTarget, formatMs, table, withCaveats } from '../report.mjs';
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

function onHostTable({ comparisons, libraries, target }) {
  const columns = libraries.map(({ name }) => name);
  return table([
    ['Result on the host, ms', ...columns.map(titleOf), 'Faster peer / Lazuli GPU'],
    ...comparisons.map(({ title, times, ratio }) => [
      title,
      ...columns.map((name) => formatTime(times[name])),
      ratio ? againstTarget(ratio, target, formatRatio) : '-',
    ]),
  ]);
}

function onDeviceTable({ comparisons, libraries }) {
  const peers = PEERS.filter((peer) => libraries.some(({ name }) => name === peer.name));
  if (peers.length === 0) return [];
  return table([
    ['Result left on the device, ms', ...peers.map(({ title }) => title)],
    ...comparisons.map(({ title, times }) => [
      title,
      ...peers.map((peer) => formatTime(times[leavingResultsOnDevice(peer).name])),
    ]),
  ]);
}

export function formatReport(results) {
  const paragraphs = [
    results.adapter.isSoftware ? ['THESE ARE NOT GPU FIGURES: the adapter runs on the CPU.'] : [],
    settingLines(results),
    onHostTable(results),
    onDeviceTable(results),
  ];
  return withCaveats(paragraphs, results, titleOf);
}
