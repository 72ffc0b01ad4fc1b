// Copies an engine from build/wasm into dist/wasm, as a smaller download. The original keeps its
// functions' names, for profilers.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { minify } from 'terser';
import { capture, root, run } from './commands.mjs';
import { namedInOrder } from './function-order.mjs';

const FEATURES = ['bulk-memory', 'exception-handling', 'nontrapping-float-to-int', 'multivalue', 'reference-types', 'relaxed-simd', 'simd', 'threads']; // prettier-ignore

/** An empty custom section, by which `init` knows which build a compiled module is. */
const sectionNamed = (name) => Uint8Array.of(0, name.length + 1, name.length, ...Buffer.from(name));

export async function shrinkEngine(engine, env) {
  const [from, to] = ['build', 'dist'].map((folder) => join(root, folder, 'wasm', engine));
  mkdirSync(join(root, 'dist/wasm'), { recursive: true });

  // Emscripten shortens no names.
  const { code } = await minify(readFileSync(`${from}.js`, 'utf8'), { module: true, ecma: 2022 });
  writeFileSync(`${to}.js`, code);

  const binaryen = join(capture('em-config', ['BINARYEN_ROOT'], { env }).trim(), 'bin');
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  const ordered = `${from}.ordered.wasm`;
  writeFileSync(ordered, namedInOrder(readFileSync(`${from}.wasm`)));
  run(join(binaryen, 'wasm-opt'), [
    ...[...features, '--reorder-functions-by-name', '--optimize-stack-ir', '--optimize-level=3'],
    ...[ordered, '-o', `${to}.wasm`],
  ]);
  appendFileSync(`${to}.wasm`, sectionNamed(engine));
}
