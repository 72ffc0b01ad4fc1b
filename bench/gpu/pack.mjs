// Packs the GPU benchmark into one folder, for a Linux x64 machine with no network and no Node.
// Usage: node bench/gpu/pack.mjs [folder]

import { cpSync, existsSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { root, stop } from '../../scripts/commands.mjs';
import { condaEnvironment } from '../../scripts/conda.mjs';
import { installPeersIfMissing } from '../install.mjs';
import { PACKAGES } from './libraries.mjs';
import { bareMiniLm } from './minilm.mjs';
import { runtimeArchive } from './pack/runtime.mjs';

const LIMIT_MB = 60;
const ARCHIVE = 'runtime.tar.xz';

function copyLazuli(destination) {
  rmSync(destination, { recursive: true, force: true });
  const filter = (path) => !['node_modules', 'results'].includes(basename(path));
  for (const path of ['package.json', 'LICENSE', 'dist', 'bench']) {
    cpSync(join(root, path), join(destination, path), { recursive: true, filter });
  }
}

function megabytesIn(folder) {
  const entries = readdirSync(folder, { recursive: true });
  return entries.reduce((bytes, path) => bytes + statSync(join(folder, path)).size, 0) / 1e6;
}

const { positionals } = parseArgs({ allowPositionals: true });
const folder = resolve(positionals[0] ?? join(root, 'build/gpu-bench'));

if (process.platform !== 'linux' || process.arch !== 'x64') stop('Packing needs Linux x64');
if (!existsSync(join(root, 'dist/index.js'))) stop('dist/index.js is missing: build Lazuli');
if (existsSync(folder) && readdirSync(folder).length > 0 && !existsSync(join(folder, ARCHIVE))) {
  stop(`${folder} is neither empty nor an earlier pack`);
}

installPeersIfMissing(PACKAGES);
cpSync(runtimeArchive(), join(folder, ARCHIVE));
cpSync(new URL('pack/run.sh', import.meta.url), join(folder, 'run.sh'));
copyLazuli(join(folder, 'lazuli'));
const bare = fileURLToPath(await bareMiniLm());
cpSync(bare, join(folder, 'lazuli', relative(root, bare)));
// NVIDIA's Vulkan driver does not start without EGL, which a machine with no display often lacks.
const egl = condaEnvironment('libegl') ?? stop('Packing needs micromamba, mamba or conda');
for (const name of ['libEGL.so.1', 'libGLdispatch.so.0']) {
  cpSync(realpathSync(join(egl, 'lib', name)), join(folder, 'egl', name));
}

const megabytes = megabytesIn(folder);
const outcome = `${folder} holds ${megabytes.toFixed(1)} MB`;
if (megabytes > LIMIT_MB) stop(`${outcome}, over the limit of ${LIMIT_MB} MB`);
console.log(`${outcome}. Copy it to the GPU machine, and there: sh run.sh`);
