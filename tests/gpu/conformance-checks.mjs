// NumPy's answers, with `device: 'gpu'`. The cases take the modes in turn.
import { applies, check, MODES } from '../conformance/check.mjs';
import { assert, counting } from './compare.mjs';

export async function conformance(lib, _gpu, cases) {
  const failures = [];
  let onGpu = 0;
  for (const [at, test] of cases.entries()) {
    const mode = [MODES[at % MODES.length], 'plain'].find((each) => applies(test, each));
    const [fault, { gpuDispatches }] = await counting(lib, () => check(lib, test, mode, 'gpu'));
    if (fault) failures.push(`${test.id} (${mode}) ${test.code}: ${fault}`);
    if (gpuDispatches > 0) onGpu++;
  }
  assert(failures.length === 0, failures.join('\n'));
  // The rest are views, errors, empty, or wholly linear algebra or transforms.
  assert(onGpu > cases.length / 2, `only ${onGpu} of ${cases.length} cases used the GPU`);
}
