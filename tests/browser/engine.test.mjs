// The browser bundles, in pages with no bundler. Functions given to `evaluate` run in the page.

import { jest } from '@jest/globals';
import { describeInBrowser } from './harness.mjs';

jest.setTimeout(120_000);

const SIZE = 300;
// Every element is the sum of the squares below SIZE, which f32 holds exactly.
const ELEMENT = ((SIZE - 1) * SIZE * (2 * SIZE - 1)) / 6;
const RIGHT = { distinct: [[ELEMENT], [ELEMENT]] };

const multiplyIn = (page) =>
  page.evaluate(async (size) => (await import('/tests/browser/product.mjs')).multiply(size), SIZE);

describeInBrowser('the engine in a browser', (openPage) => {
  test('an isolated page has threads, and fetches one build', async () => {
    const page = await openPage();
    const fetched = [];
    page.on('request', (request) => fetched.push(new URL(request.url()).pathname));
    expect(await multiplyIn(page)).toMatchObject({ ...RIGHT, threads: 2, threadsReason: null });
    expect(fetched.filter((path) => path.endsWith('.wasm'))).toEqual([
      expect.stringMatching(/^\/dist\/wasm\/lazuli-threads/),
    ]);
  });

  test('a worker of an isolated page has threads', async () => {
    const page = await openPage();
    const result = await page.evaluate((size) => {
      const worker = new Worker('/tests/browser/product-worker.mjs', { type: 'module' });
      worker.postMessage(size);
      return new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = reject;
      });
    }, SIZE);
    expect(result).toMatchObject({ ...RIGHT, threads: 2 });
  });

  test('a page that is not isolated has one thread, and says why', async () => {
    expect(await multiplyIn(await openPage({ isolated: false }))).toMatchObject({
      ...RIGHT,
      threads: 1,
      threadsReason: expect.stringContaining('Cross-Origin-Opener-Policy'),
    });
  });

  test("an iframe's typed arrays are ordinary input", async () => {
    const page = await openPage();
    const result = await page.evaluate(async () => {
      const { init, tensor } = await import('lazuli');
      await init();
      const frame = document.documentElement.appendChild(document.createElement('iframe'));
      const foreign = new frame.contentWindow.Int16Array([1, 2, 3]);
      const doubled = tensor(foreign.subarray(1)).mul(2).materialize();
      return {
        isForeign: !(foreign instanceof Int16Array),
        values: doubled.toArray(),
        text: String(doubled),
      };
    });
    expect(result).toEqual({
      isForeign: true,
      values: [4, 6],
      text: expect.stringMatching(/^Tensor i16\[2\]/),
    });
  });

  test('lazuli/io loads by URL and from a Blob, into the same engine', async () => {
    const page = await openPage();
    const result = await page.evaluate(async () => {
      // First, since a page may import it first.
      const { loadNpy, loadNpz, loadSafetensors, saveNpz } = await import('lazuli/io');
      const { init, OpError, Tensor } = await import('lazuli');
      await init();
      const scalar = await loadNpy('/tests/files/scalar.npy');
      const weights = await loadSafetensors(new URL('/tests/files/bf16.safetensors', document.URL));
      const again = await loadNpz(new Blob([await saveNpz(weights, { compress: true })]));
      const error = await loadNpy('/tests/files/absent.npy').catch((thrown) => thrown);
      return {
        shared: scalar instanceof Tensor && error instanceof OpError,
        values: [scalar.item(), again.get('w').toArray()],
        code: error.code,
      };
    });
    expect(result).toEqual({ shared: true, values: [0.1, [1.5, -256]], code: 'LoadFailed' });
  });
});
