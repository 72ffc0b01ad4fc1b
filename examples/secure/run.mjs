// A client has handwritten digits, and a vendor has a classifier. With a helper, they run it over
// TLS in three processes: the client learns the predicted digits, and nobody learns anything else.
//
// This script stands in for all three organisations' administrators, and so can check the answer.
// It needs `openssl` on PATH.
import { fork } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { init, tensor } from 'lazuli';
import { saveSafetensors } from 'lazuli/io';
import { fingerprint } from 'lazuli/secure';
import { loadMnist } from '../mnist.mjs';
import { writeIdentity } from './identity.mjs';
import { classification, scoresOf } from './program.mjs';
import { scaled, train } from './train.mjs';

const COUNT = 200;

const nextMessage = (child) =>
  new Promise((resolve, reject) => {
    child.once('message', resolve);
    child.once('close', (code) => reject(new Error(`a party exited with status ${code}`)));
  });

/** Gives each party a folder with its identity and its inputs, and starts it. */
async function runParties(root, inputsByName, children) {
  const directory = {};
  for (const [name, inputs] of Object.entries(inputsByName)) {
    const folder = join(root, name);
    await mkdir(folder);
    await writeFile(join(folder, 'inputs.safetensors'), await saveSafetensors(inputs));
    directory[name] = {
      fingerprint: await fingerprint(writeIdentity(join(folder, 'identity.pem'))),
    };
  }
  // Each dials those that started before it.
  for (const as of Object.keys(directory)) {
    const peers = Object.fromEntries(Object.entries(directory).filter(([name]) => name !== as));
    const settings = JSON.stringify({ as, folder: join(root, as), count: COUNT, peers });
    children.push(fork(new URL('party.mjs', import.meta.url), [settings]));
    directory[as].url = `wss://127.0.0.1:${(await nextMessage(children.at(-1))).port}`;
    console.log(`The ${as} listens at ${directory[as].url}`);
  }
  for (const child of children) child.send('start');
  return Promise.all(children.map(nextMessage));
}

await init();
console.log('Training the classifier');
const model = await train();
const test = await loadMnist('test');
const images = scaled(test.images.slice([0, COUNT])).materialize();

const root = await mkdtemp(join(tmpdir(), 'lazuli-secure-'));
const children = [];
try {
  const inputs = { client: { images }, vendor: model, helper: {} };
  const [{ digits, milliseconds }] = await runParties(root, inputs, children);

  const { rounds, bytes } = classification(COUNT).describe();
  const matching = (other) => tensor(digits).equal(other).sum().item();
  const agreeing = matching(scoresOf(images, model).argmax(1));
  console.log(`The client learned ${digits.slice(0, 20).join(' ')} ...`);
  console.log(`${milliseconds.toFixed(0)} ms, ${rounds} rounds, ${(bytes / 1e6).toFixed(1)} MB`);
  console.log(`${matching(test.labels.slice([0, COUNT]))} of ${COUNT} are the true digit`);
  console.log(`${agreeing} of ${COUNT} agree with the plaintext model`);
  if (agreeing < 0.99 * COUNT) process.exitCode = 1;
} finally {
  for (const child of children) child.kill();
  await rm(root, { recursive: true });
}
