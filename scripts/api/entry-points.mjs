import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { root } from '../commands.mjs';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** What users import, and the path of its declarations. */
export const ENTRY_POINTS = Object.entries(manifest.exports)
  .filter(([, target]) => target.types)
  .map(([path, { types }]) => ({
    name: posix.join(manifest.name, path),
    types: join(root, types),
  }));

export const COMPILER_OPTIONS = {
  module: 'nodenext',
  lib: ['es2023', 'esnext.disposable', 'dom'],
  types: [],
  strict: true,
  skipLibCheck: true,
};
