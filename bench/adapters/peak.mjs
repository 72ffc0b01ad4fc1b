// Does a workload's count of multiply-adds in registers alone: the time that no product can beat.

import { compileMultiplyAddLoop, FLOPS_PER_ITERATION } from '../multiply-add.mjs';

// V8 switches to optimised code only between calls, so the work is split into many.
const CALLS = 64;

export function start() {
  return { threads: 1 };
}

export async function prepare({ flops }) {
  const spin = await compileMultiplyAddLoop();
  const iterations = Math.round(flops / FLOPS_PER_ITERATION / CALLS);
  return {
    run() {
      for (let call = 0; call < CALLS; call++) spin(iterations);
    },
    read: () => [],
    release() {},
  };
}
