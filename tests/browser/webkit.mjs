// Opens pages in the machine's own WebKitGTK, and relays what they log, under Playwright's names.
// Playwright itself needs a patched WebKit, so each page is a MiniBrowser that prints its console.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { findOnPath } from '../../scripts/commands.mjs';

// It goes to stderr, despite the name.
const PRINT_CONSOLE = '--enable-write-console-messages-to-stdout=true';

/** Debian keeps it in a folder for the machine's architecture. */
const findMiniBrowser = () =>
  (existsSync('/usr/lib') ? readdirSync('/usr/lib') : [])
    .map((folder) => join('/usr/lib', folder, 'webkit2gtk-4.1/MiniBrowser'))
    .find(existsSync);

function start(program, parameters, output, env) {
  const child = spawn(program, parameters, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = once(child, 'close');
  for (const stream of [child.stdout, child.stderr]) stream.resume();
  return { lines: createInterface(child[output]), stop: () => (child.kill(), closed) };
}

function newPage(path, env) {
  let browser;
  const page = Object.assign(new EventEmitter(), {
    goto(url) {
      browser = start(path, [PRINT_CONSOLE, url], 'stderr', env);
      browser.lines.on('line', (line) => {
        const [, kind, text] = /CONSOLE (JS ERROR|INFO|LOG) (.*)/.exec(line) ?? [];
        if (kind === 'JS ERROR') page.emit('pageerror', new Error(text));
        else if (kind) page.emit('console', { text: () => text });
      });
    },
    close: () => browser?.stop(),
  });
  return page;
}

async function launch(path, variables) {
  // It has no headless mode.
  const screen = start('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'], 'stdout');
  const [display] = await once(screen.lines, 'line');
  const home = mkdtempSync(join(tmpdir(), 'lazuli-webkit-'));
  const env = {
    HOME: home,
    DISPLAY: `:${display}`,
    NO_AT_BRIDGE: '1',
    WEBKIT_DISABLE_COMPOSITING_MODE: '1',
    ...variables,
  };
  return {
    newPage: () => newPage(path, env),
    async close() {
      await screen.stop();
      rmSync(home, { recursive: true, maxRetries: 5 });
    },
  };
}

export const WEBKIT = {
  path: findOnPath('Xvfb') && (process.env.WEBKIT || findMiniBrowser()),
  whyMissing: "WebKitGTK or Xvfb is missing; install both, or set WEBKIT to MiniBrowser's path",
  // Unlike Safari, WebKitGTK leaves shared memory off even in an isolated page.
  launch(variables = { JSC_useSharedArrayBuffer: '1' }) {
    if (!this.path) throw new Error(this.whyMissing);
    return launch(this.path, variables);
  },
};
