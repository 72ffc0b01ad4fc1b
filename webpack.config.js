// Bundles the compiled package for plain pages, which have no bundler to resolve its imports.
import { fileURLToPath } from 'node:url';

export default {
  mode: 'production',
  target: ['web', 'es2022'],
  entry: {
    lazuli: './dist/index.js',
    // The engine's state is in its modules, so there must be one copy of them.
    io: { import: './dist/io/index.js', dependOn: 'lazuli' },
    nn: { import: './dist/nn/index.js', dependOn: 'lazuli' },
    onnx: { import: './dist/onnx/index.js', dependOn: 'lazuli' },
    'service-worker': { import: './dist/engine/service-worker.js', dependOn: 'lazuli' },
    secure: { import: './dist/secure/index.js', dependOn: 'lazuli' },
  },
  experiments: { outputModule: true },
  output: {
    path: fileURLToPath(new URL('dist/browser', import.meta.url)),
    filename: '[name].js',
    library: { type: 'module' },
    clean: true,
  },
  // `../wasm/` is the same folder from dist/browser as from dist/engine, so imports and URLs that
  // lead there stay as they are written. No page imports `ws`.
  externals: [/^\.\.\/wasm\//, 'ws'],
  externalsType: 'module-import',
  module: { parser: { javascript: { url: false, importMeta: false } } },
  stats: 'errors-warnings',
};
