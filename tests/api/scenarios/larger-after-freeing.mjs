// Makes and frees a tensor, then asks for a larger one. The two together would pass the limit.
import { full, zeros } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { MIB, report } from '../support/report.mjs';

const { limit, sizes } = JSON.parse(process.env.MEBIBYTES);
await startEngine({ maxMemory: limit && limit * MIB });
const made = [];
for (const size of sizes) {
  // A run that stops at its first pause has its result's room, and has touched little of it.
  const controller = new AbortController();
  const run = full([(size * MIB) / 8], 1)
    .add(zeros([]))
    .materializeAsync({ signal: controller.signal, onProgress: () => controller.abort() });
  made.push(await run.catch((error) => error.code));
}
report({ made });
