// One party of the classification, in a process of its own.
import { init } from 'lazuli';
import { playParty } from './processes.mjs';
import { classification, COUNT } from './program.mjs';

await init({ threads: 2 });
const program = classification(COUNT);

await playParty(async ({ as, own, transport }) => {
  const start = performance.now();
  const { digits } = await program.run({ as, inputs: own, transport });
  return { digits: digits?.cast('i32').toArray(), milliseconds: performance.now() - start };
});
