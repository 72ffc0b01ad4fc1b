// Secret-shared values.
import { tensor, type Tensor } from 'lazuli';
import {
  computation,
  concat,
  fixed,
  host,
  mirrored,
  portTransport,
  replicated,
  Shares,
  type SecureValue,
} from 'lazuli/secure';
import { typeOf } from './exactly.js';

const hosts = ['a', 'b', 'c'].map((name) => host(name));
const shared = replicated(hosts);
const real = fixed(24, 40);
const plain = hosts[0].input('x', [2, 2], 'f32');
const x = shared.share(plain.tanh().cast(real));
const k = mirrored(hosts).constant(tensor([1, 2]), real);

typeOf(x.matmul(k).add(1).mul(2n).sigmoid().greater(0.5).where(x, 0)).is<SecureValue>();
typeOf(x.reshape([-1]).slice('1:').take([0]).pad(1, { value: 2 }).transpose()).is<SecureValue>();
typeOf(
  concat([x, k.unsqueeze(0)])
    .sum(0, { keepDims: true })
    .argmax(-1),
).is<SecureValue>();
typeOf(plain.sortWithIndices()).is<[SecureValue, SecureValue]>();
// @ts-expect-error A tensor has no placement.
x.add(tensor(1));
// @ts-expect-error Nothing reads a secure value.
x.toArray();
// @ts-expect-error Only a host can be shown a secret.
x.reveal(shared);

const program = computation({ y: x.reveal(hosts[1]) });
typeOf(program.simulate({ a: { x: tensor([1]) } }).b.y).is<Tensor>();
const transport = portTransport({ a: new MessageChannel().port1 });
typeOf(program.run({ as: 'b', transport })).is<Promise<Record<'y', Tensor>>>();

const w = shared.input('w', [2], fixed(), { range: [-1, 1] });
const step = computation({ w: w.tanh().keep(), y: w.median().cast('ring64').reveal(hosts[0]) });
const first = step.simulate({ a: { w: Shares.fromBytes(new Uint8Array()) } }).a;
typeOf(first.w).is<Shares>();
typeOf(first.y).is<Tensor>();
// @ts-expect-error A kept value is only an output.
w.add(w.keep());
