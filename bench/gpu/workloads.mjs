import { product, search, total } from '../workloads.mjs';
import { listPrograms } from './programs.mjs';

const MATMUL_SIDES = [512, 1024, 2048, 4096];

/** `shrink` divides each side, count and length, and its square the sum's. */
export function listWorkloads({ shrink }) {
  const size = (listed) => Math.ceil(listed / shrink);
  const length = size(2 ** 13) ** 2;
  return [
    ...MATMUL_SIDES.map((side) => product(`matmul-${side}`, [size(side), size(side)])),
    total('sum', `sum ${shrink === 1 ? '64M' : length}`, length),
    search(size(100_000), 384),
    ...listPrograms(size),
  ];
}
