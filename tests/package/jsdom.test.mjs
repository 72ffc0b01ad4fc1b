// The packed package under Jest's imitation of a page, set up as docs/installing.md says.
import { join } from 'node:path';
import { HOSTS } from './hosts.mjs';
import { installedProject, ON_TWO_THREADS } from './installed.mjs';
import { outputOf, ROOT } from './programs.mjs';

const { project } = installedProject(HOSTS);

test('a program computes on threads in Jest with jsdom', () => {
  const config = { testMatch: ['**/jsdom.check.js'], setupFiles: ['./jsdom-setup.js'] };
  const jest = ['--experimental-vm-modules', join(ROOT, 'node_modules/jest/bin/jest.js')];
  const parameters = [...jest, '--no-cache', '--config', JSON.stringify(config)];
  const output = outputOf(process.execPath, parameters, { cwd: project });
  expect(JSON.parse(output)).toMatchObject({ ...ON_TWO_THREADS, shown: '10' });
});
