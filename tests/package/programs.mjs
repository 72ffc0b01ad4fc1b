// Runs programs as a user would, in processes of their own.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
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

/** Starts a server on loopback, and waits for it to print its port, which `pattern` captures. */
export async function startServer(command, parameters, options, pattern) {
  const server = spawn(command, parameters, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(server, 'exit');
  const errors = text(server.stderr);
  for await (const line of createInterface(server.stdout)) {
    const port = pattern.exec(line)?.[1];
    if (!port) continue;
    const stop = () => (server.kill('SIGKILL'), exited);
    return { origin: `http://127.0.0.1:${port}`, stop };
  }
  throw new Error(`${command} ended as it started:\n${await errors}`);
}

/** A folder that is removed after the calling file's tests. */
export function temporaryFolder(parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, 'lazuli-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}
