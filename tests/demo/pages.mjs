// What the tests of built pages share.
import { serveFiles } from '../../scripts/file-server.mjs';

// Nothing here measures time, so this only has to end a wait that never would.
export const PATIENCE_MILLISECONDS = 400_000;

/** Serves a folder with no isolation headers. The result's `origin` is set before the tests start. */
export function plainHost(folder) {
  const host = {};
  beforeAll(async () => Object.assign(host, await serveFiles(folder, { headers: () => ({}) })));
  afterAll(() => host.close?.());
  return host;
}

/** Goes to `url` with the network barred, and returns a list that grows with whatever goes wrong. */
export async function visit(page, url) {
  const problems = [];
  const { origin } = new URL(url);
  page.setDefaultTimeout(PATIENCE_MILLISECONDS);
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.location().url.endsWith('/favicon.ico'))
      problems.push(message.text());
  });
  await page.context().route(
    (target) => target.origin !== origin,
    (route) => {
      problems.push(`asked for ${route.request().url()}`);
      return route.abort();
    },
  );
  await page.goto(url);
  return problems;
}

/** Waits for an element's text to match, and gives that text. */
export const textOnceIt = (page, selector, hasText) =>
  page.locator(selector, { hasText }).first().textContent();
