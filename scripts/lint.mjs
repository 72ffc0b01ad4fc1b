// Runs the formatters, the linters, the type checker and the layer check. --fix only formats.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import {
  announce,
  capture,
  installPackages,
  root,
  run,
  runPackage,
  sourceFiles,
  stop,
} from './commands.mjs';
import { condaEnvironment } from './conda.mjs';
import { emscriptenEnvironment } from './toolchain.mjs';

const fixes = process.argv.includes('--fix');
const cppFiles = sourceFiles(['core', 'bindings', 'tests'], /\.(cpp|h)$/);

installPackages();
// Pinned, since each version formats a little differently.
const clangTools =
  condaEnvironment('clang-tools=21') ?? stop('To lint, install micromamba, mamba or conda.');

announce('clang-format and Prettier');
run(join(clangTools, 'bin/clang-format'), [
  ...(fixes ? ['-i'] : ['--dry-run', '--Werror']),
  ...cppFiles,
]);
runPackage('prettier', [fixes ? '--write' : '--check', '--log-level=warn', '.']);
if (fixes) process.exit();

announce('The layer order, the type checker and ESLint');
await import('./check-layers.mjs');
runPackage('tsc', ['--noEmit']);
runPackage('eslint', ['--max-warnings=0', '.']);

announce('clang-tidy');
const env = emscriptenEnvironment();
const wasmFlags = capture('em++', ['--cflags', '-pthread', '-msimd128', '-mrelaxed-simd'], { env })
  .trim()
  .split(/\s+/);
// The clang-tools package comes without the compiler's own headers.
const resources = capture('em++', ['-print-resource-dir'], { env }).trim();
// The engine is checked as wasm, and its tests as the native code that they are.
const flagsFor = (folder) => [
  '-std=c++20',
  `-I${root}`,
  `-resource-dir=${resources}`,
  ...(folder.startsWith('tests/') ? [] : wasmFlags),
];

const layerOf = (file) => dirname(file).split('/').slice(0, 2).join('/');

// Most of clang-tidy's time goes on the standard headers, so each layer is checked as one file.
// The files of a layer must therefore not share a private name.
function joinSources(folder) {
  const path = join(root, 'build/tidy', `${folder.replace('/', '-')}.cpp`);
  const includes = sources
    .filter((file) => layerOf(file) === folder)
    .map((file) => `#include "${file}"  // NOLINT\n`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, includes.join(''));
  return path;
}

const sources = cppFiles.filter((file) => file.endsWith('.cpp'));
const queue = [...new Set(sources.map(layerOf))];
async function tidyQueue() {
  for (let folder; (folder = queue.pop());) {
    await promisify(execFile)(
      join(clangTools, 'bin/clang-tidy'),
      ['--quiet', joinSources(folder), '--', ...flagsFor(folder)],
      { cwd: root, maxBuffer: 2 ** 26 },
    ).catch((error) => {
      console.error(error.stdout || error.message);
      process.exitCode = 1;
    });
  }
}
await Promise.all(Array.from({ length: availableParallelism() }, tidyQueue));
