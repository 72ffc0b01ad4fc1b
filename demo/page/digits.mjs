// The digits panel: a drawing, its nearest neighbours, and a network that learns to read it.
import {
  bar,
  byId,
  element,
  formatCount,
  formatTime,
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

const remote = new Remote(() => new Worker(new URL('../workers/digits.mjs', import.meta.url)));
const pad = new Pad(byId('pad'), SAMPLE_THREE, refresh);
const odds = Array.from({ length: 10 }, (_, digit) =>
  element('li', {}, span('', String(digit)), bar(), span('faint')),
);
let loading;
let isReading = false;
let isStale = false;

function load() {
  const onProgress = (share) =>
    (byId('search-note').textContent = `Loading MNIST: ${Math.round(100 * share)}%`);
  return (loading ??= remote
    .call('load', new URL('mnist.npz', document.baseURI).href, { onProgress })
    .catch((error) => {
      loading = undefined;
      throw error;
    }));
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
    row.lastChild.textContent = probabilities ? `${Math.round(100 * probabilities[digit])}%` : '';
  });
}

/** One reading is under way at a time, so a fast pen never builds a queue. */
async function refresh() {
  isStale = true;
  if (isReading) return;
  isReading = true;
  byId('neighbours').ariaBusy = true;
  try {
    await load();
    while (isStale) {
      isStale = false;
      const image = pad.toImageData();
      showReading(image && (await remote.call('read', image)));
    }
  } catch (error) {
    byId('search-note').textContent = error.message;
  }
  isReading = false;
  byId('neighbours').ariaBusy = false;
}

async function train() {
  const losses = [];
  const onProgress = (progress) => {
    losses.push(...progress.losses);
    drawLosses(byId('loss-chart'), losses, progress.totalSteps);
    byId('steps').textContent = `${losses.length} / ${progress.totalSteps}`;
    byId('loss').textContent = losses.at(-1).toFixed(3);
    if (progress.accuracy === undefined) return;
    byId('accuracy').textContent = `${(100 * progress.accuracy).toFixed(1)}%`;
    refresh();
  };
  const note = byId('train-note');
  note.textContent = 'Training…';
  try {
    load().catch(() => {}); // the call below waits for it, and reports its failure
    const { isComplete, milliseconds } = await remote.call('train', undefined, { onProgress });
    note.textContent = `${isComplete ? 'Trained in' : 'Stopped after'} ${formatTime(milliseconds)}.`;
  } catch (error) {
    note.textContent = error.message;
  }
}

export function setUpDigits() {
  byId('odds').append(...odds);
  drawAxis(byId('loss-chart'));
  byId('clear').addEventListener('click', () => pad.clear());
  startOrStop(byId('train'), { work: train, stop: () => remote.call('stop') });
  // The data is fetched only for a visitor who comes this far.
  whenNear(byId('pad'), refresh);
}
