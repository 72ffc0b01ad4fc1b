// One party, on whichever build this Node loads. Its messages go through the parent process.
import { once } from 'node:events';
import { info, init, linspace } from 'lazuli';
import { additive, computation, fixed, host, mirrored, replicated } from 'lazuli/secure';

const [as, threads] = process.argv.slice(2);
await init({ threads: Number(threads) });

const hosts = ['a', 'b', 'c'].map(host);
const [real, shared] = [fixed(24, 40), replicated(hosts)];
const t = linspace(-2, 2, 4001);
const powers = mirrored(hosts).constant(t, real).exp();
const wide = mirrored(hosts).constant(t, 'f64').exp().mul(2 ** 50).cast('ring64'); // prettier-ignore
const x = shared.share(hosts[0].input('x', t.shape, real));
const n = x.mul(0).add(3).cast('ring64');
const outputs = {
  sum: x.add(powers),
  product: x.mul(powers),
  quotient: x.div(powers),
  functions: x.exp().log().tanh().sigmoid().sqrt(),
  ring: n.mul(wide),
  pair: additive(hosts.slice(1)).share(n).mul(wide),
};
const program = computation(
  Object.fromEntries(Object.entries(outputs).map(([name, y]) => [name, y.reveal(hosts[2])])),
);

const inboxes = { a: [], b: [], c: [] };
process
  .setMaxListeners(0)
  .on('message', ({ from, bytes }) => inboxes[from].push(Buffer.from(bytes, 'base64')));
const transport = {
  send: async (to, bytes) =>
    void process.send({ to, bytes: Buffer.from(bytes).toString('base64') }),
  async receive(from) {
    while (inboxes[from].length === 0) await once(process, 'message');
    return inboxes[from].shift();
  },
  close() {},
};
process.send({ relaxedSimd: info().relaxedSimd });
// The parent says when to start.
await transport.receive(as);
const got = await program.run({ as, transport, inputs: as === 'a' ? { x: t } : {} });
process.send({ outputs: Object.entries(got).map(([name, y]) => [name, y.cast('f64').toArray()]) });
