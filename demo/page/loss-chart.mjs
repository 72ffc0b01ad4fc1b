// The loss after each training step, on a logarithmic scale.
import { span } from './dom.mjs';

const [HIGHEST, LOWEST] = [3, 0.003];
const TICKS = [1, 0.1, 0.01];

/** As a percentage of the chart's height, from its top. */
const heightOf = (loss) =>
  (100 * Math.log(HIGHEST / Math.min(Math.max(loss, LOWEST), HIGHEST))) /
  Math.log(HIGHEST / LOWEST);

export function drawAxis(chart) {
  for (const loss of TICKS) {
    const tick = span('tick', span('', String(loss)));
    tick.style.top = `${heightOf(loss)}%`;
    chart.prepend(tick);
  }
}

export function drawLosses(chart, losses, totalSteps) {
  const points = losses.map(
    (loss, step) => `${((100 * step) / totalSteps).toFixed(2)},${heightOf(loss).toFixed(2)}`,
  );
  chart.querySelector('polyline').setAttribute('points', points.join(' '));
}
