// Runs a file of ../scenarios in a process of its own, which starts with a fresh heap.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** Generous, since it only stops a process that hangs. */
export const SCENARIO_TIMEOUT = 240_000;

/** Resolves to the JSON that the scenario printed, once it has exited without being told to. */
export async function runScenario(name, variables = {}) {
  const file = fileURLToPath(new URL(`../scenarios/${name}.mjs`, import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--expose-gc', file], {
    env: { ...process.env, ...variables },
    timeout: SCENARIO_TIMEOUT,
  });
  return JSON.parse(stdout);
}
