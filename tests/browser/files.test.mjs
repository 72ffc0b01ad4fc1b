// What loading files owes to a page: its base URL, and its TextDecoder.
import { describeInBrowser } from './harness.mjs';

describeInBrowser('files in a browser', (openPage) => {
  test('shards load by a relative URL, and strings from shared memory', async () => {
    const page = await openPage();
    const result = await page.evaluate(async () => {
      const { init } = await import('lazuli');
      const { loadNpz, loadSafetensors } = await import('lazuli/io');
      await init();
      const model = await loadSafetensors('/tests/files/model.safetensors.index.json');
      const bytes = new Uint8Array(await (await fetch('/tests/files/mixed.npz')).arrayBuffer());
      const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
      shared.set(bytes);
      const { texts } = await loadNpz(shared);
      return [[...model.keys()], model.get('w').toArray(), texts.get('ascii')];
    });
    expect(result).toEqual([['w', 'e5m2'], [1.5, -256], 'csr']);
  });
});
