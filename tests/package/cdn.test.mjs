// The packed package in a page with no bundler, from another origin, as a notebook gets it from a CDN.
import { posix } from 'node:path';
import { CHROMIUM } from '../../scripts/chromium.mjs';
import { downloadOf } from '../../scripts/download.mjs';
import { ISOLATION, serveFiles } from '../../scripts/file-server.mjs';
import { FIREFOX } from '../browser/firefox.mjs';
import { BLANK_PAGE, describeWith } from '../browser/harness.mjs';
import { WEBKIT } from '../browser/webkit.mjs';
import { installedProject, manifest, ON_TWO_THREADS, oneThread } from './installed.mjs';
import { outcomeAt } from './pages.mjs';

const { project } = installedProject();
const PACKAGE = '/node_modules/lazuli/';
const BUNDLE = posix.join(PACKAGE, manifest.jsdelivr);
const OPEN_TO_ALL = { 'Access-Control-Allow-Origin': '*' };

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close()));
const serve = async (options) => servers[servers.push(await serveFiles(project, options)) - 1];

function pageImportingFrom(origin, before) {
  const imports = { lazuli: origin + BUNDLE };
  for (const name of ['io', 'nn', 'onnx', 'secure'])
    imports[`lazuli/${name}`] = origin + posix.join(BUNDLE, `../${name}.js`);
  return `${BLANK_PAGE}<script type="importmap" nonce="map">${JSON.stringify({ imports })}</script>
    ${before}<script type="module" src="page.js"></script>`;
}

/** No policy here allows 'unsafe-eval'. */
const policy = (origin, { workers, wasm = "'wasm-unsafe-eval'" }) =>
  `default-src 'none'; img-src data:; connect-src 'self' ${origin}; ` +
  `script-src 'self' 'nonce-map' ${origin} ${wasm}; worker-src ${workers}`;

function defineTests(newPage) {
  /**
   * `allow` makes a policy from the CDN's origin. `htmlFor` matches the paths that the CDN lacks.
   * `before` is HTML that precedes the program.
   */
  async function open({ isolated = true, sameOrigin = false, allow, htmlFor, before = '' } = {}) {
    const cdn = await serve({
      headers: () => OPEN_TO_ALL,
      page: ({ pathname }) => (htmlFor?.test(pathname) ? BLANK_PAGE : undefined),
    });
    const origin = sameOrigin ? '' : cdn.origin;
    const site = await serve({
      headers: () => ({
        ...(isolated && ISOLATION),
        ...(allow && { 'Content-Security-Policy': policy(origin, allow(origin)) }),
      }),
      page: ({ pathname }) => (pathname === '/' ? pageImportingFrom(origin, before) : undefined),
    });
    const { uncaught, ...outcome } = await outcomeAt(newPage, site.origin);
    expect(uncaught).toEqual([]);
    return { ...outcome, cdn };
  }
  const wasmFrom = (cdn) => cdn.requested.filter((path) => path.endsWith('.wasm'));

  test("these tests see a page's uncaught errors", async () => {
    const html = `${BLANK_PAGE}<script>throw new Error('thrown')</script><script>
      addEventListener('unhandledrejection', () => setTimeout(() => console.info('outcome {}')));
      Promise.reject(new Error('rejected'))</script>`;
    const { origin } = await serve({ headers: () => ISOLATION, page: () => html });
    const { uncaught } = await outcomeAt(newPage, origin);
    expect(uncaught).toEqual(['thrown', 'rejected'].map((text) => expect.stringContaining(text)));
  });

  test('an isolated page has threads, under a policy that allows its workers', async () => {
    const outcome = await open({ allow: (origin) => ({ workers: `blob: ${origin}` }) });
    expect(outcome).toMatchObject(ON_TWO_THREADS);
    expect(wasmFrom(outcome.cdn)).toHaveLength(1);
  });

  test("served from the page's own origin, it needs no blob workers", async () => {
    const outcome = await open({ sameOrigin: true, allow: () => ({ workers: "'self'" }) });
    expect(outcome).toMatchObject(ON_TWO_THREADS);
  });

  test("a page that has Node's process, as in Electron, is still a page", async () => {
    const before = `<script>globalThis.process = { versions: { node: '22.0.0' } }</script>`;
    expect(await open({ before })).toMatchObject(ON_TWO_THREADS);
  });

  test('a page that is not isolated has one thread, and says why', async () => {
    expect(await open({ isolated: false })).toMatchObject(oneThread(/Cross-Origin-Opener-Policy/));
  });

  test('so does one whose policy bars workers, with no second download', async () => {
    const outcome = await open({ allow: () => ({ workers: "'none'" }) });
    expect(outcome).toMatchObject(oneThread(/Content-Security-Policy's worker-src/));
    expect(outcome.threadsReason).not.toContain('did not answer');
    expect(wasmFrom(outcome.cdn)).toHaveLength(1);
  });

  test('a policy that bars WebAssembly is LoadFailed, with the cure', async () => {
    expect(await open({ allow: () => ({ workers: "'none'", wasm: '' }) })).toMatchObject({
      code: 'LoadFailed',
      message: expect.stringContaining("'wasm-unsafe-eval'"),
    });
  });

  test('HTML in place of the wasm is LoadFailed, with the URL and the cure', async () => {
    const { code, message, cdn } = await open({ htmlFor: /\.wasm$/ });
    expect(code).toBe('LoadFailed');
    expect(message).toContain(cdn.origin + wasmFrom(cdn)[0]);
    expect(message).toMatch(/HTML.*locateFile/);
  });

  test("so is HTML in place of the engine's script", async () => {
    expect(await open({ htmlFor: /wasm\/.*\.js$/ })).toMatchObject({
      code: 'LoadFailed',
      message: expect.stringMatching(/lazuli-threads.*\.js.*Serve it as JavaScript/),
    });
  });
}

describeWith(WEBKIT, 'from a CDN, in WebKit', defineTests);
describeWith(
  WEBKIT,
  'in WebKitGTK as it comes',
  (newPage) => {
    test('an isolated page has one thread, and says why', async () => {
      const page = ({ pathname }) => (pathname === '/' ? pageImportingFrom('', '') : undefined);
      const { origin } = await serve({ page });
      expect(await outcomeAt(newPage, origin)).toMatchObject({
        ...oneThread(/SharedArrayBuffer/),
        uncaught: [],
      });
    });
  },
  {},
);
describeWith(FIREFOX, 'from a CDN, in Firefox', defineTests);
describeWith(CHROMIUM, 'from a CDN, in Chromium', (newPage) => {
  defineTests(newPage);

  test('a page that calls init() fetches only the files whose size is checked', async () => {
    const site = await serve({ page: (url) => (url.pathname === '/' ? BLANK_PAGE : undefined) });
    const page = await newPage();
    await page.goto(site.origin);
    const { threads, relaxedSimd } = await page.evaluate(async (bundle) => {
      const { info, init } = await import(bundle);
      await init();
      return info();
    }, BUNDLE);
    const build = `lazuli${threads > 1 ? '-threads' : ''}${relaxedSimd ? '-relaxed' : ''}`;
    const files = downloadOf(build).map(({ path }) => PACKAGE + path);
    expect(new Set(site.requested)).toEqual(new Set(['/', ...files]));
  });
});
