// The packed package through bundlers that are given no configuration, in an isolated page.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CHROMIUM } from '../../scripts/chromium.mjs';
import { serveFiles } from '../../scripts/file-server.mjs';
import { BLANK_PAGE, describeWith } from '../browser/harness.mjs';
import { installedProject, ON_TWO_THREADS } from './installed.mjs';
import { outcomeAt } from './pages.mjs';
import { ROOT, run } from './programs.mjs';

const { project } = installedProject();
const RIGHT = { ...ON_TWO_THREADS, uncaught: [] };
// Jest's NODE_ENV would change what a bundler builds.
const settings = { cwd: project, env: { ...process.env, NODE_ENV: undefined } };

function bundleQuietly(program, parameters) {
  const { status, stdout, stderr } = run(
    process.execPath,
    [join(ROOT, 'node_modules', program), ...parameters],
    settings,
  );
  expect([status, (stdout + stderr).replace('webpack compiled successfully', '').trim()]).toEqual([
    0,
    '',
  ]);
}

describeWith(CHROMIUM, 'through a bundler', (newPage) => {
  async function outcomeOfFiles(path, html) {
    const server = await serveFiles(project, {
      folders: [path.replace(/[^/]*$/, '')],
      page: ({ pathname }) => (pathname === path ? html : undefined),
    });
    return outcomeAt(newPage, server.origin + path).finally(server.close);
  }

  test.each(['development', 'production'])('webpack in %s', async (mode) => {
    bundleQuietly('webpack-cli/bin/cli.js', [
      ...['./page.js', '--mode', mode, '--output-path', mode, '--stats', 'errors-warnings'],
      // It remarks on the size of any file over 244 KiB.
      '--no-performance',
    ]);
    // With no charset, so that the bundle is not read as UTF-8.
    const html = `${BLANK_PAGE}<script src="main.js"></script>`;
    expect(await outcomeOfFiles(`/${mode}/`, html)).toMatchObject(RIGHT);
  });

  test('Vite in production', async () => {
    bundleQuietly('vite/bin/vite.js', ['build', '--base', '/dist/', '--logLevel', 'warn']);
    expect(await outcomeOfFiles('/dist/index.html')).toMatchObject(RIGHT);
  });

  test('Vite in development', async () => {
    const vite = spawn(process.execPath, [join(ROOT, 'tests/package/vite-server.mjs')], settings);
    const warnings = text(vite.stderr);
    try {
      const [url] = await Promise.race([once(vite.stdout, 'data'), warnings.then(fail)]);
      expect(await outcomeAt(newPage, String(url).trim())).toMatchObject(RIGHT);
    } finally {
      vite.stdin.end();
    }
    expect(await warnings).toBe('');
  });
});

function fail(output) {
  throw new Error(`Vite ended:\n${output}`);
}
