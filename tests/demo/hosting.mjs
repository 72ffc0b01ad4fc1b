// The built files: where they work, their manual, and what the page does when one does not arrive.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../package/programs.mjs';
import { holdAuction, pageWidth, PHONE, press, refuse, settled, textOf, vote } from './actions.mjs';
import { plainHost, textOnceIt } from './pages.mjs';

export function testHosting({ open, site, folder, excuse }) {
  const host = plainHost(site);

  test('the static build works from a sub-path with no isolation, at phone width', async () => {
    const address = `${host.origin}/some/path/index.html`;
    const page = await open({ address, viewport: { width: 360, height: 740 } });
    expect(await textOf(page, '#engine-note')).toMatch(/^One thread/);
    expect(await page.getByLabel('Heat map').count()).toBe(1);
    expect(host.requested).not.toContain('/some/path/mnist.npz');
    await page.getByLabel('Drawing pad').scrollIntoViewIfNeeded();
    await textOnceIt(page, '#vote', '3');
    expect(await holdAuction(page, [9, 8, 7])).toEqual(Array(3).fill('A wins'));
    expect(await pageWidth(page)).toBe(360);

    const install = await textOf(page, '#install');
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json')));
    expect(install).toBe(`npm install ./lazuli-${version}.tgz`);
    await page.getByRole('link', { name: 'Installing' }).click();
    await textOnceIt(page, 'h1', 'Installing');
    expect(await pageWidth(page)).toBe(360);
    expect(host.requested.filter((path) => !path.startsWith('/some/path/'))).toEqual([]);
  });

  test('every link within the page and its manual leads to a file', () => {
    const pages = readdirSync(join(folder, 'manual'), { recursive: true })
      .filter((name) => name.endsWith('.html'))
      .map((name) => join(folder, 'manual', name));
    const targets = [join(folder, 'index.html'), ...pages].flatMap((page) =>
      Array.from(
        readFileSync(page, 'utf8').matchAll(/<\w[^>]* (?:href|src)="([^"#:]+)["#]/g),
        ([, path]) => join(dirname(page), path),
      ),
    );
    expect(targets).toContain(join(folder, 'manual/docs/loops.html'));
    expect(targets.filter((target) => !existsSync(target))).toEqual([]);
  });

  test('without the engine or the digits, a phone gets short messages and can try again', async () => {
    let restore;
    const before = async (page) => (restore = await refuse(page, '**/*.wasm'));
    const page = await open({ viewport: PHONE, before });
    excuse(/503/);
    const noEngine = 'The engine could not be loaded: the server answered 503.';
    for (const button of ['Train', 'Run the auction', 'Start the race']) await press(page, button);
    for (const place of [
      '#code-error',
      '#digits-error',
      '#train-note',
      '#auction-note',
      '#race-note',
    ])
      expect(await textOnceIt(page, place, 'could not')).toMatch(noEngine);
    expect(await pageWidth(page)).toBe(PHONE.width);

    await restore();
    await press(page, 'Run');
    await settled(page);
    expect(await page.getByLabel('Heat map').count()).toBe(1);
    expect(await holdAuction(page, [1, 2, 3])).toEqual(Array(3).fill('C wins'));

    restore = await refuse(page, '**/mnist.npz');
    await press(page, 'Try again');
    expect(await textOnceIt(page, '#digits-error', 'digits')).toBe(
      'The digits could not be loaded: the server answered 503.',
    );
    await restore();
    await press(page, 'Try again');
    expect(await vote(page)).toBe('3');
    expect(await page.locator('#digits-failure').isVisible()).toBe(false);
  });
}
