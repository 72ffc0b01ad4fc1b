// Builds the example notebook with Observable's own tool, and uses it in a browser.
import { jest } from '@jest/globals';
import { describeInBrowser } from '../browser/harness.mjs';
import { PATIENCE_MILLISECONDS, plainHost, textOnceIt, visit } from '../demo/pages.mjs';
import { outputOf, temporaryFolder } from '../package/programs.mjs';

jest.setTimeout(PATIENCE_MILLISECONDS);

const NOTEBOOKS = 'node_modules/@observablehq/notebook-kit/dist/bin/notebooks.js';
const folder = temporaryFolder();

/** The mean of the notebook's picture, in f64. */
function meanAt(frequency) {
  const at = (i) => -8 + (16 * i) / 999;
  let sum = 0;
  for (let i = 0; i < 1e6; i++)
    sum += Math.sin(frequency * Math.hypot(at(i % 1000), at(Math.floor(i / 1000))));
  return sum / 1e6;
}

describeInBrowser('the Observable notebook', (openPage) => {
  beforeAll(() => {
    const root = 'examples/notebooks';
    outputOf(process.execPath, [
      NOTEBOOKS,
      'build',
      '--root',
      root,
      '--out',
      folder,
      '--',
      `${root}/observable.html`,
    ]);
  });
  // Notebook hosts seldom send the isolation headers.
  const host = plainHost(folder);

  async function openNotebook() {
    const page = await openPage();
    const problems = await visit(page, `${host.origin}/observable.html`);
    const slideTo = async (frequency) => {
      await page.getByLabel('Frequency').fill(String(frequency));
      const text = await textOnceIt(page, '#cell-10', `frequency ${frequency},`);
      const [, mean, megabytes] = /mean is (\S+), .* (\S+) MB/.exec(text).map(Number);
      return { mean, megabytes };
    };
    return { page, problems, slideTo };
  }

  test("shows a table, a plan and a heat map, in each theme's own text colour", async () => {
    const { page, problems, slideTo } = await openNotebook();
    expect((await slideTo(3)).mean).toBeCloseTo(meanAt(3), 3);
    expect(await page.locator('#cell-4 tr:last-child td').allTextContents()).toEqual([
      '5',
      '10',
      '15',
      '20',
      '25',
    ]);
    expect(await page.locator('#cell-6 svg').textContent()).toMatch(
      /fused.*sqrt → f32\[1000, 1000\]/,
    );
    expect(await page.locator('#cell-9 svg').boundingBox()).toMatchObject({
      width: 384,
      height: 384,
    });
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      const colours = await page.evaluate(() => {
        const styleOf = (selector) => getComputedStyle(document.querySelector(selector));
        return [styleOf('body').color, styleOf('#cell-4 b').color, styleOf('#cell-6 text').fill];
      });
      expect(new Set(colours).size).toBe(1);
    }
    expect(problems).toEqual([]);
  });

  test('running a cell 50 times does not grow memory', async () => {
    const { page, slideTo } = await openNotebook();
    const before = await slideTo(0.5);
    let now;
    for (let run = 1; run <= 50; run++) now = await slideTo((5 + run) / 10);
    // Each reading makes one more 4 MB result, and finalizers run some time after a collection.
    const limit = before.megabytes + 4;
    for (let attempt = 0; attempt < 20 && now.megabytes > limit; attempt++) {
      await page.requestGC();
      now = await slideTo(1 + (attempt % 2));
    }
    expect(now.megabytes).toBeLessThanOrEqual(limit);
    expect(await page.locator('.lazuli').count()).toBe(3);
  });

  test('pixels pass through a canvas', async () => {
    const page = await openPage();
    const pixels = await page.evaluate(async () => {
      const { fromImage, init, tensor } = await import('lazuli');
      await init({ threads: 1 });
      const context = new OffscreenCanvas(2, 1).getContext('2d');
      context.putImageData(
        tensor([
          [
            [1, 0, 0.2],
            [0, 1, 0],
          ],
        ]).toImageData(),
        0,
        0,
      );
      return fromImage(context.getImageData(0, 0, 2, 1)).toArray();
    });
    expect(pixels).toEqual([
      [
        [255, 0, 51, 255],
        [0, 255, 0, 255],
      ],
    ]);
  });
});
