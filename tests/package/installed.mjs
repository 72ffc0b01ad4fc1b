// A user's project: the packed tarball, with nothing beside it but its dependencies.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, ROOT, temporaryFolder } from './programs.mjs';

export const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

// A row is 0, 1, 2 and so on, and times itself is the sum of those squares.
const SIZE = 300;
const ELEMENT = ((SIZE - 1) * SIZE * (2 * SIZE - 1)) / 6;
/** What `compute` in app/compute.js gives on two threads. */
export const ON_TWO_THREADS = { distinct: [ELEMENT], shared: 11, threads: 2, threadsReason: null };
/** The same on one thread, for a reason that matches `why`. */
export const oneThread = (why) => ({
  ...ON_TWO_THREADS,
  threads: 1,
  threadsReason: expect.stringMatching(why),
});

/** Sets the project up before the calling file's tests, with the files of app/ in it. */
export function installedProject(parent) {
  const project = temporaryFolder(parent);
  const installed = join(project, 'node_modules', 'lazuli');
  const tarball = join(project, `lazuli-${manifest.version}.tgz`);

  beforeAll(() => {
    // From a copy without `prepare`, which npm before version 11 runs even when told not to.
    const copy = join(project, 'node_modules', '.copy');
    for (const name of [...manifest.files, 'LICENSE', 'README.md'])
      cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    const scripts = { ...manifest.scripts, prepare: undefined };
    writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts }));
    outputOf('npm', ['pack', '--ignore-scripts', '--pack-destination', project], { cwd: copy });
    mkdirSync(installed);
    outputOf('tar', ['-xzf', tarball, '-C', installed, '--strip-components=1']);
    for (const name of Object.keys(manifest.dependencies)) {
      const path = join('node_modules', name);
      cpSync(join(ROOT, path), join(project, path), { recursive: true });
    }
    cpSync(join(ROOT, 'tests/package/app'), project, { recursive: true });
    const own = { type: 'module', dependencies: { lazuli: manifest.version } };
    writeFileSync(join(project, 'package.json'), JSON.stringify(own));
  });
  return { project, installed, tarball };
}
