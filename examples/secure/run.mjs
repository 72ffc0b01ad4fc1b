// A client has handwritten digits, and a vendor has a classifier. With a helper, they run it over
// TLS in three processes: the client learns the predicted digits, and nobody learns anything else.
//
// This script stands in for all three organisations' administrators, and so can check the answer.
// It needs `openssl` on PATH.
import { init, tensor } from 'lazuli';
import { loadMnist } from '../mnist.mjs';
import { runParties } from './processes.mjs';
import { classification, COUNT, scoresOf } from './program.mjs';
import { scaled, train } from './train.mjs';

await init();
console.log('Training the classifier');
const model = await train();
const test = await loadMnist('test');
const images = scaled(test.images.slice([0, COUNT])).materialize();

const [{ digits, milliseconds }] = await runParties(new URL('party.mjs', import.meta.url), {
  client: { images },
  vendor: model,
  helper: {},
});

const { rounds, bytes } = classification(COUNT).describe();
const matching = (other) => tensor(digits).equal(other).sum().item();
const agreeing = matching(scoresOf(images, model).argmax(1));
console.log(`The client learned ${digits.slice(0, 20).join(' ')} ...`);
console.log(`${milliseconds.toFixed(0)} ms, ${rounds} rounds, ${(bytes / 1e6).toFixed(1)} MB`);
console.log(`${matching(test.labels.slice([0, COUNT]))} of ${COUNT} are the true digit`);
console.log(`${agreeing} of ${COUNT} agree with the plaintext model`);
if (agreeing < 0.99 * COUNT) process.exitCode = 1;
