// Times secure computations with all three parties in this process, joined by ports, so that the
// time is the work of all three and none of it is a network's.
//
//   node bench/secure.mjs [--size 1000] [--rounds 3] [--threads N]
import { parseArgs } from 'node:util';
import { fromBytes, info, init, scope } from '../dist/index.js';
import { computation, host, portTransport, replicated } from '../dist/secure/index.js';
import { loadMnist } from '../examples/mnist.mjs';
import { classification, scoresOf } from '../examples/secure/program.mjs';
import { scaled, train } from '../examples/secure/train.mjs';

const TARGET = 1.3;
const IMAGES = 200;

const { values: options } = parseArgs({
  options: {
    size: { type: 'string', default: '1000' },
    rounds: { type: 'string', default: '3' },
    threads: { type: 'string' },
  },
});
const size = Number(options.size);
await init({ threads: options.threads && Number(options.threads) });

async function runEveryParty(program, inputs) {
  const names = Object.keys(program.describe().bytesSent);
  const ports = Object.fromEntries(names.map((name) => [name, {}]));
  names.forEach((first, index) => {
    for (const second of names.slice(index + 1))
      ({ port1: ports[first][second], port2: ports[second][first] } = new MessageChannel());
  });
  const transports = names.map((name) => portTransport(ports[name]));
  const start = performance.now();
  const outputs = await Promise.all(
    names.map((as, i) => program.run({ as, inputs: inputs[as], transport: transports[i] })),
  );
  const milliseconds = performance.now() - start;
  for (const transport of transports) transport.close();
  return { milliseconds, output: Object.values(Object.assign({}, ...outputs))[0] };
}

function timed(work) {
  const start = performance.now();
  scope(work);
  return performance.now() - start;
}

function randomMatrix() {
  const words = new Uint32Array(4 * size * size).map(() => Math.random() * 2 ** 32);
  return fromBytes(words, 'u128', [size, size]);
}

/** A member's input has one share that is zero, which halves the products. An outsider's has none. */
function productCase(name, [first, second], [x, y]) {
  const members = ['a', 'b', 'c'].map((member) => host(member));
  const share = (owner) => replicated(members).share(host(owner).input('x', x.shape, 'ring128'));
  return {
    name: `${size} x ${size} ring128 product, ${name}`,
    program: computation({ z: share(first).matmul(share(second)).reveal(members[2]) }),
    inputs: { [first]: { x }, [second]: { x: y } },
    expected: x.matmul(y).materialize(),
    plain: 'six products',
    runPlain: () => Array.from({ length: 6 }, () => void x.matmul(y).materialize()),
    target: TARGET,
  };
}

async function inferenceCases() {
  const model = await train();
  const images = scaled((await loadMnist('test')).images.slice([0, IMAGES])).materialize();
  const predict = () => scoresOf(images, model).argmax(1).cast('u64').materialize();
  const programs = {
    'ranges declared': classification(IMAGES),
    'no ranges': classification(IMAGES, {}),
  };
  return Object.entries(programs).map(([ranges, program]) => ({
    name: `MNIST inference, ${IMAGES} images, ${ranges}`,
    program,
    inputs: { client: { images }, vendor: model },
    expected: predict(),
    leastAgreement: 0.99,
    plain: 'f32 model',
    runPlain: () => void predict(),
  }));
}

const median = (values) => values.toSorted((p, q) => p - q)[values.length >> 1];
const operands = [randomMatrix(), randomMatrix()];
const cases = [
  productCase('outside owners', ['left', 'right'], operands),
  productCase('members own', ['a', 'b'], operands),
  ...(await inferenceCases()),
];

console.log(
  `Node ${process.versions.node}, ${info().threads} threads, median of ${options.rounds}`,
);
const table = {};
for (const {
  name,
  program,
  inputs,
  expected,
  leastAgreement = 1,
  plain,
  runPlain,
  target,
} of cases) {
  const [secureTimes, plainTimes] = [[], []];
  // The two alternate, since the machine's speed drifts.
  for (let round = 0; round < Number(options.rounds); round++) {
    plainTimes.push(timed(runPlain));
    const { milliseconds, output } = await runEveryParty(program, inputs);
    if (output.equal(expected).mean().item() < leastAgreement) throw new Error(`${name} is wrong`);
    output.dispose();
    secureTimes.push(milliseconds);
  }
  const ratio = median(secureTimes.map((time, round) => time / plainTimes[round]));
  const { rounds, bytes } = program.describe();
  table[name] = {
    ms: Number(median(secureTimes).toFixed(0)),
    rounds,
    MB: Number((bytes / 1e6).toFixed(1)),
    plaintext: plain,
    'its ms': Number(median(plainTimes).toFixed(1)),
    ratio: Number(ratio.toFixed(2)),
    target: target === undefined ? '' : `${target}: ${ratio <= target ? 'met' : 'MISSED'}`,
  };
}
console.table(table);
