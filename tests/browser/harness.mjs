// Runs tests in Chromium, against the built package served on loopback.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { delimiter, extname, join } from 'node:path';
import { chromium } from 'playwright-core';

const ROOT = new URL('../../', import.meta.url);
const SERVED_FOLDERS = ['/dist/', '/tests/'];
const CONTENT_TYPES = {
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};
const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};
const IMPORTS = { lazuli: '/dist/browser/lazuli.js', 'lazuli/io': '/dist/browser/io.js' };
const PAGE = `<!doctype html><link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];
const NO_BROWSER = 'Chromium is not on PATH; install it, or set CHROMIUM to its path';

export const browserPath =
  process.env.CHROMIUM ||
  BROWSER_NAMES.flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  ).find(existsSync);

async function respond(request, response) {
  // Parsing resolves any "..", so the folder check sees the real path.
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  const send = (type, body) =>
    response
      .writeHead(200, { ...(searchParams.has('plain') ? {} : ISOLATION), 'Content-Type': type })
      .end(body);
  if (pathname === '/') return send('text/html', PAGE);
  const file = new URL(`.${pathname}`, ROOT);
  if (!SERVED_FOLDERS.some((folder) => pathname.startsWith(folder)) || !existsSync(file))
    return response.writeHead(404).end();
  send(CONTENT_TYPES[extname(pathname)] ?? 'application/octet-stream', await readFile(file));
}

/**
 * A `describe` with a browser. `defineTests` gets `openPage({ isolated = true })`, which gives a
 * Playwright page that can import 'lazuli' and 'lazuli/io', and is closed after the test.
 * Without Chromium the tests are skipped, or fail in CI.
 */
export function describeInBrowser(title, defineTests, { flags = [] } = {}) {
  const skips = !browserPath && !process.env.CI;
  if (skips) process.stderr.write(`Skipping "${title}": ${NO_BROWSER}\n`);

  (skips ? describe.skip : describe)(title, () => {
    const server = createServer(respond);
    let browser;

    beforeAll(async () => {
      if (!browserPath) throw new Error(NO_BROWSER);
      await once(server.listen(0, '127.0.0.1'), 'listening');
      browser = await chromium.launch({
        executablePath: browserPath,
        args: [...QUIET_FLAGS, ...flags],
      });
    }, 120_000);
    afterEach(() => Promise.all(browser?.contexts().map((context) => context.close()) ?? []));
    afterAll(async () => {
      await browser?.close();
      server.close();
    }, 120_000);

    defineTests(async ({ isolated = true } = {}) => {
      const page = await browser.newPage();
      await page.goto(`http://127.0.0.1:${server.address().port}/${isolated ? '' : '?plain'}`);
      return page;
    });
  });
}
