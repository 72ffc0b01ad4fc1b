// Installs the npm packages, and compiles js/ into dist/ if that is out of date.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { join } from 'node:path';
import { announce, installPackages, isStale, root, runPackage } from './commands.mjs';

installPackages();

if (isStale('dist/index.js', ['js', 'tsconfig.json'])) {
  announce('Compiling TypeScript');
  // So that a module whose source is gone does not end up in the package.
  const old = existsSync(join(root, 'dist')) ? readdirSync(join(root, 'dist')) : [];
  for (const name of old.filter((entry) => entry !== 'wasm'))
    rmSync(join(root, 'dist', name), { recursive: true });
  // It then takes the core that linking leaves idle. Types are checked by `npm run lint`.
  setPriority(constants.priority.PRIORITY_LOW);
  runPackage('tsc', ['--noCheck']);
}
