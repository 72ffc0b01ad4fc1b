// The packed package in Cloudflare's runtime, which has no files or threads, and compiles no code.
import { readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { esbuild, HOSTS } from './hosts.mjs';
import { installedProject, oneThread } from './installed.mjs';
import { startServer } from './programs.mjs';

const { project } = installedProject();
const folder = join(project, 'edge');
// The program itself: the package's launcher would leave it running when killed.
const workerd = createRequire(join(HOSTS, 'package.json'))('workerd').default;

const configuration = (wasm, date, flags) => `
  using Workerd = import "/workerd/workerd.capnp";
  const config :Workerd.Config = (
    services = [(name = "main", worker = (
      modules = [
        (name = "edge.js", esModule = embed "edge.js"),
        (name = "${wasm}", wasm = embed "${wasm}"),
      ],
      compatibilityDate = "${date}",
      compatibilityFlags = ${JSON.stringify(flags)},
    ))],
    sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
  );`;

beforeAll(() => {
  const asWrangler = ['--format=esm', '--conditions=workerd,worker,browser', '--loader:.wasm=copy'];
  esbuild(project, 'edge.js', join(folder, 'edge.js'), asWrangler);
});

describe.each([
  ['2025-05-05', []],
  ['2026-01-01', ['nodejs_compat']],
])('in workerd as of %s, with the flags %j', (date, flags) => {
  let server;
  beforeAll(async () => {
    const wasm = readdirSync(folder).find((name) => name.endsWith('.wasm'));
    writeFileSync(join(folder, 'config.capnp'), configuration(wasm, date, flags));
    const parameters = ['serve', 'config.capnp', '--control-fd=1'];
    server = await startServer(workerd, parameters, { cwd: folder }, /"port":(\d+)/);
  });
  afterAll(() => server?.stop());
  const get = async (path) => (await fetch(server.origin + path)).json();

  // First, since a start that succeeds is for good.
  test('without a module, init asks for one', async () => {
    expect(await get('/unprepared')).toEqual({
      code: 'LoadFailed',
      message: expect.stringContaining('init({ wasmModule })'),
    });
  });

  test('with one, it computes', async () => {
    expect(await get('/')).toMatchObject({ ...oneThread(/wasmModule/), relaxedSimd: true });
  });

  test('loops are interpreted once their code is refused, in requests that overlap', async () => {
    for (const { last, refusals } of await Promise.all(['/loop', '/loop', '/loop'].map(get))) {
      expect(last).toEqual([0, 50]);
      expect(refusals).toBeGreaterThan(0);
    }
  });
});
