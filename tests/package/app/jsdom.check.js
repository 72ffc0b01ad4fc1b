/** @jest-environment jsdom */
import { arange } from 'lazuli';
import { computeOnThreads } from './on-threads.js';

test('it computes, and gives way to the event loop', async () => {
  const outcome = await computeOnThreads();
  document.body.append((await arange(5).sum().materializeAsync()).item());
  process.stdout.write(JSON.stringify({ ...outcome, shown: document.body.textContent }));
}, 120_000);
