// Runs tests in a browser, against files served on loopback.
import { CHROMIUM } from '../../scripts/chromium.mjs';
import { root } from '../../scripts/commands.mjs';
import { ISOLATION, serveFiles } from '../../scripts/file-server.mjs';

const IMPORTS = {
  lazuli: '/dist/browser/lazuli.js',
  'lazuli/io': '/dist/browser/io.js',
  'lazuli/secure': '/dist/browser/secure.js',
};
export const BLANK_PAGE = '<!doctype html><link rel="icon" href="data:,">';
const PAGE = `${BLANK_PAGE}<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

export const browserPath = CHROMIUM.path;

/**
 * A `describe` with a browser. `defineTests` gets `newPage()`, whose page is
 * closed after the test. Without the browser the tests are skipped, or fail in CI.
 */
export function describeWith(browser, title, defineTests, flags) {
  const skips = !browser.path && !process.env.CI;
  if (skips) process.stderr.write(`Skipping "${title}": ${browser.whyMissing}\n`);

  (skips ? describe.skip : describe)(title, () => {
    const pages = [];
    let running;
    beforeAll(async () => void (running = await browser.launch(flags)));
    afterEach(() => Promise.all(pages.splice(0).map((page) => page.close())));
    afterAll(() => running?.close());
    defineTests(async () => pages[pages.push(await running.newPage()) - 1]);
  });
}

/**
 * The same in Chromium, with dist/ and tests/ served. `defineTests` gets
 * `openPage({ isolated = true })`, whose Playwright page can import the three entry points by name.
 */
export function describeInBrowser(title, defineTests, { flags } = {}) {
  const define = (newPage) => {
    let server;
    beforeAll(async () => {
      server = await serveFiles(root, {
        folders: ['/dist/', '/tests/'],
        headers: (url) => (url.searchParams.has('plain') ? {} : ISOLATION),
        page: (url) => (url.pathname === '/' ? PAGE : undefined),
      });
    });
    afterAll(() => server.close());
    defineTests(async ({ isolated = true } = {}) => {
      const page = await newPage();
      await page.goto(`${server.origin}/${isolated ? '' : '?plain'}`, { timeout: 0 });
      return page;
    });
  };
  describeWith(CHROMIUM, title, define, flags);
}
