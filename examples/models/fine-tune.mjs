// Teaches MiniLM to sort customers' messages. It trains a classifying head, and the imported model's
// last dense layer with it. The messages are model-written and model-labelled.
import { compile, grad, init, rng, zeros } from 'lazuli';
import { adamW, crossEntropy, dropout } from 'lazuli/nn';
import { loadMiniLm, pool, tokenize } from './minilm.mjs';

// The last two of each are kept for the test.
const MESSAGES = {
  billing: [
    'I was charged twice',
    'Please send my invoice',
    'My card was declined',
    'When is the next payment due?',
    'I want my money back',
    'Why did the price go up?',
  ],
  delivery: [
    'My parcel has not come',
    'Where is the courier?',
    'The box went to the wrong house',
    'Can you ship it by Friday?',
    'Tracking shows no progress',
    'The package is late',
  ],
  account: [
    'I forgot my password',
    'I cannot sign in',
    'Please delete my profile',
    'How do I change my email?',
    'My login is locked',
    'I need a new username',
  ],
};
const topics = Object.keys(MESSAGES);

function examples(from, to) {
  const lists = topics.map((topic) => MESSAGES[topic].slice(from, to));
  return {
    inputs: tokenize(lists.flat()),
    labels: lists.flatMap((list, label) => list.map(() => label)),
  };
}

await init();
const model = await loadMiniLm();
const lastDense = [...model.weights].findLast(([, { shape }]) => String(shape) === '1536,384');

function logitsOf({ weights, head }, inputs, random) {
  const features = pool(model.apply(inputs, { weights }), inputs);
  return (random ? dropout(features, 0.1, random) : features).matmul(head).mul(100);
}

const optimizer = adamW({ learningRate: 5e-4 });
const step = compile((params, state, { inputs, labels }, random) => {
  const loss = crossEntropy(logitsOf(params, inputs, random), labels);
  return { loss, ...optimizer.update(params, grad(loss, params), state) };
});

let params = { weights: new Map([lastDense]), head: zeros([384, topics.length], { dtype: 'f32' }) };
let state = optimizer.init(params);
const [training, test, random] = [examples(0, -2), examples(-2), rng(0)];
for (let count = 0, loss; count <= 12; count++) {
  ({ loss, params, state } = step(params, state, training, random));
  if (count % 4 === 0) console.log(`Step ${count}: loss ${loss.item().toFixed(3)}`);
}
const right = logitsOf(params, test.inputs).argmax(1).equal(test.labels).sum().item();
console.log(`${right} of ${test.labels.length} new messages are sorted rightly`);
