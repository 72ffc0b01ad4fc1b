// Keeps data in every kind of holder while garbage churns through a 64 MiB heap.
import { arange, compile, dim, full, ones, scope, slot, stats } from 'lazuli';
import { startEngine } from '../support/engine.mjs';
import { MIB, report } from '../support/report.mjs';

await startEngine({ maxMemory: 64 * MIB });
const SIDE = 512;
const filled = (value) => full([SIDE, SIDE], value, { dtype: 'f32' }).materialize();
const rows = () => ones([8, SIDE], { dtype: 'f32' }).materialize();
const churn = () => {
  for (let i = 0; i < 80; i++) filled(-1);
};

// Each holder comes out of a scope, so that it alone keeps its data. Each reads as its number.
const holders = {
  tensor: [() => filled(1), (x) => x],
  view: [() => filled(2).transpose().slice('1:').materialize(), (x) => x],
  promise: [() => filled(1).add(filled(2)), (x) => x],
  filledCache: [
    () => {
      const cached = filled(2).mul(2).cache();
      cached.sum().item();
      return cached;
    },
    (x) => x.getCache(),
  ],
  pendingCache: [() => filled(4).add(1).cache().mul(1), (x) => x],
  packed: [() => filled(6).packed(), (w) => rows().matmul(w).div(SIDE)],
  skeleton: [
    () => {
      const input = slot([dim('n'), SIDE], 'f32');
      return input.matmul(filled(6).add(1)).div(SIDE).intoSkeleton([input]);
    },
    (skeleton) => skeleton.run([rows()]),
  ],
  composed: [
    () => {
      const input = slot([SIDE, SIDE], 'f32');
      return input
        .add(filled(1).add(1).cache())
        .intoSkeleton([input])
        .compose([filled(6)]);
    },
    (x) => x,
  ],
  compiled: [
    () => {
      const captured = filled(8);
      const add = compile((x) => x.add(captured));
      add(filled(0));
      return add;
    },
    (add) => add(filled(1)),
  ],
  bitcast: [() => filled(10).bitcast('u8').materialize(), (x) => x.bitcast('f32')],
  identity: [
    () => {
      const input = slot([SIDE, SIDE], 'f32');
      return input
        .flip(0)
        .intoSkeleton([input])
        .run([filled(11)]);
    },
    (x) => x,
  ],
  indices: [() => arange(20).take([12, 12]), (x) => x],
};
const held = Object.entries(holders).map(([name, [make, read]]) => [name, scope(make), read]);
const many = Array.from({ length: 150 }, (_, i) => filled(i));

const readings = {};
for (let round = 0; round < 2; round++) {
  for (const [name, holder, read] of held) {
    churn();
    const value = read(holder);
    (readings[name] ??= []).push(value.min().item(), value.max().item());
  }
}

const running = filled(1)
  .broadcast([64, SIDE, SIDE])
  .sin()
  .asin()
  .mean()
  .materializeAsync({ onProgress: churn });
report({
  readings,
  many: many.map((x) => x.mean().item()),
  duringRun: (await running).item(),
  peakBytes: stats().peakBytes,
});
