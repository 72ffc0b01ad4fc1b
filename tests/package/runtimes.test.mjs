// The packed package, outside browsers. Each program must also exit by itself.
import { join } from 'node:path';
import { CURRENT_NODE, findBun, findDeno, findNode, OLDEST_NODE } from '../../scripts/runtimes.mjs';
import { installedProject, ON_TWO_THREADS } from './installed.mjs';
import { ROOT, run } from './programs.mjs';

const { project } = installedProject();
const env = { PATH: '', HOME: project, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };

function testIn(title, path, parameters, { isQuiet = true } = {}) {
  const skips = !path && !process.env.CI;
  if (skips) process.stderr.write(`Skipping "${title}": install it, or micromamba\n`);
  (skips ? test.skip : test)(`a program computes on threads in ${title}`, () => {
    const { status, stdout, stderr } = run(path, parameters, { cwd: project, env });
    expect([status, isQuiet || status ? stderr : '']).toEqual([0, '']);
    expect(JSON.parse(stdout)).toMatchObject(ON_TWO_THREADS);
  });
}

for (const version of [OLDEST_NODE, CURRENT_NODE]) {
  const node = findNode(version);
  testIn(`Node ${version}`, node, ['main.js']);
  testIn(`a worker thread of Node ${version}`, node, ['in-worker.js']);
  testIn(`Node ${version}'s --eval`, node, ['--input-type=module', '-e', 'import "./main.js"']);
}
testIn(
  'Jest',
  process.execPath,
  ['--experimental-vm-modules', join(ROOT, 'node_modules/jest/bin/jest.js'), '--no-cache'],
  { isQuiet: false },
);
testIn('Deno', findDeno(), ['run', '--cached-only', '--allow-read', 'main.js']);
testIn('Bun', findBun(), ['--no-install', 'main.js']);
