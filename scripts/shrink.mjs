// Copies an engine from build/wasm into dist/wasm, as a smaller download, with what only a GPU needs
// in a second file. The original keeps its functions' names, for profilers.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { minify } from 'terser';
import { capture, root, run } from './commands.mjs';
import { namedInOrder } from './function-order.mjs';
import { gpuFunctions } from './gpu-part.mjs';

const FEATURES = ['bulk-memory', 'exception-handling', 'nontrapping-float-to-int', 'multivalue', 'reference-types', 'relaxed-simd', 'simd', 'threads']; // prettier-ignore

export async function shrinkEngine(engine, env) {
  const [from, to] = ['build', 'dist'].map((folder) => join(root, folder, 'wasm', engine));
  mkdirSync(join(root, 'dist/wasm'), { recursive: true });

  // Emscripten shortens no names.
  const { code } = await minify(readFileSync(`${from}.js`, 'utf8'), { module: true, ecma: 2022 });
  writeFileSync(`${to}.js`, code);

  const binaryen = join(capture('em-config', ['BINARYEN_ROOT'], { env }).trim(), 'bin');
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  const printing = [...features, '--print-call-graph', `${from}.wasm`];
  const callGraph = capture(join(binaryen, 'wasm-opt'), printing, { maxBuffer: 2 ** 28 });
  writeFileSync(`${from}.gpu.txt`, gpuFunctions(callGraph).join('\n'));
  run(join(binaryen, 'wasm-split'), [
    ...[...features, '--no-placeholders', '--split-funcs', `@${from}.gpu.txt`, `${from}.wasm`],
    ...['-o1', `${from}.part.wasm`, '-o2', `${from}-gpu.part.wasm`],
  ]);

  for (const part of ['-gpu', '']) {
    const path = `${from}${part}.part.wasm`;
    writeFileSync(path, namedInOrder(readFileSync(path)));
    run(join(binaryen, 'wasm-opt'), [
      ...[...features, '--reorder-functions-by-name', '--optimize-stack-ir', '--optimize-level=3'],
      ...[path, '-o', `${to}${part}.wasm`],
    ]);
  }
}
