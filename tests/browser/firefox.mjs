// Opens pages in the machine's own Firefox, and relays what they log, under Playwright's names.
// Playwright itself needs a patched Firefox or a newer one, so this speaks WebDriver BiDi.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { WebSocket } from 'ws';
import { findOnPath } from '../../scripts/commands.mjs';

// Firefox has no one switch for background networking, but all of it starts by looking up a name.
const QUIET_PREFERENCES = `
  user_pref("network.dns.disabled", true);
  user_pref("network.trr.mode", 5);
  user_pref("network.proxy.type", 0);
  user_pref("network.captive-portal-service.enabled", false);
  user_pref("network.connectivity-service.enabled", false);
`;

// Firefox logs exceptions and its own notices alike, such as that of a request cut short by a
// worker's end. So the page says which are exceptions.
const UNCAUGHT = 'uncaught';
const REPORT_UNCAUGHT = `() => {
  const report = (error) => console.debug('${UNCAUGHT}', String(error?.message ?? error));
  addEventListener('error', report);
  addEventListener('unhandledrejection', (event) => report(event.reason));
}`;

async function connectTo(firefox) {
  for await (const line of createInterface(firefox.stderr)) {
    const address = /listening on (ws:\S+)/.exec(line)?.[1];
    if (!address) continue;
    const socket = new WebSocket(`${address}/session`);
    await once(socket, 'open');
    return socket;
  }
  throw new Error('Firefox ended as it started');
}

async function launch(path) {
  const profile = mkdtempSync(join(tmpdir(), 'lazuli-firefox-'));
  writeFileSync(join(profile, 'user.js'), QUIET_PREFERENCES);
  const flags = ['--headless', '--no-remote', '--remote-debugging-port=0', '--profile', profile];
  const firefox = spawn(path, flags, { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(firefox, 'exit');
  const socket = await connectTo(firefox);
  firefox.stderr.resume();

  const pages = new Map();
  const replies = new EventEmitter();
  socket.on('message', (data) => {
    const { id, params: entry, ...reply } = JSON.parse(data);
    if (id) return replies.emit(id, reply);
    const page = pages.get(entry.source.context);
    if (entry.type !== 'console') return;
    if (entry.method === 'debug' && entry.args[0].value === UNCAUGHT)
      page?.emit('pageerror', new Error(entry.args[1].value));
    else page?.emit('console', { text: () => entry.text });
  });
  let lastId = 0;
  async function send(method, params) {
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    const [{ error, message, result }] = await once(replies, lastId);
    if (error) throw new Error(`${method}: ${message}`);
    return result;
  }
  await send('session.new', { capabilities: {} });
  await send('session.subscribe', { events: ['log.entryAdded'] });
  await send('script.addPreloadScript', { functionDeclaration: REPORT_UNCAUGHT });

  return {
    async newPage() {
      const { context } = await send('browsingContext.create', { type: 'tab' });
      const page = Object.assign(new EventEmitter(), {
        goto: (url) => send('browsingContext.navigate', { context, url }),
        close: () => send('browsingContext.close', { context }),
      });
      pages.set(context, page);
      return page;
    },
    async close() {
      await send('browser.close', {});
      await exited;
      rmSync(profile, { recursive: true, maxRetries: 5 });
    },
  };
}

export const FIREFOX = {
  path: process.env.FIREFOX || findOnPath('firefox-esr') || findOnPath('firefox'),
  whyMissing: 'Firefox is not on PATH; install it, or set FIREFOX to its path',
  launch() {
    if (!this.path) throw new Error(this.whyMissing);
    return launch(this.path);
  },
};
