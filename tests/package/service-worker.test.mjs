// The packed package in service workers, which may neither call `import()` nor start workers.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHROMIUM } from '../../scripts/chromium.mjs';
import { serveFiles } from '../../scripts/file-server.mjs';
import { BLANK_PAGE, describeWith } from '../browser/harness.mjs';
import { installedProject, oneThread } from './installed.mjs';

const { project } = installedProject();
const RIGHT = oneThread(/service worker/);
const write = (name, text) => writeFileSync(join(project, name), text);

// A worker has no import map, so the program names the files.
const FILES = './node_modules/lazuli/dist/browser';
beforeAll(() => {
  const program = readFileSync(join(project, 'compute.js'), 'utf8');
  write(
    'compute.js',
    program.replace(/'lazuli(?:\/(\w+))?'/g, (_, name) => `'${FILES}/${name ?? 'lazuli'}.js'`),
  );
  write('prepared.js', `import '${FILES}/service-worker.js'; import './service-worker.js';`);
});

/** Runs in a page. An extension's worker is already registered. */
async function askWorker(script) {
  if (script) await navigator.serviceWorker.register(script, { type: 'module' });
  (await navigator.serviceWorker.ready).active.postMessage(null);
  return new Promise(
    (resolve) => (navigator.serviceWorker.onmessage = ({ data }) => resolve(data)),
  );
}

describeWith(CHROMIUM, "in a site's service worker", (newPage) => {
  async function outcomeOf(script) {
    const page = await newPage();
    const site = await serveFiles(project, {
      page: (url) => (url.pathname === '/' ? BLANK_PAGE : undefined),
    });
    await page.goto(site.origin);
    return page.evaluate(askWorker, script).finally(site.close);
  }

  test('it computes', async () => {
    expect(await outcomeOf('prepared.js')).toMatchObject(RIGHT);
  });

  test('without lazuli/service-worker, init asks for that', async () => {
    expect(await outcomeOf('service-worker.js')).toEqual({
      code: 'LoadFailed',
      message: expect.stringContaining("import 'lazuli/service-worker'"),
    });
  });
});

const MANIFEST = {
  manifest_version: 3,
  name: 'Test',
  version: '1',
  background: { service_worker: 'prepared.js', type: 'module' },
  content_security_policy: { extension_pages: "script-src 'self' 'wasm-unsafe-eval'" },
};

const CHROMIUM_WITH_EXTENSION = {
  ...CHROMIUM,
  launch() {
    write('manifest.json', JSON.stringify(MANIFEST));
    write('extension.html', BLANK_PAGE);
    return CHROMIUM.launchWithExtension(project);
  },
};

describeWith(CHROMIUM_WITH_EXTENSION, "in an extension's service worker", (newPage) => {
  test('it computes', async () => {
    const page = await newPage();
    const browser = page.context();
    const worker = browser.serviceWorkers()[0] ?? (await browser.waitForEvent('serviceworker'));
    await page.goto(new URL('extension.html', worker.url()).href);
    expect(await page.evaluate(askWorker)).toMatchObject(RIGHT);
  });
});
