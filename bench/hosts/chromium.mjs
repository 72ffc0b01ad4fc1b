// The same interface as node.mjs, with a page in place of a child process.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { serve } from './server.mjs';

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
// Nothing but the benchmark should use the CPU or the network.
const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];

function findBrowser() {
  const folders = process.env.PATH.split(delimiter);
  const candidates = BROWSER_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!path) throw new Error('Chromium is not on PATH; install it, or set CHROMIUM to its path');
  return path;
}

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
  const browser = await chromium.launch({ executablePath: findBrowser(), args: QUIET_FLAGS });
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
