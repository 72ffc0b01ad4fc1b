import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default typescript.config(
  { ignores: ['build/', 'dist/', '**/node_modules/', 'bench/results/'] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ['tests/**'], languageOptions: { globals: globals.jest } },
  {
    files: ['js/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      // Public functions count their `arguments`, which a rest parameter would add to their types.
      'prefer-rest-params': 'off',
    },
  },
  {
    // Type tests are compiled and never run, so their statements are there only to be checked.
    files: ['tests/**/*.ts'],
    extends: [typescript.configs.recommended],
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
);
