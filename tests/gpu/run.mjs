// Runs the GPU checks in Node, on the adapter that Dawn finds, and prints their outcomes as JSON.
// Usage: node tests/gpu/run.mjs [check...]
import * as lib from 'lazuli';
import { create } from 'webgpu';
import { readCases } from '../conformance/read-cases.mjs';
import { runChecks } from './checks.mjs';

await lib.init();
const refusesByDefault = !(await lib.initGpu());
await lib.initGpu({ allowSoftware: true });
const adapter = lib.info().gpu;
const names = process.argv.length > 2 ? process.argv.slice(2) : undefined;
const outcomes = await runChecks(lib, create([]), readCases(), names);
console.log(JSON.stringify({ adapter, refusesByDefault, outcomes }, null, 2));
