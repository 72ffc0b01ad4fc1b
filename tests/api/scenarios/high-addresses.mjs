// Works on tensors that lie above the 2 GiB address, where a signed pointer is negative.
import { arange, full, scope, stats, tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { MIB, report } from '../support/report.mjs';
import { workloadDigests } from '../support/workloads.mjs';

await startEngine();
// A run that is in progress keeps its buffers where they are, and its pages untouched.
const controller = new AbortController();
const ballast = full([1050 * MIB], 1, { dtype: 'u16' })
  .exp()
  .cast('u16');
const holding = ballast
  .materializeAsync({ signal: controller.signal })
  .catch((error) => error.code);

const count = 8 * MIB;
const x = arange(count, { dtype: 'i32' }).materialize();
const copy = tensor(x.data());
const findings = {
  liveBytes: stats().liveBytes,
  last: copy.get(-1),
  total: scope(() => Number(copy.add(x).mul(3).sum().item())),
  digests: workloadDigests(),
};
controller.abort();
report({ ...findings, count, ballast: await holding });
