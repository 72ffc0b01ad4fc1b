// The packed package in a Next.js site, whose only configuration is the two headers.
import { CHROMIUM } from '../../scripts/chromium.mjs';
import { describeWith } from '../browser/harness.mjs';
import { certified } from '../secure/support/network.mjs';
import { hostProgram, HOSTS } from './hosts.mjs';
import { installedProject, ON_TWO_THREADS } from './installed.mjs';
import { outcomeAt } from './pages.mjs';
import { outputOf, startServer } from './programs.mjs';

const BUILD_MILLISECONDS = 300_000;

const { project } = installedProject(HOSTS);
const settings = {
  cwd: project,
  env: {
    ...process.env,
    NODE_ENV: undefined,
    NEXT_TELEMETRY_DISABLED: '1',
    // Or else it may ask the registry about the lock file.
    NEXT_IGNORE_INCORRECT_LOCKFILE: '1',
  },
};

describeWith(CHROMIUM, 'in Next.js', (newPage) => {
  describe.each(['turbopack', 'webpack'])('built by %s', (bundler) => {
    let server;
    beforeAll(async () => {
      const next = hostProgram('next');
      outputOf(process.execPath, [next, 'build', 'site', `--${bundler}`], settings);
      const start = [next, 'start', 'site', '--hostname', '127.0.0.1', '--port', '0'];
      server = await startServer(process.execPath, start, settings, /127\.0\.0\.1:(\d+)/);
    }, BUILD_MILLISECONDS);
    afterAll(() => server?.stop());

    test('a page has threads', async () => {
      const outcome = await outcomeAt(newPage, server.origin);
      expect(outcome).toMatchObject({ ...ON_TWO_THREADS, uncaught: [] });
    });

    test('a route handler has threads and sockets', async () => {
      const body = (await certified()).identity;
      const response = await fetch(`${server.origin}/compute`, { method: 'POST', body });
      expect(await response.json()).toMatchObject({ ...ON_TWO_THREADS, received: 200 });
    });
  });
});
