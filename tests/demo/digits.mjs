// The digits panel, by mouse, keyboard and touch.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { PHONE, press, stall, textOf, vote } from './actions.mjs';
import { textOnceIt } from './pages.mjs';

const startAndStop = (page) =>
  page.locator('#train').evaluate(async (button) => {
    button.click();
    // With no turn of the event loop between, the worker gets both before its first pause.
    while (document.getElementById('train-note').textContent !== 'Training…') await null;
    button.click();
  });

/** Whether the pad has ink at each point, where both sides run from 0 to 1. */
const inkAt = (page, points) =>
  page.locator('#pad canvas').evaluate(
    (canvas, points) =>
      points.map(([x, y]) => {
        const { data } = canvas
          .getContext('2d')
          .getImageData(x * canvas.width, y * canvas.height, 1, 1);
        return data[3] > 0;
      }),
    points,
  );

export function testDigits({ open, folder }) {
  test('a digit drawn by pointer or keyboard finds its like, and the network learns it', async () => {
    const page = await open();
    const pad = page.getByLabel('Drawing pad');
    await pad.scrollIntoViewIfNeeded();
    expect(await vote(page)).toBe('3');
    expect(await page.locator('#neighbours canvas').count()).toBe(12);
    expect(statSync(join(folder, 'mnist.npz')).size).toBeLessThan(2e6);

    const { x, y, width } = await pad.boundingBox();
    for (let i = 0; i <= 16; i++) {
      const angle = (Math.PI * i) / 8;
      await page.mouse.move(
        x + width * (0.5 + 0.22 * Math.sin(angle)),
        y + width * (0.5 - 0.3 * Math.cos(angle)),
      );
      if (i === 0) await page.mouse.down();
    }
    await page.mouse.up();
    expect(await vote(page)).toBe('0');
    await pad.press('Delete');
    expect(await vote(page)).toBe('–');
    for (const key of ['Space', ...Array(12).fill('ArrowDown'), 'Space']) await pad.press(key);
    expect(await vote(page)).toBe('1');

    const figure = async (id) => Number.parseFloat(await textOf(page, id));
    const points = async () =>
      (await page.locator('#loss-chart polyline').getAttribute('points')).split(' ').length;
    await press(page, 'Train');
    await textOnceIt(page, '#train-note', 'Trained');
    const trained = await figure('#accuracy');
    expect(trained).toBeGreaterThan(92);
    expect(await points()).toBe(600);
    await vote(page);
    expect(await textOf(page, '#guess')).toBe('1');

    await startAndStop(page);
    await textOnceIt(page, '#train-note', 'Stopped after');
    expect(await figure('#accuracy')).toBeLessThan(trained);
    expect(await points()).toBe(await figure('#steps'));
  });

  test('Train waits for the digits, and Stop does not', async () => {
    const page = await open();
    const release = await stall(page, '**/mnist.npz');
    await press(page, 'Train');
    expect(await textOf(page, '#train-note')).toBe('Loading…');
    await press(page, 'Stop');
    await textOnceIt(page, '#train-note', 'Stopped');
    release();
    expect(await vote(page)).toBe('3');
    expect([await textOf(page, '#guess'), await textOf(page, '#steps')]).toEqual(['–', '–']);
  });

  test('on a phone, a second finger is ignored, Clear follows a stroke, and the answers are in view', async () => {
    const page = await open({ viewport: PHONE });
    const screen = await page.context().newCDPSession(page);
    await screen.send('Emulation.setTouchEmulationEnabled', { enabled: true, maxTouchPoints: 2 });
    await page.locator('#clear').evaluate((button) => button.scrollIntoView());
    await vote(page);
    const [pad, clear, guess] = await Promise.all(
      ['#pad', '#clear', '#guess'].map((selector) => page.locator(selector).boundingBox()),
    );
    expect([pad.y >= 0, guess.y + guess.height <= PHONE.height]).toEqual([true, true]);

    // Events carry their own times, so that a stroke is as quick on a busy machine.
    let timestamp = Date.now() / 1000;
    const touch = (type, ...touchPoints) =>
      screen.send('Input.dispatchTouchEvent', {
        type,
        touchPoints,
        timestamp: (timestamp += 0.01),
      });
    const on = (box, x, y, id = 0) => ({ x: box.x + x * box.width, y: box.y + y * box.height, id });
    async function stroke(resting) {
      await touch('touchStart', on(pad, 0.3, 0.1));
      if (resting) await touch('touchStart', on(pad, 0.3, 0.1), resting(1));
      for (let i = 2; i <= 9; i++)
        await touch('touchMove', on(pad, 0.3, i / 10), ...(resting ? [resting(i)] : []));
      await touch('touchEnd');
    }

    await stroke((i) => on(pad, 0.9, 0.5 + (i % 2) / 100, 1));
    expect(
      await inkAt(page, [
        [0.3, 0.15],
        [0.3, 0.85],
        [0.6, 0.5],
        [0.9, 0.5],
      ]),
    ).toEqual([true, true, false, false]);
    expect(await vote(page)).toBe('1');

    await stroke();
    await touch('touchStart', on(clear, 0.5, 0.5));
    await touch('touchEnd');
    await textOnceIt(page, '#vote', '–');
    expect(await inkAt(page, [[0.3, 0.5]])).toEqual([false]);
  });
}
