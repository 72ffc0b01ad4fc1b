// Streams a reply from a small language model, on the GPU if there is one.
// Usage: node examples/models/generate.mjs [question] [--bits 4] [--temperature 0.3] [--tokens 200]
import { parseArgs } from 'node:util';
import { init, initGpu, rng } from 'lazuli';
import { sample } from 'lazuli/nn';
import { loadTokenizer } from './hub.mjs';
import { loadLlama } from './llama.mjs';

const NAME = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const setting = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({
  options: { bits: setting('4'), temperature: setting('0.3'), tokens: setting('200') },
  allowPositionals: true,
});
const [bits, temperature, most] = [values.bits, values.temperature, values.tokens].map(Number);
const question = positionals.join(' ') || 'Why is the sky blue?';

await init();
await initGpu();
const [tokenizer, startText] = [await loadTokenizer(NAME), await loadLlama(NAME, bits)];
const prompt = tokenizer.encode(
  `<|im_start|>user\n${question}<|im_end|>\n<|im_start|>assistant\n`,
).ids;
const { readAsync } = startText(prompt.length + most);
const [random, reply] = [rng(Date.now()), []];

let logits = await readAsync(prompt);
const began = performance.now();
for (let shown = 0; reply.length < most; logits = await readAsync(reply.slice(-1))) {
  const token = (await sample(logits, random, { temperature, topK: 40 }).materializeAsync()).item();
  if (token === tokenizer.token_to_id('<|im_end|>')) break;
  reply.push(token);
  // A token can end in the middle of a character.
  const text = tokenizer.decode(reply).replace(/\uFFFD+$/, '');
  process.stdout.write(text.slice(shown));
  shown = text.length;
}
console.log();
console.error(
  `${((1000 * reply.length) / (performance.now() - began)).toFixed(0)} tokens a second`,
);
