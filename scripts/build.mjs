// Builds dist/, doing only what is out of date. Arguments name the engines to build; the default is all.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { announce, installPackages, root, runPackage } from './commands.mjs';
import { buildWithCmake, emscriptenEnvironment } from './toolchain.mjs';

const ENGINES = ['lazuli', 'lazuli-relaxed', 'lazuli-threads', 'lazuli-threads-relaxed'];
const SHRINKERS = ['shrink', 'function-order'].map((name) => `scripts/${name}.mjs`);

function lastChange(path) {
  if (!existsSync(join(root, path))) return 0;
  const stats = statSync(join(root, path));
  const inside = stats.isDirectory() ? readdirSync(join(root, path)) : [];
  return Math.max(stats.mtimeMs, ...inside.map((name) => lastChange(join(path, name))));
}

const isStale = (output, inputs) => inputs.some((input) => lastChange(input) > lastChange(output));

installPackages();

announce('Building the engine (the first time takes several minutes)');
const engines = process.argv.length > 2 ? process.argv.slice(2) : ENGINES;
const env = emscriptenEnvironment();
buildWithCmake('build/wasm', env, { launcher: ['emcmake'], targets: engines });

if (isStale('dist/index.js', ['js', 'tsconfig.json'])) {
  announce('Compiling TypeScript');
  // So that a module whose source is gone does not end up in the package.
  const old = existsSync(join(root, 'dist')) ? readdirSync(join(root, 'dist')) : [];
  for (const name of old.filter((entry) => entry !== 'wasm'))
    rmSync(join(root, 'dist', name), { recursive: true });
  runPackage('tsc', []);
}

// Only now, since it needs what `installPackages` installs.
const { shrinkEngine } = await import('./shrink.mjs');
for (const engine of engines) {
  const inputs = [`build/wasm/${engine}.wasm`, ...SHRINKERS];
  if (isStale(`dist/wasm/${engine}.wasm`, inputs)) await shrinkEngine(engine, env);
}

if (
  engines === ENGINES &&
  isStale('dist/browser/lazuli.js', ['dist/index.js', 'dist/wasm', 'webpack.config.js'])
) {
  announce('Bundling for browsers');
  runPackage('webpack', []);
}
