// Computes and times what the code ended on, and gives its plan and its values for the page to show.
import * as lazuli from 'lazuli';
import { bestTime } from '../timing.mjs';
import { textOf } from './text.mjs';

const TIMING_MILLISECONDS = 250;
const LONG_RUN_MILLISECONDS = 1000;
const MOST_PARTS = 24;

const isRunnable = (value) =>
  [lazuli.Tensor, lazuli.TensorPromise, lazuli.DeviceTensor].some((kind) => value instanceof kind);

// Such as the result of `toArray`, which would take long to search for tensors.
const isTooLong = (value) =>
  Array.isArray(value) && value.length > MOST_PARTS && !isRunnable(value[0]);

function childrenOf(value) {
  if (Array.isArray(value) || value instanceof Map)
    return Array.from(value.entries(), ([key, item]) => [`[${textOf(key)}]`, item]);
  if (value?.constructor !== Object) return [];
  return Object.entries(value).map(([key, item]) => [`.${key}`, item]);
}

/** Splits arrays, objects and Maps that hold tensors into `{ label, value }`, and leaves all else whole. */
function partsOf(value, label = '', seen = new Set()) {
  if (typeof value !== 'object' || seen.has(value) || isTooLong(value)) return [{ label, value }];
  seen.add(value);
  const parts = childrenOf(value).flatMap(([key, item]) => partsOf(item, label + key, seen));
  return parts.some((part) => isRunnable(part.value)) ? parts : [{ label, value }];
}

const opsPerStep = (plan) => plan.steps.map(({ ops }) => ops.length);
const describePlan = (plan) => ({ steps: opsPerStep(plan), planHtml: plan.toHtml() });

/** Computes and times `roots` together. A plan is of one value, so it is that of the first. */
export async function measure(roots, device) {
  const explain = () => roots.map((root) => root.explain({ device }));
  const plans = explain();
  let [plan] = plans;
  let results = [];
  const compute = async () => {
    for (const result of results) result.dispose();
    results = await lazuli.materializeAsync(roots, { device });
  };
  const before = lazuli.stats();
  let milliseconds = await bestTime(compute, 0);
  // Once a cache is filled, another run would do less work than the plan shows.
  const repeats = String(explain().map(opsPerStep)) === String(plans.map(opsPerStep));
  if (repeats && milliseconds < LONG_RUN_MILLISECONDS) {
    milliseconds = Math.min(milliseconds, await bestTime(compute, TIMING_MILLISECONDS));
    plan = await roots[0].profile({ device });
  }
  // From the counters and not the plan, since a run may leave a GPU that fails.
  const after = lazuli.stats();
  const ranOn = {
    gpu: after.gpuDispatches > before.gpuDispatches,
    cpu: after.cpuSteps > before.cpuSteps,
    threads: lazuli.info().threads,
  };
  return { results, figures: { ...describePlan(plan), milliseconds, ranOn } };
}

export async function outcomeOf(value, device) {
  if (value === undefined)
    return { parts: [{ text: 'No value. End with an expression that has one.' }] };
  if (value instanceof lazuli.SkeletonPromise) {
    const parts = [{ text: `${value}\nA slot has no values yet.` }];
    return { ...describePlan(value.explain({ device })), parts };
  }
  const all = partsOf(value);
  const shown = all.slice(0, MOST_PARTS);
  const tensors = shown.filter((part) => isRunnable(part.value));
  const roots = tensors.map((part) => part.value);
  const { results, figures } = roots.length > 0 ? await measure(roots, device) : {};
  const parts = shown.map(({ label, value }) =>
    isRunnable(value) ? { label, html: results.shift().toHtml() } : { label, text: textOf(value) },
  );
  if (all.length > shown.length) parts.push({ text: `… and ${all.length - shown.length} more` });
  return { ...figures, parts, planLabel: tensors[0]?.label };
}
