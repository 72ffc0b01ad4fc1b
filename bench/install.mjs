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

export function installPeersIfMissing() {
  const pinned = Object.entries(readManifest('.').dependencies);
  if (pinned.every(([name, version]) => libraryVersion({ package: name }) === version)) return;
  console.error('Installing the libraries to compare with');
  execSync('npm ci --ignore-scripts --no-audit --no-fund', {
    cwd: new URL('.', import.meta.url),
    stdio: 'inherit',
  });
}
