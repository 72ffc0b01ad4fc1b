// Nothing here is for Lazuli: webpack finds its wasm and its workers unaided.
import { fileURLToPath } from 'node:url';

export default {
  mode: 'production',
  context: fileURLToPath(new URL('.', import.meta.url)),
  entry: ['./page/index.html', './page/style.css', './page/manual.css', './page/main.mjs'],
  module: {
    rules: [
      {
        test: /\.(html|css)$/,
        type: 'asset/resource',
        generator: { filename: '[base]' },
        sideEffects: true,
      },
    ],
  },
  performance: false,
};
