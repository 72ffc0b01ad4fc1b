import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

function readManifest(folder) {
  const file = new URL(`${folder}/package.json`, import.meta.url);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

/** The installed version of a peer, or Lazuli's own. */
export function libraryVersion(library) {
  return readManifest(library.package ? `node_modules/${library.package}` : '..')?.version;
}

export function checkLazuliIsBuilt(libraries) {
  const isBuilt = existsSync(new URL('../dist/index.js', import.meta.url));
  if (isBuilt || !libraries.some(({ isOurs }) => isOurs)) return;
  throw new Error('dist/index.js is missing: build Lazuli, or leave it out with --libraries');
}

const PINNED = readManifest('.').dependencies;

export function installPeersIfMissing(needed = Object.keys(PINNED)) {
  if (needed.every((name) => libraryVersion({ package: name }) === PINNED[name])) return;
  console.error('Installing the libraries to compare with');
  execSync('npm ci --ignore-scripts --no-audit --no-fund', {
    cwd: new URL('.', import.meta.url),
    stdio: 'inherit',
  });
}
