// What the tests on the two software adapters share.
import { outputOf } from '../package/programs.mjs';

export const MILLISECONDS = 1_200_000;

/** Runs every check on one Vulkan driver, with a loader that the machine itself may lack. */
export function runInNode(manifest, loaderFolder) {
  const env = { ...process.env, VK_ICD_FILENAMES: manifest, LD_LIBRARY_PATH: loaderFolder };
  return JSON.parse(
    outputOf(process.execPath, ['tests/gpu/run.mjs'], { env, timeout: MILLISECONDS }),
  );
}

export const allPassedOn = (adapter, names) => ({
  adapter: expect.stringMatching(adapter),
  refusesByDefault: true,
  outcomes: Object.fromEntries(names.map((name) => [name, 'passed'])),
});
