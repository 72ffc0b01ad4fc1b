// Searches sentences by meaning. Usage: node examples/models/search.mjs [question]
import { init, materialize } from 'lazuli';
import { loadMiniLm, pool, tokenize } from './minilm.mjs';

const SENTENCES = [
  'The night train to Vienna leaves at ten.',
  'Knead the dough, and let it rise for an hour.',
  'Interest rates fell for the third month running.',
  'A kitten is asleep on the windowsill.',
  'Heavy snow is expected in the hills tomorrow.',
  'The striker scored twice in the second half.',
];
const question = process.argv.slice(2).join(' ') || 'How do I bake bread?';

await init();
const model = await loadMiniLm();

function embed(sentences) {
  const inputs = tokenize(sentences);
  return pool(model.run(inputs), inputs);
}

const closeness = embed(SENTENCES).matmul(embed([question]).slice(0));
const [scores, places] = materialize(closeness.topkWithIndices(3));
console.log(question);
[...places].forEach((place, rank) =>
  console.log(`${scores.get(rank).toFixed(3)}  ${SENTENCES[place]}`),
);
