import { info } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { report } from '../support/report.mjs';
import { workloadDigests } from '../support/workloads.mjs';

await startEngine();
report({ threads: info().threads, digests: workloadDigests() });
