// The packed package, with nothing beside it but its one dependency.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, ROOT, temporaryFolder } from './programs.mjs';

const PROGRAM = `
  import { info, init, tensor } from 'lazuli';
  import { loadNpz, saveNpz } from 'lazuli/io';
  await init({ threads: 2 });
  const x = tensor([[1, 2], [3, 4]]);
  const loaded = await loadNpz(await saveNpz({ square: x.matmul(x) }, { compress: true }));
  console.log(JSON.stringify([info().threads, loaded.get('square').toArray()]));
`;
const TYPED_PROGRAM = `
  import { tensor, type Tensor } from 'lazuli';
  import { loadSafetensors, saveNpy } from 'lazuli/io';
  const x: Tensor<'f32'> = tensor([1], { dtype: 'f32' });
  export const bytes: Uint8Array = await saveNpy(x.mul(2));
  export const format: string = (await loadSafetensors('a')).metadata.format;
  // @ts-expect-error A number is no source.
  await loadSafetensors(1);
`;

const project = temporaryFolder();
const installed = join(project, 'node_modules', 'lazuli');
const node = (...parameters) =>
  outputOf(process.execPath, parameters, { cwd: project, env: { PATH: '' } });

beforeAll(() => {
  // From a copy without scripts, since npm before version 11 runs `prepare` even when told not to.
  const copy = join(project, 'copy');
  const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  for (const name of [...manifest.files, 'LICENSE'])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  outputOf('npm', ['pack', '--ignore-scripts', '--pack-destination', project], { cwd: copy });
  const tarball = readdirSync(project).find((name) => name.endsWith('.tgz'));
  mkdirSync(installed, { recursive: true });
  outputOf('tar', ['-xzf', join(project, tarball), '-C', installed, '--strip-components=1']);
  cpSync(join(ROOT, 'node_modules', 'fflate'), join(project, 'node_modules', 'fflate'), {
    recursive: true,
  });
});

test('a program computes on threads, uses lazuli/io, and exits', () => {
  writeFileSync(join(project, 'main.mjs'), PROGRAM);
  expect(node('main.mjs')).toBe('[2,[[7,10],[15,22]]]\n');
});

test('so does one given on the command line', () => {
  expect(node('--input-type=module', '-e', PROGRAM)).toBe('[2,[[7,10],[15,22]]]\n');
});

test('its declarations check under strict TypeScript', () => {
  writeFileSync(join(project, 'main.mts'), TYPED_PROGRAM);
  const tsc = join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
  expect(
    node(tsc, '--noEmit', '--strict', '--module', 'nodenext', '--target', 'esnext', 'main.mts'),
  ).toBe('');
});

test('it has the licence, the browser bundles and one copy of each build', () => {
  expect(existsSync(join(installed, 'LICENSE'))).toBe(true);
  expect(readdirSync(join(installed, 'dist', 'browser'))).toEqual(
    expect.arrayContaining(['io.js', 'lazuli.js']),
  );
  const files = readdirSync(installed, { recursive: true });
  expect(files.filter((name) => name.endsWith('.wasm'))).toHaveLength(4);
});
