// Finds the ten embeddings nearest to each query, by cosine similarity. One skeleton, planned once,
// answers batches of any size.
import { dim, init, intoSkeleton, OpError, slot } from 'lazuli';
import { loadNpy } from 'lazuli/io';

const USAGE = `Usage: node examples/embedding-search.mjs EMBEDDINGS.npy [QUERIES.npy ...]

EMBEDDINGS has shape [count, width]. Each QUERIES file is a batch, of shape [n, width] or [width].
With none, the first embedding and then the first three are the batches.`;

const TOP = 10;
// Bounds the table of scores, however large a batch is.
const MAX_SCORES = 2 ** 26;

class InputError extends Error {}

async function loadRows(path) {
  const values = await loadNpy(path).catch((error) => {
    throw error instanceof OpError ? new InputError(`${path}: ${error.message}`) : error;
  });
  if (values.rank !== 1 && values.rank !== 2) {
    throw new InputError(
      `${path}: expected a vector, or one in each row, got shape [${values.shape.join(', ')}]`,
    );
  }
  const rows = (values.rank === 1 ? values.unsqueeze(0) : values).cast('f32');
  // NaN would come first in every answer.
  if (!rows.isFinite().all().item())
    throw new InputError(`${path}: holds NaN, or a value too large for f32`);
  return rows;
}

function unitRows(rows) {
  const lengths = rows.mul(rows).sum(1, { keepDims: true }).sqrt();
  // A row of zeros stays so, and scores 0 against everything.
  return rows.div(lengths.greater(0).where(lengths, 1));
}

/** A skeleton from queries to the scores and row numbers of their best matches. */
function planSearch(embeddings) {
  const [count, width] = embeddings.shape;
  const columns = unitRows(embeddings).transpose().packed();
  const queries = slot([dim('batch'), width], 'f32');
  const best = unitRows(queries).matmul(columns).topkWithIndices(Math.min(TOP, count));
  return intoSkeleton(best, [queries]);
}

function printMatches(search, queries, rowsAtOnce) {
  for (let first = 0; first < queries.shape[0]; first += rowsAtOnce) {
    const results = search.run([queries.slice([first, first + rowsAtOnce])]);
    const [scores, rows] = results.map((result) => result.toArray());
    rows.forEach((matches, query) => {
      const shown = matches.map((row, rank) => `${row} (${scores[query][rank].toFixed(3)})`);
      console.log(`  query ${first + query}: ${shown.join(', ')}`);
    });
  }
}

async function main([path, ...queryPaths]) {
  if (path === undefined || path.startsWith('-')) throw new InputError(USAGE);
  await init();
  const embeddings = await loadRows(path);
  const [count, width] = embeddings.shape;
  if (embeddings.size === 0)
    throw new InputError(`${path}: shape [${count}, ${width}] has nothing to search`);
  const search = planSearch(embeddings);
  console.log(`${path}: ${count} embeddings of width ${width}. Matches are "row (cosine)".`);

  const answer = (name, queries) => {
    if (queries.shape[1] !== width)
      throw new InputError(`${name}: the queries have width ${queries.shape[1]}, not ${width}`);
    console.log(`${name}: a batch of ${queries.shape[0]}`);
    printMatches(search, queries, Math.ceil(MAX_SCORES / count));
  };
  for (const queryPath of queryPaths) answer(queryPath, await loadRows(queryPath));
  if (queryPaths.length === 0)
    for (const size of [1, 3]) answer('Its first rows', embeddings.slice([0, size]));
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof InputError || error instanceof OpError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
