// Checks that each part of the project uses only the parts beneath it.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { root, sourceFiles, stop } from './commands.mjs';
import { importProblems } from './js-layers.mjs';

// Each may use itself and those before it.
const LAYERS = ['core/base', 'core/graph', 'core/ops', 'core/transforms', 'core/secure', 'core/plan', 'core/kernels', 'core/cpu', 'core/gpu', 'core/runtime', 'bindings']; // prettier-ignore
const layerOf = (path) => LAYERS.findIndex((layer) => path.startsWith(`${layer}/`));

function checkInclude(file, header) {
  if (file.startsWith('core/') && /^emscripten\/(bind|val|em_js|em_asm)/.test(header))
    return 'the core has no JavaScript';
  if (layerOf(header) > layerOf(file)) return 'that is a later layer';
  if (file.startsWith('core/kernels/') && /^core\/(?!base|kernels)/.test(header))
    return 'kernels use only core/base';
  if (/^core\/(plan|cpu|gpu)\//.test(file) && /^core\/(ops|transforms|secure)\//.test(header))
    return 'what runs a graph knows only its primitives';
  if (file.startsWith('core/gpu/') && /^core\/(kernels|cpu)\//.test(header))
    return 'the devices know nothing of each other';
}

const problems = [];
function scan(files, pattern, check) {
  for (const file of files) {
    for (const [, used] of readFileSync(posix.join(root, file), 'utf8').matchAll(pattern)) {
      const problem = check(file, used);
      if (problem) problems.push(`${file} may not use ${used}: ${problem}`);
    }
  }
}

scan(sourceFiles(['core', 'bindings'], /\.(cpp|h)$/), /^#include ["<](.+)[">]/gm, checkInclude);
problems.push(...importProblems());
if (problems.length > 0) stop(problems.join('\n'));
