// Preloaded by `run.sh --script`: a package that a script cannot find is looked for in the pack.

import { registerHooks } from 'node:module';

// Only a file that belongs to Lazuli's own manifest can import it by name.
const LAZULI_MANIFEST = new URL('../../../package.json', import.meta.url).href;

registerHooks({
  resolve(specifier, context, nextResolve) {
    try {
      return nextResolve(specifier, context);
    } catch (error) {
      if (error.code !== 'ERR_MODULE_NOT_FOUND' || !/^[@\w]/.test(specifier)) throw error;
      const parentURL = /^lazuli($|\/)/.test(specifier) ? LAZULI_MANIFEST : import.meta.url;
      return nextResolve(specifier, { ...context, parentURL });
    }
  },
});
