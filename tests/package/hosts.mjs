// The frameworks and runtimes of hosts/package.json. They take half a gigabyte, so they are installed
// on first use, into the user's cache, where every checkout shares them.
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { cache } from '../../scripts/conda.mjs';
import { outputOf, ROOT, run } from './programs.mjs';

const MANIFESTS = join(ROOT, 'tests/package/hosts');

function install() {
  const lock = readFileSync(join(MANIFESTS, 'package-lock.json'));
  const folder = join(
    cache,
    `hosts-${createHash('sha256').update(lock).digest('hex').slice(0, 12)}`,
  );
  if (existsSync(folder)) return folder;
  mkdirSync(cache, { recursive: true });
  // Another of Jest's workers may be doing the same.
  const draft = mkdtempSync(`${folder}-`);
  try {
    cpSync(MANIFESTS, draft, { recursive: true });
    outputOf('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit'], { cwd: draft });
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

/** A project inside this folder can import them. */
export const HOSTS = install();

export const hostProgram = (name) => join(HOSTS, 'node_modules/.bin', name);

/** Bundles a program of `project`, which must raise no warning. */
export function esbuild(project, entry, outfile, flags) {
  const parameters = [entry, '--bundle', `--outfile=${outfile}`, '--log-level=warning', ...flags];
  const { status, stderr } = run(hostProgram('esbuild'), parameters, { cwd: project });
  expect([status, stderr]).toEqual([0, '']);
}
