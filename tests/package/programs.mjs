// Runs programs as a user would, in processes of their own.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));

// So that a process which never exits fails its test instead of hanging the suite.
const GIVE_UP_MILLISECONDS = 300_000;

export function run(command, parameters, options) {
  const settings = { cwd: ROOT, encoding: 'utf8', timeout: GIVE_UP_MILLISECONDS, ...options };
  const { status, stdout, stderr, error } = spawnSync(command, parameters, settings);
  if (error) throw error;
  return { status, stdout, stderr };
}

/** What a program that must succeed prints. */
export function outputOf(command, parameters, options) {
  const { status, stdout, stderr } = run(command, parameters, options);
  if (status !== 0) throw new Error(`${command} ended with status ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** A folder that is removed after the calling file's tests. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'lazuli-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}
