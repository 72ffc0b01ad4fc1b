// What the runner can ask of one library's process, in Node or in a page.
//
// An adapter exports `start(threads, settings)`, which resolves to `{ threads, note? }`, and
// `prepare(workload, inputs)`, which resolves to `{ lacks: reason }` or to:
//   run()      computes and frees the result; returns a promise only if it must be awaited
//   read()     computes and returns the outputs, each as `{ shape, data }`
//   release()  frees the inputs
// It may also export `lacks`, the words of the vocabulary that its library does not have, and
// `withTraffic`, as gpu/traffic.mjs has it.

import { fingerprint } from './fingerprint.mjs';
import { makeInputs } from './inputs.mjs';
import { hasRelaxedSimd } from './multiply-add.mjs';
import { medianTime, SLOW_CALL_MS, warmUp } from './timing.mjs';

let adapter;
let prepared;

export async function start({ library, threads }) {
  adapter = await import(library.adapter ?? `./adapters/${library.name}.mjs`);
  return { ...(await adapter.start(threads, library.settings)), relaxedSimd: hasRelaxedSimd() };
}

export async function prepare({ name, suite, budgetMs }) {
  const { listWorkloads } = await import(suite.module);
  const workload = listWorkloads(suite.sizes).find((candidate) => candidate.name === name);
  if (adapter.lacks?.includes(workload.needs)) return { lacks: `has no ${workload.needs}` };
  prepared = await adapter.prepare(workload, makeInputs(workload));
  if (prepared.lacks) return { lacks: prepared.lacks };

  const began = performance.now();
  await prepared.run();
  const firstCallMs = performance.now() - began;
  if (firstCallMs < SLOW_CALL_MS && budgetMs > 0) await warmUp(prepared.run, budgetMs);
  // Read after the warm-up, so that the check covers the code that is timed, and reused buffers.
  const [outputs, traffic] = (await adapter.withTraffic?.(prepared.read)) ?? [
    await prepared.read(),
  ];
  return {
    firstCallMs,
    traffic,
    fingerprints: outputs.slice(0, workload.checkedOutputs).map(fingerprint),
  };
}

export function measure({ budgetMs }) {
  return medianTime(prepared.run, budgetMs);
}

export async function release() {
  await prepared.release();
  prepared = undefined;
}

/** One of the commands of models/commands.mjs. */
export async function onModel([command, argument]) {
  return (await import('./models/commands.mjs'))[command](argument);
}
