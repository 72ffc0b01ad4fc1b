// Sets up and runs every test. Arguments name the parts to run, such as `core`, `api` or `io`.
import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { announce, capture, root, run, stop } from './commands.mjs';
import { condaEnvironment, withPrograms } from './conda.mjs';
import { CURRENT_NODE, findNode, OLDEST_NODE } from './runtimes.mjs';
import { buildWithCmake } from './toolchain.mjs';

const SEVERAL_THREADS = 3;
const ON_EVERY_BUILD = ['api', 'conformance'];

const folders = readdirSync(join(root, 'tests'), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);
const parts = process.argv.length > 2 ? process.argv.slice(2) : folders;
const failed = [];
const skipped = [];

function attempt(name, command, args, env) {
  announce(`Testing ${name}`);
  if (spawnSync(command, args, { cwd: root, stdio: 'inherit', env }).status !== 0)
    failed.push(name);
}

/** The environment variables under which CMake finds a compiler and GoogleTest. */
function nativeEnvironment() {
  // Configuring the tests fails if either is missing.
  rmSync(join(root, 'build/native-probe'), { recursive: true, force: true });
  if (capture('cmake', ['-B', 'build/native-probe']) !== undefined) return process.env;
  const prefix = condaEnvironment('gtest', 'cxx-compiler', 'cmake', 'ninja');
  return (
    prefix && withPrograms(prefix, { CMAKE_PREFIX_PATH: prefix, CXX: join(prefix, 'bin/c++') })
  );
}

function testCore() {
  announce('Building the core natively, under sanitizers');
  const env = nativeEnvironment();
  if (!env) return void skipped.push('the core, which needs CMake, a C++ compiler and GoogleTest');
  buildWithCmake('build/native', env);
  attempt(
    'the core',
    'ctest',
    ['--test-dir', 'build/native/tests/core', '--output-on-failure'],
    env,
  );
}

function testWithJest(name, node, names, variables) {
  const jest = ['--experimental-vm-modules', '--no-warnings', 'node_modules/jest/bin/jest.js'];
  const roots = names.flatMap((folder) => ['--roots', join('tests', folder)]);
  // Two workers, since the engine has threads of its own and some tests need gigabytes.
  attempt(name, node, [...jest, '--maxWorkers=2', ...roots], { ...process.env, ...variables });
}

function testEveryBuild(names) {
  for (const version of [CURRENT_NODE, OLDEST_NODE]) {
    const node = findNode(version);
    if (!node) {
      skipped.push(`the two builds that Node ${version} loads`);
      continue;
    }
    for (const threads of [1, SEVERAL_THREADS]) {
      const build = `lazuli${threads > 1 ? '-threads' : ''}${version === CURRENT_NODE ? '-relaxed' : ''}`;
      testWithJest(`${names.join(', ')} on the build ${build}`, node, names, {
        LAZULI_THREADS: String(threads),
        LAZULI_BUILD: build,
      });
    }
  }
}

const hasJestTests = (folder) =>
  readdirSync(join(root, 'tests', folder), { recursive: true }).some((name) =>
    name.endsWith('.test.mjs'),
  );

const unknown = parts.find((part) => !folders.includes(part));
if (unknown) stop(`There is no tests/${unknown}. The parts are ${folders.join(', ')}.`);
const inJest = parts.filter(hasJestTests);
const perBuild = inJest.filter((part) => ON_EVERY_BUILD.includes(part));
const once = inJest.filter((part) => !ON_EVERY_BUILD.includes(part));

if (inJest.length > 0) run(process.execPath, ['scripts/build.mjs']);
if (parts.includes('core')) testCore();
if (perBuild.length > 0) testEveryBuild(perBuild);
if (once.length > 0)
  testWithJest(once.join(', '), findNode(CURRENT_NODE) ?? process.execPath, once);

for (const what of skipped)
  console.error(`\nNOT TESTED: ${what}. Install micromamba, and this script will set that up.`);
if (failed.length > 0) stop(`\nFAILED: ${failed.join('; ')}`);
if (skipped.length > 0 && process.env.CI) stop('\nCI must test everything.');
announce(skipped.length > 0 ? 'The tests that could run passed' : 'All tests passed');
