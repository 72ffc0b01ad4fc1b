// The digits panel: a drawing, its nearest neighbours, and a network that learns to read it.
import {
  bar,
  byId,
  element,
  formatCount,
  formatShare,
  formatTime,
  keptFresh,
  setBar,
  span,
  startOrStop,
  whenNear,
} from './dom.mjs';
import { drawAxis, drawLosses } from './loss-chart.mjs';
import { Pad } from './pad.mjs';
import { Remote } from './remote.mjs';

const arc = (x, y, radius, from, to) =>
  Array.from({ length: 25 }, (_, i) => {
    const angle = from + ((to - from) * i) / 24;
    return [x + 1.2 * radius * Math.cos(angle), y + radius * Math.sin(angle)];
  });
const SAMPLE_THREE = [[...arc(0.48, 0.33, 0.14, -2.6, 1.7), ...arc(0.48, 0.64, 0.17, -1.7, 2.6)]];

const remote = new Remote(() => new Worker(new URL('../workers/digits.mjs', import.meta.url)), {
  prepare: load,
});
const refresh = keptFresh(byId('neighbours'), readDrawing);
const pad = new Pad(byId('pad'), SAMPLE_THREE, refresh);
const odds = Array.from({ length: 10 }, (_, digit) =>
  element('li', {}, span('', String(digit)), bar(), span('faint')),
);

function load(worker) {
  const note = byId('search-note');
  note.textContent = 'Loading the digits…';
  showFailure();
  return worker.call('load', new URL('mnist.npz', document.baseURI).href, {
    onProgress: (share) => (note.textContent = `Loading the digits: ${formatShare(share)}`),
  });
}

function showFailure(error) {
  byId('digits-failure').hidden = !error;
  byId('digits-error').textContent = error?.message ?? '';
}

function neighbourTile({ image, label, similarity }) {
  const canvas = element('canvas', { width: image.width, height: image.height });
  canvas.getContext('2d').putImageData(image, 0, 0);
  return element(
    'li',
    {},
    canvas,
    element('b', {}, String(label)),
    span('faint', ` ${similarity.toFixed(2)}`),
  );
}

function showReading(reading) {
  const { neighbours = [], vote = '–', searched, milliseconds, probabilities } = reading ?? {};
  byId('neighbours').replaceChildren(...neighbours.map(neighbourTile));
  byId('vote').textContent = vote;
  byId('search-note').textContent = reading
    ? `Compared with ${formatCount(searched)} digits in ${formatTime(milliseconds)}, by cosine similarity.`
    : 'Draw a digit to search for it.';
  byId('guess').textContent = probabilities?.indexOf(Math.max(...probabilities)) ?? '–';
  odds.forEach((row, digit) => {
    setBar(row, probabilities?.[digit] ?? 0);
    row.lastChild.textContent = probabilities ? formatShare(probabilities[digit]) : '';
  });
}

async function readDrawing() {
  try {
    await remote.ready();
    const image = pad.toImageData();
    showReading(image && (await remote.call('read', image)));
  } catch (error) {
    byId('search-note').textContent = '';
    showFailure(error);
  }
}

function showAccuracy(accuracy) {
  byId('accuracy').textContent = `${(100 * accuracy).toFixed(1)}%`;
  refresh();
}

async function trainNewNetwork(signal) {
  const losses = [];
  const onProgress = (progress) => {
    losses.push(...progress.losses);
    drawLosses(byId('loss-chart'), losses, progress.totalSteps);
    byId('steps').textContent = `${losses.length} / ${progress.totalSteps}`;
    byId('loss').textContent = losses.at(-1).toFixed(3);
    if (progress.accuracy !== undefined) showAccuracy(progress.accuracy);
  };
  for (const figure of ['steps', 'loss', 'accuracy']) byId(figure).textContent = '–';
  drawLosses(byId('loss-chart'), losses);
  signal.onabort = () => remote.call('stop');
  const { isComplete, milliseconds, accuracy } = await remote.call('train', null, { onProgress });
  showAccuracy(accuracy);
  return `${isComplete ? 'Trained in' : 'Stopped after'} ${formatTime(milliseconds)}.`;
}

async function train(signal) {
  const note = byId('train-note');
  note.textContent = 'Loading…';
  refresh();
  try {
    // Stop ends the wait and not the download, which the search needs too.
    await Promise.race([remote.ready(), new Promise((resolve) => (signal.onabort = resolve))]);
    note.textContent = signal.aborted ? 'Stopped.' : 'Training…';
    if (!signal.aborted) note.textContent = await trainNewNetwork(signal);
  } catch (error) {
    note.textContent = error.message;
  }
}

export function setUpDigits() {
  byId('odds').append(...odds);
  drawAxis(byId('loss-chart'));
  byId('clear').addEventListener('click', () => pad.clear());
  byId('reload-digits').addEventListener('click', () => {
    byId('train-note').textContent = '';
    refresh();
  });
  startOrStop(byId('train'), train);
  // The data is fetched only for a visitor who comes this far.
  whenNear(byId('pad'), refresh);
}
