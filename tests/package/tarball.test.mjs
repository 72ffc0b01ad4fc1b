// What the packed package holds, and what checkers of packages make of it.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzippedBytes, largestDownload } from '../../scripts/download.mjs';
import { installedProject, manifest } from './installed.mjs';
import { outputOf, ROOT } from './programs.mjs';

const TYPED_PROGRAM = `
  import { tensor, type Tensor } from 'lazuli';
  import { loadSafetensors, saveNpy } from 'lazuli/io';
  import 'lazuli/service-worker';
  export * as secure from 'lazuli/secure';
  const x: Tensor<'f32'> = tensor([1], { dtype: 'f32' });
  export const bytes: Uint8Array = await saveNpy(x.mul(2));
  export const format: string = (await loadSafetensors('a')).metadata.format;
  // @ts-expect-error A number is no source.
  await loadSafetensors(1);
`;

const { project, installed, tarball } = installedProject();
const tool = (name, ...parameters) =>
  outputOf(process.execPath, [join(ROOT, 'node_modules', '.bin', name), ...parameters], {
    cwd: project,
    env: { PATH: '', NO_COLOR: '1' },
  });

test('its declarations check under strict TypeScript, with no other types installed', () => {
  writeFileSync(join(project, 'main.mts'), TYPED_PROGRAM);
  expect(
    tool('tsc', '--noEmit', '--strict', '--module', 'nodenext', '--target', 'esnext', 'main.mts'),
  ).toBe('');
});

test('publint finds nothing', () => {
  expect(tool('publint', 'run', '--strict', tarball)).toContain('All good');
});

test('its types resolve wherever ES modules do', () => {
  const options = ['--profile', 'esm-only', '--no-definitely-typed', '--format', 'json'];
  const { analysis } = JSON.parse(tool('attw', tarball, ...options));
  expect(Object.keys(analysis.entrypoints)).toEqual(Object.keys(manifest.exports));
  expect(analysis.types).toEqual({ kind: 'included' });
});

test('installing it runs no script', () => {
  const hooks = ['preinstall', 'install', 'postinstall'];
  expect(hooks.filter((hook) => hook in manifest.scripts)).toEqual([]);
});

test('it has the licence, the browser bundles and one copy of each build', () => {
  const files = readdirSync(installed, { recursive: true });
  const bundles = ['lazuli', 'io', 'nn', 'onnx', 'secure', 'service-worker'].map((name) =>
    join('dist', 'browser', `${name}.js`),
  );
  expect(files).toEqual(expect.arrayContaining(['LICENSE', ...bundles]));
  expect(files.filter((name) => name.endsWith('.wasm'))).toHaveLength(4);
});

test('a page that calls init() downloads at most 400 kB, gzipped', () => {
  expect(largestDownload().bytes).toBeLessThanOrEqual(400_000);
});

test('lazuli/onnx adds at most 50 kB, gzipped', () => {
  expect(gzippedBytes('dist/browser/onnx.js')).toBeLessThanOrEqual(50_000);
});
