// NumPy's answers, with `device: 'gpu'`.
import { applies, check } from '../conformance/check.mjs';
import { assert, counting } from './compare.mjs';

export async function conformance(lib, _gpu, cases) {
  let [tried, wholly] = [0, 0];
  for (const test of cases.filter((each) => applies(each, 'gpu'))) {
    const [fault, { cpuSteps, gpuDispatches }] = await counting(lib, () => check(lib, test, 'gpu'));
    assert(!fault, `${test.id} ${test.code}: ${fault}`);
    tried++;
    if (cpuSteps === 0 && gpuDispatches > 0) wholly++;
  }
  // The rest have errors, no elements, linear algebra or transforms, or run as they are built.
  assert(wholly > tried / 3, `only ${wholly} of ${tried} cases ran wholly on the GPU`);
}
