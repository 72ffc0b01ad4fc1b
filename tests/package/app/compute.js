// A user's program, which the tests run in each runtime and through each bundler.
import { arange, info, init, tensor } from 'lazuli';
import { loadNpz, saveNpz } from 'lazuli/io';
import { computation, host, replicated } from 'lazuli/secure';

function sharedProduct(left, right) {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => host(name));
  const shared = replicated([a, b, c]);
  const [x, y] = [a, b].map((owner) => shared.share(owner.input('x', [2], 'ring64')));
  const inputs = {
    a: { x: tensor(left, { dtype: 'u64' }) },
    b: { x: tensor(right, { dtype: 'u64' }) },
  };
  const program = computation({ product: x.matmul(y).reveal(c) });
  return Number(program.simulate(inputs).c.product.item());
}

export async function compute() {
  await init({ threads: 2 });
  const rows = arange(300, { dtype: 'f32' }).broadcast([300, 300]);
  const file = await saveNpz({ product: rows.matmul(rows.transpose()) }, { compress: true });
  const product = (await loadNpz(file)).get('product');
  return {
    ...info(),
    distinct: [...new Set(product.data())],
    shared: sharedProduct([1, 2], [3, 4]),
  };
}
