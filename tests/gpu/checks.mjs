// Every GPU check, by name, for Node and for browsers.
import { applies, check, groupOf } from '../conformance/check.mjs';
import * as arithmeticChecks from './arithmetic-checks.mjs';
import { assert } from './compare.mjs';
import * as driverChecks from './driver-checks.mjs';
import { gradients } from './gradient-checks.mjs';
import * as kernelChecks from './kernel-checks.mjs';
import { longSums, secondOpinions, tinyProducts } from './range-checks.mjs';
import * as statisticsChecks from './statistics-checks.mjs';

// An empty product or reduction has nothing to dispatch.
const hasWork = ({ inputs, outputs }) =>
  [...inputs, ...outputs].every(({ data }) => data.length > 0);

async function conformance(lib, _gpu, cases) {
  const chosen = cases.filter(
    (test) =>
      ['matmul', 'reduce'].includes(groupOf(test)) &&
      !test.error &&
      applies(test, 'gpu') &&
      test.inputs[0]?.dtype === 'f32' &&
      test.inputs.every(({ dtype }) => dtype === 'f32'),
  );
  assert(chosen.length > 30, `only ${chosen.length} cases were chosen`);
  for (const test of chosen) {
    const before = lib.stats().gpuDispatches;
    const fault = await check(lib, test, 'gpu');
    assert(!fault, `${test.id} ${test.code}: ${fault}`);
    assert(lib.stats().gpuDispatches > before || !hasWork(test), `${test.id} dispatched nothing`);
  }
}

// Those that replace the device come last, since each new one compiles its shaders again.
const { defaultLimits, deviceErrors, lostDevice, tinyLimits, ...sameDevice } = driverChecks;
const { roughDevice, ...arithmetic } = arithmeticChecks;
export const checks = {
  conformance,
  ...kernelChecks,
  ...arithmetic,
  tinyProducts,
  gradients,
  ...statisticsChecks,
  ...sameDevice,
  roughDevice,
  longSums,
  secondOpinions,
  defaultLimits,
  tinyLimits,
  deviceErrors,
  lostDevice,
};

/** Returns each check's outcome: 'passed', or what went wrong. */
export async function runChecks(lib, gpu, cases, names = Object.keys(checks)) {
  const outcomes = {};
  for (const name of names) {
    outcomes[name] = await checks[name](lib, gpu, cases).then(
      () => 'passed',
      (error) => error.message,
    );
  }
  return outcomes;
}
