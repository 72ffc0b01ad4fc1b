// Finds or installs Emscripten, and drives CMake.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, devNull } from 'node:os';
import { join } from 'node:path';
import { capture, findOnPath, root, run, stop } from './commands.mjs';
import { condaEnvironment, withPrograms } from './conda.mjs';

const EMSCRIPTEN = '4.0.9';

function hasSuitableEmscripten() {
  const version = findOnPath('cmake') && capture('emcc', ['-dumpversion']);
  if (!version || version.localeCompare(EMSCRIPTEN, 'en', { numeric: true }) < 0) return false;
  // An Emscripten paired with too old a Binaryen fails only when it optimises.
  mkdirSync(join(root, 'build'), { recursive: true });
  return capture('emcc', ['-O3', '-x', 'c', devNull, '-o', 'build/probe.js']) !== undefined;
}

/** The environment variables under which `emcmake` and `cmake` work. */
export function emscriptenEnvironment() {
  if (hasSuitableEmscripten()) return process.env;
  const emscripten =
    condaEnvironment(`emscripten=${EMSCRIPTEN}`, 'cmake', 'ninja') ??
    stop(
      `To build Lazuli, install micromamba (or mamba or conda), or Emscripten ${EMSCRIPTEN}+ and CMake.`,
    );
  // That package brings Binaryen 117, which lacks options that it passes at -O3.
  return withPrograms(emscripten, { EM_BINARYEN_ROOT: condaEnvironment('binaryen=121') });
}

/** Configures `folder` if it is new or its compiler has changed, then builds what is out of date. */
export function buildWithCmake(folder, env, { launcher = [], options = [], targets = [] } = {}) {
  const stamp = join(root, folder, 'toolchain.txt');
  const toolchain = JSON.stringify([root, findOnPath(launcher[0] ?? 'cmake', env), options]);
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== toolchain) {
    rmSync(join(root, folder), { recursive: true, force: true });
    const generator = findOnPath('ninja', env) ? ['-G', 'Ninja'] : [];
    const [program, ...args] = [...launcher, 'cmake', '-B', folder, ...generator, ...options];
    run(program, args, { env });
    writeFileSync(stamp, toolchain);
  }
  const chosen = targets.flatMap((target) => ['--target', target]);
  run('cmake', ['--build', folder, '--parallel', String(availableParallelism()), ...chosen], {
    env,
  });
}
