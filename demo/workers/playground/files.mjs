// Reads dropped files, and names a variable for each thing in them.
import { Tensor } from 'lazuli';
import { loadNpy, loadNpz, loadSafetensors } from 'lazuli/io';
import { isVariableName } from './program.mjs';
import { isModel, typeText } from './text.mjs';

// By extension. A file that holds one thing gives it its own `stem` for a name.
const READERS = {
  npy: async (blob, options, stem) => [[stem, await loadNpy(blob, options)]],
  npz: (blob, options) => loadNpz(blob, options),
  safetensors: (blob, options) => loadSafetensors(blob, options),
  async onnx(blob, options, stem) {
    const { loadOnnx } = await import('lazuli/onnx');
    return [[stem, await loadOnnx(blob, options)]];
  },
};

function variableFor(name, taken) {
  const word = name.normalize().replace(/\P{ID_Continue}/gu, '_');
  const base = isVariableName(word) ? word : `_${word}`;
  let variable = base;
  for (let number = 2; taken.has(variable); number++) variable = `${base}_${number}`;
  return variable;
}

export function typeOf(value) {
  if (value instanceof Tensor) return typeText(value);
  if (isModel(value)) return 'model';
  const shape = [];
  for (let row = value; Array.isArray(row); row = row[0]) shape.push(row.length);
  return typeText({ dtype: 'text', shape });
}

/** Gives the file's `variables`, none with a name among `takenNames`, and its `skipped` entries. */
export async function readFile({ name, blob }, takenNames, onProgress) {
  const [, stem, extension] = /^(.*)\.(\w+)$/s.exec(name);
  const entries = await READERS[extension.toLowerCase()](blob, { onProgress }, stem);
  const { texts = [], skipped = [] } = entries;
  const taken = new Set(takenNames);
  const variables = [...entries, ...texts].map(([key, value]) => {
    const variable = variableFor(key, taken);
    taken.add(variable);
    return [variable, value];
  });
  return { variables: new Map(variables), skipped: [...skipped] };
}
