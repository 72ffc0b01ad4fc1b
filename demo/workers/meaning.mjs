// Ranks sentences by the nearness of their MiniLM vectors to a query's.
import { Tokenizer } from '@huggingface/tokenizers';
import { linalg, stack, tensor } from 'lazuli';
import { loadOnnx } from 'lazuli/onnx';
import { answer } from './answer.mjs';
import { download, loading, startEngine } from './downloads.mjs';

const MOST_TOKENS = 256;
const MATCHES = 5;

let tokenizer;
let model;
// By sentence, so that an edit runs the model on only what has changed.
let vectors = new Map();

function embed(text) {
  const ids = tensor([tokenizer.encode(text).ids.slice(0, MOST_TOKENS)], { dtype: 'i64' });
  const inputs = { input_ids: ids, attention_mask: ids.sign(), token_type_ids: ids.mul(0) };
  const sum = model.run(inputs).last_hidden_state.sum([0, 1]);
  return sum.div(linalg.norm(sum)).materialize();
}

answer({
  async load(folder, onProgress) {
    await startEngine();
    await loading('The model', async () => {
      tokenizer = new Tokenizer(await (await download(`${folder}tokenizer.json`)).json(), {});
      model = await loadOnnx(await download(`${folder}onnx/model_quantized.onnx`), { onProgress });
    });
  },

  search({ query, sentences }, report) {
    const start = performance.now();
    const known = vectors;
    vectors = new Map();
    for (const text of [query, ...sentences]) {
      if (!known.has(text)) report(vectors.size / (sentences.length + 1));
      vectors.set(text, known.get(text) ?? embed(text));
    }
    const similarities = stack(sentences.map((text) => vectors.get(text)))
      .matmul(vectors.get(query))
      .toArray();
    const matches = sentences
      .map((sentence, at) => ({ sentence, similarity: similarities[at] }))
      .sort((a, b) => b.similarity - a.similarity)
      .slice(0, MATCHES);
    return { matches, milliseconds: performance.now() - start };
  },
});
