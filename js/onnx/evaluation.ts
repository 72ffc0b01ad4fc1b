// Walks a graph, and builds the promises of its outputs.
import { messageOf, OpError } from '../base/errors.js';
import type { Term } from '../ops/composite.js';
import { rng, type Rng } from '../ops/random.js';
import {
  materializeAll,
  SkeletonPromise,
  Tensor,
  TensorPromise,
  type Value,
} from '../values/classes.js';
import { outsideScopes } from '../values/scope.js';
import { ABSENT, type Constant, type Graph, type Step } from './graph.js';
import type { Call } from './operators/operator.js';
import {
  constants,
  Known,
  NeedsElements,
  reading,
  Sequence,
  UNCOMPUTED,
  UNKNOWABLE,
  type Given,
} from './values/data.js';
import { orderOf, permuted } from './values/orders.js';

/** `'traced'` makes a skeleton. `'eager'` computes as it goes, whenever a size depends on data. */
export type Mode = 'traced' | 'eager' | 'lazy';

/** The results of the steps whose inputs were constants. */
const folded = new WeakMap<Step, { inputs: Given[]; results: Given[] }>();
const generators = new WeakMap<Step, Rng>();

const isTensor = (datum: Given): datum is Term =>
  !(datum === undefined || datum instanceof Known || datum instanceof Sequence);

export class Evaluation {
  private readonly values = new Map<number, Given>();

  constructor(
    private readonly label: string,
    private readonly stored: ReadonlyMap<number, Constant>,
    private readonly mode: Mode,
  ) {}

  /** Gives a value to an input, or another to a weight. */
  set(id: number, datum: Given): void {
    if (id !== ABSENT) this.values.set(id, datum);
  }

  private get(id: number): Given {
    return this.values.get(id) ?? this.stored.get(id)?.datum;
  }

  run(graph: Graph): Given[] {
    for (const step of graph.steps) {
      const results = this.resultsOf(step);
      step.outputs.forEach((id, at) => this.set(id, results[at]));
      for (const id of step.releases) this.values.delete(id);
    }
    return graph.outputs.map((id) => this.get(id));
  }

  private resultsOf(step: Step): Given[] {
    const inputs = step.inputs.map((id) => this.get(id));
    if (step.operator.isImpure || !inputs.every((input) => !input || constants.has(input))) {
      try {
        return this.apply(step, inputs, this.mode !== 'eager');
      } catch (error) {
        if (error !== UNCOMPUTED) throw error;
        return this.apply(step, this.settle(inputs), true);
      }
    }
    let known = folded.get(step);
    if (!known?.inputs.every((input, at) => input === inputs[at])) {
      known = { inputs, results: outsideScopes(() => this.apply(step, inputs, true)) };
      for (const result of known.results) if (result) constants.add(result);
      folded.set(step, known);
    }
    return known.results;
  }

  private apply(step: Step, inputs: Given[], mayCompute: boolean): Given[] {
    const outer = reading.mayCompute;
    reading.mayCompute = mayCompute;
    try {
      const results = step.operator.apply(inputs, step.attributes, this.callFor(step));
      return Array.isArray(results) ? results : [results];
    } catch (error) {
      if (error instanceof NeedsElements) throw error;
      // Anything else comes of inputs or attributes that do not fit each other.
      const code = error instanceof OpError ? error.code : 'InvalidFile';
      const problem = messageOf(error).replace(/^\w*: /, '');
      throw new OpError(code, `${this.label}: in ${step.title}: ${problem}`, { cause: error });
    } finally {
      reading.mayCompute = outer;
    }
  }

  private callFor(step: Step): Call {
    const refuseTracing = (): void => {
      if (this.mode === 'traced') throw UNKNOWABLE;
    };
    return {
      opset: step.opset,
      wants: step.outputs.map((id) => id !== ABSENT),
      run: (graph, inputs) => {
        graph.inputs.forEach((id, at) => this.set(id, inputs[at]));
        const results = this.run(graph);
        for (const id of graph.outputs) if (!graph.captured.includes(id)) this.values.delete(id);
        return results;
      },
      settle: (data) => (this.mode === 'eager' ? this.settle(data) : [...data]),
      refuseTracing,
      random: (seed = Math.random()) => {
        // A skeleton would give the same numbers at every run.
        refuseTracing();
        const [bits] = new BigUint64Array(Float64Array.of(seed).buffer);
        if (!generators.has(step)) generators.set(step, rng(bits));
        return generators.get(step) as Rng;
      },
    };
  }

  /** Ends a plan: computes, in one run, `data` and every value that a later step will read. */
  private settle(data: readonly Given[]): Given[] {
    const pending = new Set<TensorPromise>();
    const gather = (datum: Given): void => {
      if (datum instanceof Sequence) datum.items.forEach(gather);
      const stored = isTensor(datum) && !constants.has(datum) && (orderOf(datum).stored as Value);
      if (stored && !(stored instanceof Tensor || stored instanceof SkeletonPromise))
        pending.add(stored as TensorPromise);
    };
    [...data, ...this.values.values()].forEach(gather);
    const tensors = materializeAll([...pending]);
    const results = new Map<Value, Value>(
      [...pending].map((promise, at) => [promise, tensors[at]]),
    );
    const replace = (datum: Given): Given => {
      if (datum instanceof Sequence) return new Sequence(datum.items.map(replace) as Term[]);
      if (!isTensor(datum)) return datum;
      const { stored, axes } = orderOf(datum);
      return results.has(stored) ? permuted(results.get(stored) as Term, axes) : datum;
    };
    for (const [id, datum] of this.values) this.values.set(id, replace(datum));
    return data.map(replace);
  }
}
