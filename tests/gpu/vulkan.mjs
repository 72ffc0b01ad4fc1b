// What the tests on the two software adapters share.
import { outputOf } from '../package/programs.mjs';
import { checks } from './checks.mjs';
import { programChecks } from './program-checks.mjs';

export const MILLISECONDS = 1_200_000;

// Nearly all of a case's time goes on compiling its shaders, so each adapter takes one in this many.
const SHARE = 17;

/**
 * Runs every check on one Vulkan driver, with a loader that the machine itself may lack. `firstCase`
 * says which share of the conformance cases it takes.
 */
export function runInNode(manifest, loaderFolder, firstCase, variables = {}) {
  const env = {
    ...process.env,
    ...variables,
    VK_ICD_FILENAMES: manifest,
    LD_LIBRARY_PATH: loaderFolder,
  };
  const args = ['tests/gpu/run.mjs', '--every', `${SHARE}`, '--from', `${firstCase}`];
  return JSON.parse(outputOf(process.execPath, args, { env, timeout: MILLISECONDS }));
}

export const allPassedOn = (adapter, names = Object.keys({ ...checks, ...programChecks })) => ({
  adapter: expect.stringMatching(adapter),
  refusesByDefault: true,
  outcomes: Object.fromEntries(names.map((name) => [name, 'passed'])),
});
