// Releases of Bun whose WebKit does not tell workers that memory has grown, as on iOS 26.2.
import { join } from 'node:path';
import { installedProject } from './installed.mjs';
import { outputOf, run, temporaryFolder } from './programs.mjs';

const { project } = installedProject();
const env = { PATH: '', HOME: project, DO_NOT_TRACK: '1' };
const BUN = `@oven/bun-${process.platform}-${process.arch.replace('arm64', 'aarch64')}`;

describe.each(['1.3.3', '1.3.5'])('Bun %s', (version) => {
  const cwd = temporaryFolder();
  beforeAll(() => {
    const tarball = outputOf('npm', ['pack', '--silent', `${BUN}@${version}`], { cwd });
    outputOf('tar', ['-xzf', tarball.trim()], { cwd });
  });

  test.each([
    ['has grown', []],
    ['has grown to its limit', ['256']],
  ])('copies on threads after the heap %s', (_, limit) => {
    const parameters = ['--no-install', 'growth.js', ...limit];
    const { status, stdout, stderr } = run(join(cwd, 'package/bin/bun'), parameters, {
      cwd: project,
      env,
    });
    expect([status, stderr]).toEqual([0, '']);
    expect(JSON.parse(stdout)).toEqual({ sums: [8e6, 16e6, 32e6], threads: 3 });
  });
});
