// Programs from conda-forge, installed into the user's cache so that every checkout shares them.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { announce, findOnPath, run } from './commands.mjs';

export const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'lazuli');

/** The folder of an environment with these packages, or undefined if nothing can install it. */
export function condaEnvironment(...packages) {
  const prefix = join(cache, packages[0].replace('=', '-'));
  const marker = join(prefix, '.installed');
  if (existsSync(marker)) return prefix;
  const installer = ['micromamba', 'mamba', 'conda'].find((name) => findOnPath(name));
  if (!installer) return undefined;
  announce(`Installing ${packages.join(' ')} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  run(installer, [
    'create',
    '-y',
    '-q',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    ...packages,
  ]);
  writeFileSync(marker, '');
  return prefix;
}

export const withPrograms = (prefix, variables = {}) => ({
  ...process.env,
  PATH: `${join(prefix, 'bin')}${delimiter}${process.env.PATH}`,
  ...variables,
});
