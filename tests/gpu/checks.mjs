// Every GPU check, by name, for Node and for browsers.
import * as arithmeticChecks from './arithmetic-checks.mjs';
import { conformance } from './conformance-checks.mjs';
import * as driverChecks from './driver-checks.mjs';
import { gradients } from './gradient-checks.mjs';
import * as keepingChecks from './keeping-checks.mjs';
import * as kernelChecks from './kernel-checks.mjs';
import * as limitChecks from './limit-checks.mjs';
import { longSums, secondOpinions, tinyProducts } from './range-checks.mjs';
import * as statisticsChecks from './statistics-checks.mjs';
import * as stepChecks from './step-checks.mjs';
import * as wideChecks from './wide-checks.mjs';

// Those that replace the device come last, since each new one compiles its shaders again.
const { deviceErrors, lostDevice, learning, ...sameDevice } = driverChecks;
const { roughDevice, ...arithmetic } = arithmeticChecks;
const { spilling, lostData, ...keeping } = keepingChecks;
export const checks = {
  conformance,
  ...kernelChecks,
  ...stepChecks,
  ...arithmetic,
  ...wideChecks,
  tinyProducts,
  gradients,
  ...statisticsChecks,
  ...keeping,
  ...sameDevice,
  roughDevice,
  longSums,
  secondOpinions,
  learning,
  ...limitChecks,
  spilling,
  lostData,
  deviceErrors,
  lostDevice,
};

/** Returns each check's outcome: 'passed', or what went wrong. `lib` also has `nn`. */
export async function runChecks(lib, gpu, cases, chosen) {
  const outcomes = {};
  for (const [name, check] of chosen) {
    const began = performance.now();
    outcomes[name] = await check(lib, gpu, cases).then(
      () => 'passed',
      (error) => error.message,
    );
    console.error(`${name}: ${outcomes[name]}, in ${Math.round(performance.now() - began)} ms`);
  }
  return outcomes;
}
