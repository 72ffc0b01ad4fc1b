// Twelve scientific programs whose subjects follow NPBench, written as a NumPy user would write them:
// slices, assignments and plain loops, with no `compile`, `scope` or `dispose`. Each makes its inputs,
// and returns the function to time. npbench.py has the same for NumPy.
import { arange, concat, eye, linspace, materialize, tensor, zeros } from '../../dist/index.js';
import { noise, random } from './inputs.mjs';

const MID = '1:-1';
const NEXT = '2:';
const PREVIOUS = ':-2';

const square = (x) => x.pow(2);

export const npbench = {
  jacobi_2d() {
    const start = random([350, 350], 1);
    return () => {
      let a = start;
      for (let step = 0; step < 160; step++) {
        const sum = a
          .slice(MID, MID)
          .add(a.slice(MID, PREVIOUS))
          .add(a.slice(MID, NEXT))
          .add(a.slice(NEXT, MID))
          .add(a.slice(PREVIOUS, MID));
        a = a.withSlice([MID, MID], sum.mul(0.2)).materialize();
      }
      return [a];
    };
  },

  hdiff() {
    const field = random([132, 132, 160], 1);
    const coefficient = random([128, 128, 160], 2);
    return () => {
      const around = field
        .slice(NEXT, MID)
        .add(field.slice(PREVIOUS, MID))
        .add(field.slice(MID, NEXT))
        .add(field.slice(MID, PREVIOUS));
      const laplacian = field.slice(MID, MID).mul(4).sub(around);
      const limited = (flux, slope) => flux.mul(slope).greater(0).where(0, flux);
      const down = limited(
        laplacian.slice('1:', MID).sub(laplacian.slice(':-1', MID)),
        field.slice('2:-1', '2:-2').sub(field.slice('1:-2', '2:-2')),
      );
      const across = limited(
        laplacian.slice(MID, '1:').sub(laplacian.slice(MID, ':-1')),
        field.slice('2:-2', '2:-1').sub(field.slice('2:-2', '1:-2')),
      );
      const divergence = down
        .slice('1:')
        .sub(down.slice(':-1'))
        .add(across.slice(null, '1:'))
        .sub(across.slice(null, ':-1'));
      return [field.slice('2:-2', '2:-2').sub(coefficient.mul(divergence)).materialize()];
    };
  },

  nbody() {
    const [n, dt, softening] = [200, 0.001, 0.1];
    const mass = random([n, 1], 1).div(n).materialize();
    const start = [random([n, 3], 2), random([n, 3], 3)];
    const accelerations = (position) => {
      const [dx, dy, dz] = [0, 1, 2].map((axis) => {
        const x = position.slice(null, [axis, axis + 1]);
        return x.transpose().sub(x);
      });
      const weight = square(dx)
        .add(square(dy))
        .add(square(dz))
        .add(softening ** 2)
        .pow(-1.5);
      return concat(
        [dx, dy, dz].map((d) => d.mul(weight).matmul(mass)),
        1,
      );
    };
    return () => {
      let [position, velocity] = start;
      for (let step = 0; step < 80; step++) {
        velocity = velocity.add(accelerations(position).mul(dt));
        position = position.add(velocity.mul(dt));
        [position, velocity] = materialize([position, velocity]);
      }
      return [position, velocity];
    };
  },

  mandelbrot() {
    const n = 256;
    const cRe = arange(n)
      .mul(3 / n)
      .sub(2.25)
      .materialize();
    const cIm = arange(n)
      .mul(2.5 / n)
      .sub(1.25)
      .unsqueeze(1)
      .materialize();
    return () => {
      let [re, im, count] = [zeros([n, n]), zeros([n, n]), zeros([n, n], { dtype: 'i32' })];
      for (let step = 0; step < 150; step++) {
        const inside = square(re).add(square(im)).less(4);
        [re, im, count] = materialize([
          inside.where(square(re).sub(square(im)).add(cRe), re),
          inside.where(re.mul(im).mul(2).add(cIm), im),
          inside.where(step, count),
        ]);
      }
      return [count];
    };
  },

  arc_distance() {
    const [theta1, phi1, theta2, phi2] = [1, 2, 3, 4].map((seed) => random([1_000_000], seed));
    return () => {
      const haversine = (angle) => square(angle.div(2).sin());
      const h = haversine(theta2.sub(theta1)).add(
        theta1
          .cos()
          .mul(theta2.cos())
          .mul(haversine(phi2.sub(phi1))),
      );
      return [h.sqrt().atan2(h.neg().add(1).sqrt()).mul(2).materialize()];
    };
  },

  azimint_hist() {
    const [data, radius] = [1, 2].map((seed) => random([1_000_000], seed));
    return () => {
      const edges = linspace(radius.min().item(), radius.max().item(), 1001);
      return [
        radius.histogram(edges, { weights: data }).div(radius.histogram(edges)).materialize(),
      ];
    };
  },

  covariance() {
    const [rows, n] = [700, 600];
    const data = random([rows, n], 1);
    return () => {
      const centred = data.sub(data.mean(0)).materialize();
      let result = zeros([n, n]);
      for (let i = 0; i < n; i++) {
        const rest = [i, n];
        const row = centred
          .slice(null, i)
          .matmul(centred.slice(null, rest))
          .div(rows - 1);
        result = result.withSlice([i, rest], row).withSlice([rest, i], row).materialize();
      }
      return [result];
    };
  },

  floyd_warshall() {
    const n = 400;
    const start = random([n, n], 1).mul(1000).add(1).cast('i32').materialize();
    return () => {
      let path = start;
      for (let k = 0; k < n; k++) {
        path = path.minimum(path.slice(null, [k, k + 1]).add(path.slice(k))).materialize();
      }
      return [path];
    };
  },

  cholesky() {
    const n = 200;
    const start = random([n, n], 1).add(eye(n).mul(n)).materialize();
    return () => {
      let a = start;
      const dot = (i, j) => a.slice(i, [0, j]).matmul(a.slice(j, [0, j]));
      for (let i = 0; i < n; i++) {
        for (let j = 0; j < i; j++) {
          a = a.withSlice([i, j], a.slice(i, j).sub(dot(i, j)).div(a.slice(j, j))).materialize();
        }
        a = a.withSlice([i, i], a.slice(i, i).sub(dot(i, i)).sqrt()).materialize();
      }
      return [a];
    };
  },

  trisolv() {
    const n = 4000;
    const lower = random([n, n], 1).add(eye(n).mul(n)).materialize();
    const b = random([n], 2);
    return () => {
      let x = zeros([n]);
      for (let i = 0; i < n; i++) {
        const known = lower.slice(i, [0, i]).matmul(x.slice([0, i]));
        x = x.withSlice([i], b.slice(i).sub(known).div(lower.slice(i, i))).materialize();
      }
      return [x];
    };
  },

  spmv() {
    const n = 10_000;
    const starts = [0];
    for (const share of noise(n, 1)) starts.push(starts.at(-1) + 1 + Math.floor(share * 32));
    const columns = random([starts[n]], 2).mul(n).cast('i32').materialize();
    const [values, x] = [random([starts[n]], 3), random([n], 4)];
    return () => {
      const y = new Float64Array(n);
      for (let i = 0; i < n; i++) {
        const row = [starts[i], starts[i + 1]];
        y[i] = values
          .slice(row)
          .matmul(x.take(columns.slice(row)))
          .item();
      }
      return [tensor(y)];
    };
  },

  softmax() {
    const x = random([16, 16, 192, 192], 1).cast('f32').materialize();
    return () => {
      const exponentials = x.sub(x.max(-1, { keepDims: true })).exp();
      return [exponentials.div(exponentials.sum(-1, { keepDims: true })).materialize()];
    };
  },
};
