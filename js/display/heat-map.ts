// Values as coloured cells, in SVG, which needs no canvas and no image encoder.
import { isComplex } from '../base/dtype.js';
import type { Runnable } from '../values/classes.js';
import { note } from './markup.js';
import { formatElement } from './summary.js';

const MAX_CELLS_A_SIDE = 128;
const LEVELS = 48;
const NOT_FINITE = LEVELS;
const LONG_SIDE_PIXELS = 384;
const SHORT_SIDE_PIXELS = 32;

// Lightness rises evenly from indigo to yellow, so the order shows without colour vision too.
function colourOf(level: number): string {
  if (level === NOT_FINITE) return '#e5484d';
  const share = level / (LEVELS - 1);
  return `oklch(${(28 + 65 * share).toFixed(1)}% .13 ${Math.round(285 - 185 * share)})`;
}

const isFiniteElement = (element: number | bigint): boolean => Number.isFinite(Number(element));

/** The arithmetic suits bigints too, which stay exact until they have been subtracted. */
function levelOf(element: number, min: number, max: number): number {
  if (!isFiniteElement(element)) return NOT_FINITE;
  if (max - min === Infinity) return levelOf(element / 2, min / 2, max / 2);
  return Math.round((LEVELS - 1) * (max > min ? Number(element - min) / Number(max - min) : 0.5));
}

export function drawHeatMap(value: Runnable): string {
  const shape = [1, 1, ...value.shape].slice(-2);
  const steps = shape.map((size) => Math.ceil(size / MAX_CELLS_A_SIDE));
  const sample = (value.rank === 2 ? value : value.reshape(shape)).slice(
    ...steps.map((step) => `::${step}`),
  );
  const [rows, columns] = sample.shape;
  const shown: Runnable = isComplex(value.dtype) ? sample.abs() : sample;
  const elements = Array.from(shown.data() as ArrayLike<number>);
  const finite = elements.filter(isFiniteElement);
  const min = finite.reduce((a, b) => (b < a ? b : a), finite[0]);
  const max = finite.reduce((a, b) => (b > a ? b : a), finite[0]);
  const levels = elements.map((element) => levelOf(element, min, max));

  // A path for each colour, with a stroke for each run of it along a row.
  const paths = Array<string>(LEVELS + 1).fill('');
  for (let start = 0, end = 1; start < levels.length; end++) {
    if (end % columns !== 0 && levels[end] === levels[start]) continue;
    paths[levels[start]] += `M${start % columns} ${Math.floor(start / columns)}h${end - start}`;
    start = end;
  }
  const strokes = paths.map(
    (path, level) => path && `<path stroke="${colourOf(level)}" d="${path}"/>`,
  );

  const [height, width] = shape.map((size) =>
    Math.max(SHORT_SIDE_PIXELS, Math.round((LONG_SIDE_PIXELS * size) / Math.max(...shape))),
  );
  const swatch = (background: string, length: number): string =>
    `<span style="display:inline-block;width:${length}px;height:9px;background:${background}"></span>`;
  const ramp = `linear-gradient(90deg,${[0, 12, 24, 36, LEVELS - 1].map(colourOf).join()})`;
  const [low, high] =
    finite.length > 0 ? [min, max].map((end) => formatElement(end, shown.dtype)) : [];
  return (
    `<svg role="img" aria-label="Heat map" viewBox="0 -.5 ${columns} ${rows}" preserveAspectRatio="none" ` +
    `shape-rendering="crispEdges" style="display:block;margin:4px 0;width:${width}px;max-width:100%;aspect-ratio:${width}/${height}">` +
    `${strokes.join('')}</svg>` +
    (low ? `<div>${low} ${swatch(ramp, 96)} ${high}</div>` : '') +
    (shown === sample ? '' : note('absolute values')) +
    (paths[NOT_FINITE] && `<div>${swatch(colourOf(NOT_FINITE), 9)} NaN or infinite</div>`) +
    (sample.size < value.size ? note(`a sample: [::${steps.slice(-value.rank).join(', ::')}]`) : '')
  );
}
