// Runs the GPU checks in Node, on the adapter that Dawn finds, and prints their outcomes as JSON.
// Usage: node tests/gpu/run.mjs [check...] [--every N] [--from K]
// The options choose among the conformance cases. The default is all.
import { parseArgs } from 'node:util';
import * as lib from 'lazuli';
import * as nn from 'lazuli/nn';
import { create } from 'webgpu';
import { readCases } from '../conformance/read-cases.mjs';
import { checks, runChecks } from './checks.mjs';
import { QUICK_COMPILING } from './compare.mjs';
import { programChecks } from './program-checks.mjs';

const { values, positionals } = parseArgs({
  options: { every: { type: 'string', default: '1' }, from: { type: 'string', default: '0' } },
  allowPositionals: true,
});
const cases = readCases().filter((_, at) => at % Number(values.every) === Number(values.from));
const chosen = Object.entries({ ...checks, ...programChecks }).filter(
  ([name]) => positionals.length === 0 || positionals.includes(name),
);

const gpu = create([QUICK_COMPILING]);

await lib.init();
const refusesByDefault = !(await lib.initGpu());
await lib.initGpu({ gpu, allowSoftware: true });
const adapter = lib.info().gpu;
const outcomes = await runChecks({ ...lib, nn }, gpu, cases, chosen);
console.log(JSON.stringify({ adapter, refusesByDefault, outcomes }, null, 2));
