// The same interface as node.mjs, with a page in place of a child process.

import { CHROMIUM } from '../../scripts/chromium.mjs';
import { serve } from './server.mjs';

async function spawn(browser, origin, cpuMs) {
  // Contexts never share a renderer process.
  const context = await browser.newContext();
  const page = await context.newPage();
  page.on('pageerror', (error) => console.error(error));
  await page.goto(`${origin}/bench/hosts/page.html`);
  if (!(await page.evaluate(() => globalThis.crossOriginIsolated))) {
    throw new Error('the page is not cross-origin isolated, so it has no threads');
  }
  return {
    call: (...request) =>
      page.evaluate(([command, argument]) => globalThis.commands[command](argument), request),
    cpuMs,
    kill: () => context.close(),
  };
}

export async function openHost() {
  const browser = await CHROMIUM.launch(['--disable-gpu']);
  const server = await serve();
  const devTools = await browser.newBrowserCDPSession();

  // The protocol does not say which renderer holds a page, so this counts them all.
  async function rendererCpuMs() {
    const { processInfo } = await devTools.send('SystemInfo.getProcessInfo');
    const renderers = processInfo.filter(({ type }) => type === 'renderer');
    return renderers.reduce((total, { cpuTime }) => total + cpuTime * 1000, 0);
  }

  return {
    version: browser.version(),
    spawn: () => spawn(browser, server.origin, rendererCpuMs),
    async close() {
      await browser.close();
      server.close();
    },
  };
}
