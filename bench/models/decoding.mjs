// Times a token of SmolLM2-135M with weights of each width, and gives its perplexity on a page of our docs.
// Usage: node bench/models/decoding.mjs [threads]
import { readFileSync } from 'node:fs';
import { init, tensor } from '../../dist/index.js';
import { crossEntropy } from '../../dist/nn/index.js';
import { loadTokenizer } from '../../examples/models/hub.mjs';
import { loadLlama } from '../../examples/models/llama.mjs';
import { printRow } from '../numpy/report.mjs';
import { median, ratiosOf, withSpread } from '../spread.mjs';
import { medianTime } from '../timing.mjs';

const NAME = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const [WIDTHS, SCORED, PROMPT, ROUNDS] = [[32, 16, 8, 4], 512, 32, 5];

await init({ threads: Number(process.argv[2] ?? 1) });
const prose = readFileSync(new URL('../../docs/laziness.md', import.meta.url), 'utf8');
const ids = (await loadTokenizer(NAME)).encode(prose).ids.slice(0, SCORED + 1);

const models = [];
for (const bits of WIDTHS) {
  const startText = await loadLlama(NAME, bits);
  const loss = crossEntropy(
    startText(SCORED).read(ids.slice(0, -1), true),
    tensor(ids.slice(1)),
  ).item();
  models.push({ bits, startText, perplexity: Math.exp(loss), times: [] });
}
for (let round = 0; round < ROUNDS; round++) {
  for (const model of models) {
    const { read } = model.startText(2048);
    read(ids.slice(0, PROMPT));
    let next = PROMPT;
    model.times.push(await medianTime(() => void read([ids[next++]]), 500));
  }
}
printRow('Bits', 'ms a token', 'Over f32', 'Perplexity');
for (const { bits, times, perplexity } of models)
  printRow(
    String(bits),
    median(times).toFixed(1),
    withSpread(ratiosOf(models[0].times, times)),
    perplexity.toFixed(2),
  );
