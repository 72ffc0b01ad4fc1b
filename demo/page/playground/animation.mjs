// Draws an animation's frames, as often as the display refreshes.
import { byId, element, whenNear } from '../dom.mjs';
import { showTime } from './output.mjs';

const RATE_MILLISECONDS = 1000;

function isInView(target) {
  const { top, bottom } = target.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Goes on until `signal` aborts. It waits while the playground is out of view. */
export async function play(nextFrame, signal) {
  const canvas = element('canvas', { role: 'img', ariaLabel: 'Animation' });
  byId('result').replaceChildren(canvas);
  let [frames, since] = [0, performance.now()];
  while (!signal.aborted) {
    // The worker computes a frame while the page waits for the display.
    const [image] = await Promise.all([nextFrame(), new Promise(requestAnimationFrame)]);
    if (signal.aborted) return;
    Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext('2d').putImageData(image, 0, 0);
    frames++;
    const elapsed = performance.now() - since;
    if (elapsed < RATE_MILLISECONDS) continue;
    showTime('Frames', `${Math.round((1000 * frames) / elapsed)} a second`);
    const panel = byId('playground');
    if (!isInView(panel)) await new Promise((resolve) => whenNear(panel, resolve));
    [frames, since] = [0, performance.now()];
  }
}
