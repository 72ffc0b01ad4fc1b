// The examples on real weights, which they download into the user's cache.
import { init } from 'lazuli';
import { loadOnnx } from 'lazuli/onnx';
import { download } from '../../examples/models/hub.mjs';
import { tokenize } from '../../examples/models/minilm.mjs';
import { peerOf } from '../onnx/peer.mjs';
import { outputOf } from '../package/programs.mjs';

const MILLISECONDS = 600_000;
await init();
const example = (name, ...args) =>
  outputOf(process.execPath, [`examples/models/${name}.mjs`, ...args], { timeout: MILLISECONDS });

test(
  'MiniLM agrees with onnxruntime, in f32 and quantised',
  async () => {
    const paths = await Promise.all(
      ['model', 'model_quantized'].map((name) =>
        download('Xenova/all-MiniLM-L6-v2', `onnx/${name}.onnx`),
      ),
    );
    const runs = [];
    for (const path of paths) {
      const model = await loadOnnx(path);
      runs.push((inputs) => model.run(inputs), await peerOf(path));
    }
    for (const sentences of [
      ['Rain is likely later today.'],
      ['Hello', 'The library opens at nine on weekdays.'],
    ]) {
      const results = [];
      for (const run of runs) results.push((await run(tokenize(sentences))).last_hidden_state);
      const [ours, theirs, ourQuantized, theirQuantized] = results;
      const distance = (a, b) => a.sub(b).square().mean().sqrt().item();
      expect(ours.sub(theirs).maxAbs().item()).toBeLessThan(2e-5);
      // A last bit can round to another byte, and that spreads, but to less than quantising itself costs.
      expect(distance(ourQuantized, theirQuantized)).toBeLessThan(distance(theirQuantized, theirs));
    }
  },
  MILLISECONDS,
);

test(
  'search finds a sentence that shares no word with the question',
  () => {
    expect(example('search', 'Any cats around?').split('\n')[1]).toMatch(/kitten/);
  },
  MILLISECONDS,
);

test(
  'fine-tuning lowers the loss, and sorts new messages',
  () => {
    const output = example('fine-tune');
    const losses = [...output.matchAll(/loss ([\d.]+)/g)].map(([, loss]) => Number(loss));
    expect(losses[0]).toBeCloseTo(Math.log(3), 2);
    expect(losses.at(-1)).toBeLessThan(0.05);
    expect(output).toMatch(/[56] of 6/);
  },
  MILLISECONDS,
);

test(
  'greedy decoding in f32 gives the text that transformers does',
  () => {
    expect(example('generate', '--bits', '32', '--temperature', '0', '--tokens', '32').trim()).toBe(
      "The sky blue is a result of the way our eyes perceive the color blue. When sunlight enters the Earth's atmosphere, it encounters tiny particles called atmospheric gases,",
    );
  },
  MILLISECONDS,
);

test(
  'at 4 bits it keeps to the subject',
  () => {
    expect(example('generate', '--temperature', '0', '--tokens', '12')).toMatch(/sky/);
  },
  MILLISECONDS,
);
