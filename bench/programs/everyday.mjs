// More programs in the manner of npbench.mjs. everyday.py has the same for NumPy.
import { eye, iterate, materialize, stack, tensor, zeros } from '../../dist/index.js';
import { random } from './inputs.mjs';

export function lorenzStep(s) {
  const dt = 0.001;
  const slope = (at) => {
    const [x, y, z] = [at.slice(0), at.slice(1), at.slice(2)];
    return stack([y.sub(x).mul(10), x.mul(z.neg().add(28)).sub(y), x.mul(y).sub(z.mul(8 / 3))]);
  };
  const k1 = slope(s);
  const k2 = slope(s.add(k1.mul(dt / 2)));
  const k3 = slope(s.add(k2.mul(dt / 2)));
  const k4 = slope(s.add(k3.mul(dt)));
  return s.add(
    k1
      .add(k2.mul(2))
      .add(k3.mul(2))
      .add(k4)
      .mul(dt / 6),
  );
}

export const everyday = {
  lorenz() {
    return () => {
      let s = tensor([1, 1, 1]);
      for (let step = 0; step < 3000; step++) s = lorenzStep(s).materialize();
      return [s];
    };
  },

  fill_rows() {
    const row = random([100], 1);
    return () => {
      let table = zeros([9000, 100]);
      for (let i = 0; i < 9000; i++) table = table.withSlice([i], row.mul(i)).materialize();
      return [table];
    };
  },

  lu() {
    const n = 300;
    const start = random([n, n], 1).add(eye(n).mul(n)).materialize();
    return () => {
      let a = start;
      for (let k = 0; k < n - 1; k++) {
        const rest = [k + 1, n];
        const factors = a.slice(rest, k).div(a.slice(k, k));
        const trailing = a.slice(rest, rest).sub(factors.unsqueeze(1).mul(a.slice(k, rest)));
        a = a.withSlice([rest, k], factors).withSlice([rest, rest], trailing).materialize();
      }
      return [a];
    };
  },

  gram_schmidt() {
    const n = 300;
    const vectors = random([n, 500], 1);
    return () => {
      let basis = zeros([n, 500]);
      for (let k = 0; k < n; k++) {
        const [known, vector] = [basis.slice([0, k]), vectors.slice(k)];
        const rest = vector.sub(known.matmul(vector).matmul(known));
        basis = basis.withSlice([k], rest.div(rest.matmul(rest).sqrt())).materialize();
      }
      return [basis];
    };
  },

  conjugate_gradient() {
    const n = 20_000;
    const b = random([n], 1);
    const apply = (v) =>
      v
        .mul(2.01)
        .sub(v.slice('1:').pad([0, 1]))
        .sub(v.slice(':-1').pad([1, 0]));
    return () => {
      let [x, r, p, norm] = [zeros([n]), b, b, b.matmul(b)];
      for (let step = 0; step < 200; step++) {
        const applied = apply(p);
        const alpha = norm.div(p.matmul(applied));
        r = r.sub(applied.mul(alpha));
        const next = r.matmul(r);
        [x, r, p, norm] = materialize([x.add(p.mul(alpha)), r, r.add(p.mul(next.div(norm))), next]);
      }
      return [x];
    };
  },

  knapsack() {
    const [weights, values] = [1, 2].map((seed) =>
      random([1000], seed).mul(200).floor().add(1).toArray(),
    );
    return () => {
      let best = zeros([20_001]);
      for (const [item, weight] of weights.entries()) {
        const taken = best.slice([0, -weight]).add(values[item]);
        const rest = [weight, null];
        best = best.withSlice([rest], best.slice(rest).maximum(taken)).materialize();
      }
      return [best];
    };
  },

  kmeans() {
    const [points, k] = [random([20_000, 8], 1), 16];
    return () => {
      let centres = points.slice([0, k]);
      for (let step = 0; step < 5; step++) {
        const labels = points.unsqueeze(1).sub(centres).pow(2).sum(2).argmin(1).materialize();
        const means = Array.from({ length: k }, (_, j) => points.at(labels.equal(j)).mean(0));
        centres = stack(means).materialize();
      }
      return [centres];
    };
  },

  life() {
    const start = random([400, 400], 1).less(0.3).cast('u8').materialize();
    const shifts = [[0, -2], [1, -1], [2, null]]; // prettier-ignore
    return () => {
      let cells = start;
      for (let step = 0; step < 200; step++) {
        const parts = shifts.flatMap((down) => shifts.map((across) => cells.slice(down, across)));
        const count = parts.reduce((sum, part) => sum.add(part));
        const lives = count.equal(3).or(count.equal(4).and(parts[4].equal(1)));
        cells = cells.withSlice([shifts[1], shifts[1]], lives).materialize();
      }
      return [cells];
    };
  },
};

/** These use `iterate` where NumPy has its plain loop, and so do not count towards the means. */
export const iterated = {
  lorenz_iterate: () => () => [
    iterate(lorenzStep, tensor([1, 1, 1]), { count: 100_000 }).state.materialize(),
  ],
};
