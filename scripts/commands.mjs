// Running other programs, for the build and test scripts. Only Node's own modules may be used here,
// since these scripts install everything else.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { delimiter, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Progress goes to stderr, since `npm pack --json` builds too, and owns stdout. */
export const announce = (step) => process.stderr.write(`\n> ${step}\n`);

export function stop(message) {
  console.error(message);
  process.exit(1);
}

/** Shows the command's output, and ends this script if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    ...options,
  });
  if (status !== 0) stop(`${command} failed${error ? `: ${error.message}` : ''}`);
}

/** The command's output, or undefined if it fails. */
export function capture(command, args, options = {}) {
  const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: 'utf8', ...options });
  return status === 0 ? stdout : undefined;
}

export const findOnPath = (program, env = process.env) =>
  env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

export const runPackage = (program, args) => run(join(root, 'node_modules/.bin', program), args);

export function installPackages() {
  const installed = join(root, 'node_modules/.package-lock.json');
  const lock = join(root, 'package-lock.json');
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(lock).mtimeMs - 1000) return;
  announce('Installing npm packages');
  // Without scripts, since this package's own `prepare` would start the build again.
  run('npm', ['ci', '--ignore-scripts', '--include=dev']);
}

/** The matching files beneath some folders, as paths from the root with forward slashes. */
export const sourceFiles = (folders, pattern) =>
  folders
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map(
        (name) => `${folder}/${name.replaceAll(sep, '/')}`,
      ),
    )
    .filter((path) => pattern.test(path));

function lastChange(path) {
  if (!existsSync(join(root, path))) return 0;
  const stats = statSync(join(root, path));
  const inside = stats.isDirectory() ? readdirSync(join(root, path)) : [];
  return Math.max(stats.mtimeMs, ...inside.map((name) => lastChange(join(path, name))));
}

export const isStale = (output, inputs) =>
  inputs.some((input) => lastChange(input) > lastChange(output));
