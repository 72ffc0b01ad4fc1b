// MiniLM, which turns a sentence into a vector that is near those of sentences with a like meaning.
import { linalg, tensor } from 'lazuli';
import { loadOnnx } from 'lazuli/onnx';
import { download, loadTokenizer } from './hub.mjs';

const NAME = 'Xenova/all-MiniLM-L6-v2';
const MOST_TOKENS = 256;

const tokenizer = await loadTokenizer(NAME);

export const loadMiniLm = async () => loadOnnx(await download(NAME, 'onnx/model.onnx'));

/** The model's inputs for a batch, padded to its longest sentence. */
export function tokenize(sentences) {
  const rows = sentences.map((text) => tokenizer.encode(text).ids.slice(0, MOST_TOKENS));
  const length = Math.max(...rows.map((row) => row.length));
  const ids = tensor(
    rows.map((row) => Array.from({ length }, (_, at) => row[at] ?? 0)),
    { dtype: 'i64' },
  );
  return { input_ids: ids, attention_mask: ids.sign(), token_type_ids: ids.mul(0) };
}

/** A unit vector for each sentence: the mean over its tokens. */
export function pool({ last_hidden_state }, { attention_mask }) {
  const sums = last_hidden_state.mul(attention_mask.greater(0).unsqueeze(-1)).sum(1);
  return sums.div(linalg.norm(sums, 1).unsqueeze(1));
}
