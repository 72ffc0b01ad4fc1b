// Orders a wasm module's functions so that it gzips well. gzip looks back only 32 kB, and pays less
// for a nearer match, so functions that share runs of bytes should lie side by side.
const [CUSTOM, TYPES, IMPORTS, CODE] = [0, 1, 2, 10];
const RUN_BYTES = 5;
// A run that more functions than this have is within gzip's reach anyway.
const MOST_SHARERS = 300;
// How many functions on each side of a seam are weighed, to choose which way round to join two groups.
const SEAM_WIDTH = 24;

function readNumber(bytes, start) {
  let [value, at] = [0, start];
  do value |= (bytes[at] & 127) << (7 * (at - start));
  while (bytes[at++] > 127);
  return [value, at];
}

const numberBytes = (value) =>
  value < 128 ? [value] : [(value & 127) | 128, ...numberBytes(value >>> 7)];
const withLength = (bytes) => [...numberBytes(bytes.length), ...bytes];
const textBytes = (text) => withLength([...Buffer.from(text)]);

function* sectionsOf(wasm) {
  for (let at = 8; at < wasm.length;) {
    const [length, start] = readNumber(wasm, at + 1);
    yield { id: wasm[at], whole: wasm.subarray(at, start + length), start: start - at };
    at = start + length;
  }
}

const moduleOf = (wasm, sections) =>
  Buffer.concat([wasm.subarray(0, 8), ...sections.map(({ whole }) => whole)]);

function bodiesOf({ whole, start }) {
  let [count, at] = readNumber(whole, start);
  return Array.from({ length: count }, () => {
    const [length, first] = readNumber(whole, at);
    at = first + length;
    return whole.subarray(first, at);
  });
}

// Without the code, which an older Node cannot compile.
function countImportedFunctions(wasm, sections) {
  const head = sections.filter(({ id }) => id === TYPES || id === IMPORTS);
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(moduleOf(wasm, head)));
  return imports.filter(({ kind }) => kind === 'function').length;
}

/** A square matrix of how much each two bodies share, for their size. Rare runs count for most. */
function similarities(bodies) {
  const sharers = new Map();
  bodies.forEach((body, index) => {
    for (let at = 0; at + RUN_BYTES <= body.length; at++) {
      const run = body.readUIntLE(at, RUN_BYTES);
      const list = sharers.get(run);
      if (!list) sharers.set(run, [index]);
      else if (list.at(-1) !== index) list.push(index);
    }
  });
  const scales = bodies.map((body) => 1 / Math.sqrt(body.length + 200));
  const rows = bodies.map(() => new Float32Array(bodies.length));
  for (const list of sharers.values()) {
    if (list.length === 1 || list.length > MOST_SHARERS) continue;
    const weight = list.length ** -0.75;
    for (const a of list) for (const b of list) rows[a][b] += weight * scales[a] * scales[b];
  }
  return rows;
}

/** The two lists end to end, turned so that what meets at the seam is most alike. */
function joined(a, b, pairs) {
  const likeness = ([left, right]) => {
    let total = 0;
    for (let i = 0; i < Math.min(SEAM_WIDTH, left.length); i++) {
      for (let j = 0; j < Math.min(SEAM_WIDTH, right.length); j++)
        total += pairs[left.at(-1 - i)][right[j]] / (i + j + 1);
    }
    return total;
  };
  const ways = [[a, b], [a.toReversed(), b], [a, b.toReversed()], [b, a]]; // prettier-ignore
  return ways.reduce((best, way) => (likeness(way) > likeness(best) ? way : best)).flat();
}

/** Average-linkage clustering by the nearest-neighbour chain. Gives the leaves in order. */
function cluster(pairs) {
  const rows = pairs.map((row) => row.slice());
  const members = rows.map((_, index) => [index]);
  const live = [...members.keys()];
  const chain = [];
  while (live.length > 1) {
    if (chain.length === 0) chain.push(live[0]);
    const [last, previous] = [chain.at(-1), chain.at(-2)];
    const row = rows[last];
    let nearest = previous ?? live.find((other) => other !== last);
    for (const other of live) if (other !== last && row[other] > row[nearest]) nearest = other;
    if (nearest !== previous) {
      chain.push(nearest);
      continue;
    }
    chain.length -= 2;
    live.splice(live.indexOf(previous), 1);
    const share = members[last].length / (members[last].length + members[previous].length);
    for (const other of live)
      rows[other][last] = row[other] = share * row[other] + (1 - share) * rows[previous][other];
    members[last] = joined(members[last], members[previous], pairs);
  }
  return members[live[0]];
}

/** The module with its functions named by rank, for Binaryen's `--reorder-functions-by-name`. */
export function namedInOrder(wasm) {
  const sections = [...sectionsOf(wasm)].filter(({ id }) => id !== CUSTOM);
  const order = cluster(similarities(bodiesOf(sections.find(({ id }) => id === CODE))));
  const importedFunctions = countImportedFunctions(wasm, sections);
  const ranks = [];
  order.forEach((index, rank) => (ranks[index] = rank));
  const names = ranks.flatMap((rank, index) => [
    ...numberBytes(importedFunctions + index),
    ...textBytes(String(rank).padStart(6, '0')),
  ]);
  const functionNames = [1, ...withLength([...numberBytes(ranks.length), ...names])];
  return Buffer.concat([
    moduleOf(wasm, sections),
    Buffer.from([CUSTOM, ...withLength([...textBytes('name'), ...functionNames])]),
  ]);
}
