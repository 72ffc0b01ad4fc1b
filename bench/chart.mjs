// Draws the ratios as an SVG: a panel per thread count, with bars that start at parity on a log
// scale, so that a loss points left and is as long as an equal win.

import { describeSetting, formatRatio, formatThreads, libraryTitle } from './format.mjs';

// The chart brings its own background. An image cannot see the theme of the page that shows it, so
// the colour scheme only picks the closer match, and either reads well on any page.
const STYLE = `
  svg { --paper: #ffffff; --ink: #1f2328; --faint: #59636e; --grid: #dfe3e8; --win: #2a62c9; --loss: #c4500a; }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9da7b3; --grid: #2b323b; --win: #5b9bff; --loss: #f5924a; }
  }
  text { font: 12px system-ui, sans-serif; fill: var(--ink); dominant-baseline: central; }
  .paper { fill: var(--paper); }
  .title { font-size: 16px; }
  .title, .strong { font-weight: 600; }
  .faint { fill: var(--faint); }
  .grid { stroke: var(--grid); }
  .parity { stroke: var(--ink); }
  .win { fill: var(--win); }
  .loss { fill: var(--loss); }
  .backed { stroke: var(--paper); stroke-width: 4px; paint-order: stroke; }
`;

const MARGIN = 16;
const LABELS_WIDTH = 240;
const PLOT_WIDTH = 250;
const CAPTION_WIDTH = 170;
const PANEL_WIDTH = PLOT_WIDTH + CAPTION_WIDTH;
const ROWS_TOP = 96;
const ROW_HEIGHT = 22;
const BAR_HEIGHT = 14;
const MOST_TICKS = 7;

const escapeXml = (content) => content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const rowMiddle = (index) => ROWS_TOP + (index + 0.5) * ROW_HEIGHT;

function element(name, attributes, content = '') {
  const format = (value) => (typeof value === 'number' ? Number(value.toFixed(1)) : value);
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${format(value)}"`);
  return `<${name}${pairs.join('')}>${content}</${name}>`;
}

function text(x, y, content, style = '', anchor = 'start') {
  return element('text', { x, y, class: style, 'text-anchor': anchor }, escapeXml(content));
}

/** A scale between powers of two that all panels share. It always leaves room for a loss. */
function logScale(ratios) {
  const lowest = Math.floor(Math.log2(Math.min(0.5, ...ratios)));
  const highest = Math.ceil(Math.log2(Math.max(4, ...ratios)));
  const step = Math.ceil((highest - lowest + 1) / MOST_TICKS);
  const exponents = Array.from({ length: highest - lowest + 1 }, (_, index) => lowest + index);
  return {
    ticks: exponents.filter((exponent) => exponent % step === 0).map((exponent) => 2 ** exponent),
    x: (ratio) => ((Math.log2(ratio) - lowest) / (highest - lowest)) * PLOT_WIDTH,
  };
}

function gridLine(tick, scale, rowCount) {
  const x = scale.x(tick);
  const bottom = ROWS_TOP + rowCount * ROW_HEIGHT;
  return [
    element('line', {
      x1: x,
      x2: x,
      y1: ROWS_TOP,
      y2: bottom,
      class: tick === 1 ? 'parity' : 'grid',
    }),
    text(x, bottom + 12, tick < 1 ? `1/${1 / tick}` : `${tick}×`, 'faint', 'middle'),
  ];
}

function bar({ ratio, bestPeer }, index, scale) {
  const y = rowMiddle(index);
  if (!ratio) return [text(scale.x(1) + 6, y, 'not compared', 'faint backed')];
  const [left, right] = [scale.x(Math.min(ratio, 1)), scale.x(Math.max(ratio, 1))];
  const outcome = ratio < 1 ? 'loss' : 'win';
  const caption = [
    element('tspan', { class: `strong ${outcome}` }, formatRatio(ratio)),
    element('tspan', { class: 'faint' }, bestPeer ? libraryTitle(bestPeer) : ''),
  ];
  return [
    element('rect', {
      x: left,
      y: y - BAR_HEIGHT / 2,
      width: right - left,
      height: BAR_HEIGHT,
      class: outcome,
    }),
    element('text', { x: right + 6, y, class: 'backed' }, caption.join(' ')),
  ];
}

function panel({ threads, rows, geometricMean }, position, scale) {
  const bars = [...rows, { ratio: geometricMean }];
  const parts = [
    text(scale.x(1), ROWS_TOP - 14, formatThreads(threads), 'strong'),
    ...scale.ticks.flatMap((tick) => gridLine(tick, scale, bars.length)),
    ...bars.flatMap((row, index) => bar(row, index, scale)),
  ];
  const left = MARGIN + LABELS_WIDTH + position * PANEL_WIDTH;
  return element('g', { transform: `translate(${left})` }, parts.join('\n'));
}

export function drawChart(results) {
  const { comparisons, failures } = results;
  const scale = logScale(
    comparisons.flatMap(({ rows }) => rows.flatMap(({ ratio }) => ratio ?? [])),
  );
  const titles = comparisons[0].rows.map(({ title }) => title);
  const labelsRight = MARGIN + LABELS_WIDTH - 12;
  const width = MARGIN + LABELS_WIDTH + comparisons.length * PANEL_WIDTH;
  const height = ROWS_TOP + (titles.length + 2) * ROW_HEIGHT + MARGIN;
  const heading =
    failures.length > 0
      ? 'This run failed its checks'
      : "The best peer's time over Lazuli's: above 1×, Lazuli is faster";
  const parts = [
    element('title', {}, heading),
    element('style', {}, STYLE),
    element('rect', { width, height, rx: 6, class: 'paper' }),
    text(MARGIN, 26, heading, 'title'),
    text(MARGIN, 48, describeSetting(results), 'faint'),
    ...titles.map((title, index) => text(labelsRight, rowMiddle(index), title, '', 'end')),
    text(labelsRight, rowMiddle(titles.length), 'Geometric mean', 'strong', 'end'),
    ...comparisons.map((comparison, position) => panel(comparison, position, scale)),
  ];
  const frame = {
    xmlns: 'http://www.w3.org/2000/svg',
    viewBox: `0 0 ${width} ${height}`,
    width,
    height,
    role: 'img',
  };
  return `${element('svg', frame, parts.join('\n'))}\n`;
}
