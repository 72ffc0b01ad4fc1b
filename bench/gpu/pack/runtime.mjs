// The part of the pack that seldom changes: Node, a Vulkan loader, Dawn and the peers.

import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { announce, capture, root, run, stop } from '../../../scripts/commands.mjs';
import { condaEnvironment } from '../../../scripts/conda.mjs';

const CACHE = join(root, 'build/gpu-bench-runtime');

/** Of each package, the paths that Node loads. Its manifest and licence go too. */
const PACKAGE_FILES = {
  'bench/node_modules/webgpu': /^(index\.js|dist\/linux-x64\/dawn\.node)$/,
  'bench/node_modules/@jax-js/jax': /^dist\/.*\.js$/,
  'bench/node_modules/@tensorflow/tfjs-core': /^dist\/tf-core\.node\.js$/,
  'bench/node_modules/@tensorflow/tfjs-backend-webgpu': /^dist\/tf-backend-webgpu\.node\.js$/,
  'bench/node_modules/@jax-js/onnx': /^dist\/.*\.js$/,
  'bench/node_modules/onnxruntime-web':
    /^dist\/ort(\.webgpu\.bundle\.min\.mjs|-.*\.asyncify\.wasm)$/,
  'bench/node_modules/onnx-buf': /\.js$/,
  'node_modules/@bufbuild/protobuf': /^dist\/esm\/.*\.js$/,
  'node_modules/fflate': /^esm\/index\.mjs$/,
};
const MANIFEST_OR_LICENCE = /^(package\.json|LICENSE.*)$/;

const install = (name) =>
  condaEnvironment(name) ?? stop(`Packing needs micromamba, mamba or conda, to fetch ${name}`);

// Each of these lists `[path in the archive, source]`.

function nodeFiles() {
  const prefix = install('nodejs=26');
  const node = join(prefix, 'bin/node');
  const linked = capture('ldd', [node]) ?? stop(`ldd cannot read ${node}`);
  // The libraries outside the environment are glibc's, which must be the other machine's own.
  const libraries = [...linked.matchAll(/=> (.+) \(0x/g)]
    .map(([, path]) => resolve(path))
    .filter((path) => path.startsWith(fs.realpathSync(prefix) + sep));
  return [['bin/node', node], ...libraries.map((path) => [`lib/${basename(path)}`, path])];
}

const vulkanFiles = () => [
  ['vulkan/libvulkan.so.1', join(install('libvulkan-loader'), 'lib/libvulkan.so.1')],
];

const packageFiles = () =>
  Object.entries(PACKAGE_FILES).flatMap(([folder, needed]) =>
    fs
      .readdirSync(join(root, folder), { recursive: true })
      .filter((path) => needed.test(path) || MANIFEST_OR_LICENCE.test(path))
      .sort()
      .map((path) => [join(folder, path), join(root, folder, path)]),
  );

function digest(files) {
  const hash = createHash('sha256');
  for (const [path, source] of files) hash.update(path).update(fs.readFileSync(source));
  return hash.digest('hex').slice(0, 16);
}

function compress(files, archive) {
  announce('Compressing Node, Dawn and the peers; later packs reuse the result');
  const staging = join(CACHE, 'staging');
  fs.rmSync(CACHE, { recursive: true, force: true });
  for (const [path, source] of files) {
    fs.mkdirSync(dirname(join(staging, path)), { recursive: true });
    fs.copyFileSync(source, join(staging, path));
  }
  // Renamed once whole, so that an interrupted run leaves nothing that looks reusable.
  const partial = `${archive}.partial`;
  run('tar', ['-cf', partial, '-I', 'xz --threads=0 --x86 --lzma2', '-C', staging, '.']);
  fs.renameSync(partial, archive);
  fs.rmSync(staging, { recursive: true });
}

/** The path of the archive, which is made again only when a file in it has changed. */
export function runtimeArchive() {
  const files = [...nodeFiles(), ...vulkanFiles(), ...packageFiles()];
  const archive = join(CACHE, `${digest(files)}.tar.xz`);
  if (!fs.existsSync(archive)) compress(files, archive);
  return archive;
}
