// Asks in several ways for more than a 64 MiB heap holds.
import { full, ones, scope, stats, tensor } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { errorOf } from '../support/errors.mjs';
import { MIB, report } from '../support/report.mjs';

await startEngine({ maxMemory: 64 * MIB });
const kept = tensor([1, 2, 3]);
const attempts = {
  result: () => ones([10 * MIB]).materialize(),
  upload: () => tensor(new Uint8Array(80 * MIB)),
  intermediate: () =>
    ones([5 * MIB])
      .cumsum()
      .flip(0)
      .add(1)
      .sort()
      .materialize(),
  read: () => kept.broadcast([4 * MIB, 3]).data(),
  graph: () => {
    for (let x = kept; ;) x = x.add(1);
  },
};
const outcomes = {};
for (const [name, attempt] of Object.entries(attempts)) {
  const { code, message } = errorOf(() => scope(attempt));
  const next = scope(() => kept.mul(2).sum().item());
  outcomes[name] = { code, message, next, liveBytes: stats().liveBytes };
}
// The graph fits only if the idle data moves out of its way.
const afterLargeGraph = scope(() => {
  const idle = [1, 2, 3, 4].map((value) => full([8 * MIB], value, { dtype: 'u8' }).materialize());
  scope(() => {
    for (let i = 0, x = kept; i < 250_000; i++) x = x.neg();
  });
  return idle.map((data) => data.max().item());
});
report({ outcomes, afterLargeGraph });
