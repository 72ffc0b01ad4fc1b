// A user's program, which the tests run in each runtime and through each bundler.
import { arange, info, init } from 'lazuli';
import { loadNpz, saveNpz } from 'lazuli/io';

export async function compute() {
  await init({ threads: 2 });
  const rows = arange(300, { dtype: 'f32' }).broadcast([300, 300]);
  const file = await saveNpz({ product: rows.matmul(rows.transpose()) }, { compress: true });
  const product = (await loadNpz(file)).get('product');
  return { ...info(), distinct: [...new Set(product.data())] };
}
