// A job for a page or a worker, large enough to be shared between threads.
import { arange, info, init } from '../../dist/browser/lazuli.js';

/** Multiplies a matrix whose rows count from 0 by one whose columns do. */
export async function multiply(size) {
  await init({ threads: 2 });
  const rows = arange(size, { dtype: 'f32' }).broadcast([size, size]);
  const product = rows.matmul(rows.transpose());
  const results = [product.materialize(), await product.materializeAsync()];
  return { ...info(), distinct: results.map((result) => [...new Set(result.data())]) };
}
