// Runs conformance cases by hand.
// Usage: node tests/conformance/run.mjs [--cases FILE] [--groups a,b] [--modes a,b] [--device gpu] [--threads N]
import { parseArgs } from 'node:util';
import * as lib from 'lazuli';
import { MODES, groupOf, runCases } from './check.mjs';
import { readCases } from './read-cases.mjs';

const MAX_FAILURES_SHOWN = 40;

const options = Object.fromEntries(
  ['cases', 'groups', 'modes', 'device', 'threads'].map((name) => [name, { type: 'string' }]),
);
const { values } = parseArgs({ options });
const modes = values.modes?.split(',') ?? MODES;
const cases = readCases(values.cases).filter(
  (test) => values.groups?.split(',').includes(groupOf(test)) ?? true,
);

await lib.init(values.threads ? { threads: Number(values.threads) } : {});
if (values.device) await lib.initGpu({ allowSoftware: true });
const { passed, failures } = await runCases(lib, cases, modes, values.device);
for (const failure of failures.slice(0, MAX_FAILURES_SHOWN)) console.log(failure);
console.log(`${passed} passed, ${failures.length} failed`);
process.exitCode = failures.length > 0 || passed === 0 ? 1 : 0;
