// Builds dist/, doing only what is out of date. Arguments name the engines to build, and
// --for-this-node stands for the one that `init` would load here. The default is all.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { announce, isStale, root, runPackage, stop } from './commands.mjs';
import { OLDEST_NODE } from './runtimes.mjs';
import { buildWithCmake, emscriptenEnvironment } from './toolchain.mjs';

const ENGINES = ['lazuli', 'lazuli-relaxed', 'lazuli-threads', 'lazuli-threads-relaxed'];
const SHRINKERS = ['shrink', 'function-order'].map((name) => `scripts/${name}.mjs`);

function engineForThisNode() {
  const threads = availableParallelism() > 1 ? '-threads' : '';
  const relaxed = Number.parseInt(process.versions.node) > OLDEST_NODE ? '-relaxed' : '';
  return `lazuli${threads}${relaxed}`;
}

const named = process.argv
  .slice(2)
  .map((name) => (name === '--for-this-node' ? engineForThisNode() : name));
const engines = named.length > 0 ? named : ENGINES;

// Meanwhile, since installing the toolchain and linking both leave cores idle.
const typescript = spawn(process.execPath, ['scripts/compile-typescript.mjs'], {
  cwd: root,
  stdio: ['ignore', 2, 2],
});

announce('Building the engine (the first time takes several minutes)');
const env = emscriptenEnvironment();
buildWithCmake('build/wasm', env, { launcher: ['emcmake'], targets: engines });

const [status] = await once(typescript, 'exit');
if (status !== 0) stop('Installing the npm packages or compiling TypeScript failed; see above');

// Only now, since it needs the npm packages.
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
