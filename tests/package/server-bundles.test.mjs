// The packed package bundled by esbuild for Node, which copies none of its files.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { certified } from '../secure/support/network.mjs';
import { esbuild } from './hosts.mjs';
import { installedProject, ON_TWO_THREADS, oneThread } from './installed.mjs';
import { run, temporaryFolder } from './programs.mjs';

const { project, installed } = installedProject();
const RIGHT = { ...ON_TWO_THREADS, received: 200 };

async function outcomeOfBundle(format, folder, variables) {
  const bundle = join(folder, 'out', format === 'cjs' ? 'server.cjs' : 'server.mjs');
  esbuild(project, 'bundled.js', bundle, ['--platform=node', `--format=${format}`]);
  const env = { IDENTITY: (await certified()).identity, ...variables };
  const { status, stdout, stderr } = run(process.execPath, [bundle], { cwd: folder, env });
  expect([status, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

test.each(['cjs', 'esm'])('as %s, it finds the installed package', async (format) => {
  expect(await outcomeOfBundle(format, project)).toMatchObject(RIGHT);
});

describe('as cjs, far from any node_modules', () => {
  const deployments = temporaryFolder();

  test('it takes its files from where locateFile says', async () => {
    const folder = join(deployments, 'located');
    cpSync(join(installed, 'dist/wasm'), join(folder, 'assets'), { recursive: true });
    expect(await outcomeOfBundle('cjs', folder, { WASM_FOLDER: 'assets' })).toMatchObject(RIGHT);
  });

  test("with the wasm in a data: URL, there is no workers' script, and so one thread", async () => {
    const variables = { WASM_FOLDER: join(installed, 'dist/wasm'), AS_DATA: '1' };
    expect(await outcomeOfBundle('cjs', join(deployments, 'inline'), variables)).toMatchObject(
      oneThread(/workers need lazuli-threads.*\.js/),
    );
  });

  test('without them it names a place, and works once they are there', async () => {
    const folder = join(deployments, 'copied');
    expect(await outcomeOfBundle('cjs', folder)).toEqual({
      code: 'LoadFailed',
      message: expect.stringMatching(/copied.wasm.lazuli-threads.*locateFile/),
    });
    cpSync(join(installed, 'dist/wasm'), join(folder, 'wasm'), { recursive: true });
    expect(await outcomeOfBundle('cjs', folder)).toMatchObject(RIGHT);
  });
});
