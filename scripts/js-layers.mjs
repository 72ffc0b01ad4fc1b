// The layers of js/, and the search for imports that break them or go round in a circle.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { root, sourceFiles } from './commands.mjs';

// Each may use itself and those before it.
const LAYERS = [
  'js/base/',
  'js/engine/',
  'js/values/',
  'js/ops/',
  'js/display/',
  'js/methods.ts',
  'js/gpu/',
  'js/init.ts',
  'js/index.ts',
  'js/io/',
  'js/nn/',
  'js/onnx/',
  'js/secure/language/',
  'js/secure/transport/',
  'js/secure/session/',
  'js/secure/index.ts',
];
// Each is a download of its own, and only the folders listed with it may use it.
const LOADED_SEPARATELY = {
  'js/gpu/': [],
  'js/io/': ['js/onnx/'],
  'js/nn/': ['js/onnx/'],
  'js/onnx/': [],
  'js/secure/': [],
};

const layerOf = (path) => LAYERS.findIndex((layer) => path.startsWith(layer));

const IMPORT = /^(?:import|export) (type )?(?:[^;']+ from )?'(\.[^']*)';|\bimport\('(\.[^']*)'\)/gm;

/** A file's relative imports, each of them 'static', 'dynamic' or of a 'type' alone. */
const importsOf = (file) =>
  Array.from(readFileSync(posix.join(root, file), 'utf8').matchAll(IMPORT), (match) => {
    const [, isType, named, loaded] = match;
    return {
      target: posix.join(posix.dirname(file), named ?? loaded).replace(/\.js$/, '.ts'),
      kind: loaded ? 'dynamic' : isType ? 'type' : 'static',
    };
  }).filter(({ target }) => !target.startsWith('js/wasm/'));

function checkImport(file, { target, kind }) {
  if (!file.startsWith('js/'))
    return /^(js|dist)\//.test(target) ? 'programs use the public entry points' : undefined;
  // The classes declare the methods that are put on them later.
  const hasClasses = ['js/values/classes.ts', 'js/values/skeleton.ts'].includes(file);
  if (kind === 'type' && hasClasses && target === 'js/methods.ts') return;
  if (layerOf(target) > layerOf(file)) return 'that is a later layer';
  const separate = Object.keys(LOADED_SEPARATELY).find((folder) => target.startsWith(folder));
  if (!separate || kind === 'dynamic') return;
  if (![separate, ...LOADED_SEPARATELY[separate]].some((folder) => file.startsWith(folder)))
    return `${separate} is a download of its own`;
}

/** Types may refer to each other, since they are gone when the modules load. */
function findCircles(imports) {
  const circles = [];
  const done = new Set();
  function visit(file, path) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file]);
    if (path.includes(file) || done.has(file)) return;
    for (const { target, kind } of imports.get(file) ?? [])
      if (kind !== 'type') visit(target, [...path, file]);
    done.add(file);
  }
  for (const file of imports.keys()) visit(file, []);
  return circles;
}

export function importProblems() {
  const files = sourceFiles(['js', 'demo', 'examples'], /\.(ts|mjs)$/);
  const imports = new Map(files.map((file) => [file, importsOf(file)]));
  const problems = findCircles(imports).map((circle) => `an import circle: ${circle.join(' -> ')}`);
  for (const [file, used] of imports) {
    if (file.startsWith('js/') && layerOf(file) < 0) problems.push(`${file} is in no layer`);
    for (const each of used) {
      const problem = checkImport(file, each);
      if (problem) problems.push(`${file} may not use ${each.target}: ${problem}`);
    }
  }
  return problems;
}
