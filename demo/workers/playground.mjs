// Runs the playground's code, with Lazuli's exports and the dropped tensors as its variables.
import * as lazuli from 'lazuli';
import { loadNpy, loadNpz, loadSafetensors } from 'lazuli/io';
import { answer } from './answer.mjs';
import { bestTime } from './timing.mjs';

const TIMING_MILLISECONDS = 250;
const LONG_RUN_MILLISECONDS = 1000;
const MAX_TEXT = 10_000;

// The tensors and arrays of strings from dropped files.
const variables = new Map();

// `eval` gives the value of the last expression. The code is the visitor's own, typed on this page.
const evaluateWith = new Function('with (arguments[0]) return eval(arguments[1])');

function evaluate(code) {
  try {
    return evaluateWith(
      { ...lazuli, ...Object.fromEntries(variables) },
      `${code}\n//# sourceURL=typed-code`,
    );
  } catch (error) {
    const line = /typed-code:(\d+)/.exec(error?.stack)?.[1];
    throw line ? Object.assign(error, { line: Number(line) }) : error;
  }
}

function variableFor(name) {
  const word = name.replace(/\W/g, '_');
  try {
    new Function(`'use strict'; let ${word}`);
    return word in lazuli ? `_${word}` : word;
  } catch {
    return `_${word}`;
  }
}

async function readTensors(file) {
  const [, stem, extension] = /^(.*?)(\.\w+)?$/s.exec(file.name);
  switch (extension?.toLowerCase()) {
    case '.npy':
      return [[stem, await loadNpy(file)]];
    case '.npz':
      return loadNpz(file);
    case '.safetensors':
      return loadSafetensors(file);
    default:
      throw new Error('this is not an .npy, .npz or .safetensors file');
  }
}

function typeOf(value) {
  if (value instanceof lazuli.Tensor) return `${value.dtype}[${value.shape.join(', ')}]`;
  const shape = [];
  for (let row = value; Array.isArray(row); row = row[0]) shape.push(row.length);
  return `text[${shape.join(', ')}]`;
}

// `String` alone would run an array's rows together, and hide where each string ends.
function textOf(value) {
  if (!Array.isArray(value)) return String(value);
  const items = value
    .slice(0, MAX_TEXT)
    .map((item) => (typeof item === 'string' ? JSON.stringify(item) : textOf(item)));
  return `[${items.join(', ')}]`;
}

const opsPerStep = (plan) => plan.steps.map(({ ops }) => ops.length);

answer({
  async start({ allowSoftware }) {
    await lazuli.init();
    await lazuli.initGpu({ allowSoftware });
    return lazuli.info();
  },

  async load(file) {
    const added = new Set();
    const loaded = await readTensors(file);
    const { texts = [], skipped = [] } = loaded;
    for (const [name, value] of [...loaded, ...texts]) {
      let variable = variableFor(name);
      // "a.b" and "a-b" are two tensors.
      while (added.has(variable)) variable += '_';
      added.add(variable);
      variables.set(variable, value);
    }
    const all = Array.from(variables, ([name, value]) => ({ name, type: typeOf(value) }));
    return { added: [...added], all, skipped: [...skipped] };
  },

  async run({ code, device }) {
    const value = await evaluate(code);
    const isRunnable = value instanceof lazuli.TensorPromise || value instanceof lazuli.Tensor;
    if (!isRunnable && !(value instanceof lazuli.SkeletonPromise)) {
      const text = value === undefined ? 'End with an expression to see its value.' : textOf(value);
      return { text: text.slice(0, MAX_TEXT) };
    }
    const plan = value.explain({ device });
    const steps = opsPerStep(plan);
    const planned = { steps, planHtml: plan.toHtml() };
    if (!isRunnable) return { ...planned, text: `${value}\nA slot has no values yet.` };

    let result;
    const compute = async () => {
      result?.dispose();
      result = await value.materializeAsync({ device });
    };
    const before = lazuli.stats();
    let milliseconds = await bestTime(compute, 0);
    // Once a cache is filled, another run would do less work than the plan shows.
    const repeats = String(opsPerStep(value.explain({ device }))) === String(steps);
    if (repeats && milliseconds < LONG_RUN_MILLISECONDS)
      milliseconds = Math.min(milliseconds, await bestTime(compute, TIMING_MILLISECONDS));
    // From the counters and not the plan, since a run may leave a GPU that fails.
    const after = lazuli.stats();
    const ranOn = {
      gpu: after.gpuDispatches > before.gpuDispatches,
      cpu: after.cpuSteps > before.cpuSteps,
    };
    const resultHtml = result.toHtml();
    result.dispose();
    return { ...planned, resultHtml, milliseconds, ranOn, threads: lazuli.info().threads };
  },
});
