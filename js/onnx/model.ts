// A loaded model.
import { checkOptions } from '../base/arguments.js';
import { OpError } from '../base/errors.js';
import { guardMethods } from '../base/surplus.js';
import type { KeepOptions } from '../engine/async-run.js';
import { quote } from '../io/loading.js';
import { as, type Term } from '../ops/composite.js';
import {
  materializeAll,
  materializeAllAsync,
  SkeletonPromise,
  type Result,
  type Runnable,
  type Tensor,
  type Value,
} from '../values/classes.js';
import type { Lazy } from '../values/value-base.js';
import type { DType } from '../base/dtype.js';
import type { HasSlotIn } from '../ops/value-trees.js';
import { scope } from '../values/scope.js';
import { Evaluation, type Mode } from './evaluation.js';
import type { Constant, Graph } from './graph.js';
import { entriesOf, fitted, type ModelInputs, type Port } from './ports.js';
import { Traces, type ModelSkeleton } from './traces.js';
import { tensorOf, UNKNOWABLE } from './values/data.js';
import { Assumptions, assuming } from './values/sizes.js';

/** Options of `apply`. */
export interface ApplyOptions {
  /** Values to use in place of some of `model.weights`. */
  weights?: ModelInputs;
}

/** @internal */
export interface Imported {
  graph: Graph;
  constants: ReadonlyMap<number, Constant>;
  ids: ReadonlyMap<string, number>;
  /** With those that have a default among the weights. */
  inputs: readonly Port[];
  outputs: readonly Port[];
  weightNames: readonly string[];
}

/** What `loadOnnx` gives. There is nothing in it to free. */
export class OnnxModel {
  /** What a run needs. */
  readonly inputs: readonly Port[];
  /** What a run gives. */
  readonly outputs: readonly Port[];
  readonly #imported: Imported;
  readonly #portsByName: ReadonlyMap<string, Port>;
  readonly #traces = new Traces((ports, slots) => this.#evaluate('run', ports, slots, 'traced'));

  /** @internal */
  constructor(imported: Imported) {
    this.#imported = imported;
    const defaults = new Set(imported.weightNames);
    this.inputs = Object.freeze(imported.inputs.filter(({ name }) => !defaults.has(name)));
    this.outputs = Object.freeze(imported.outputs);
    this.#portsByName = new Map(
      [...this.inputs, ...imported.inputs].map((port) => [port.name, port]),
    );
  }

  /** The initializers, by name. To run with others, see `apply`. */
  get weights(): Map<string, Runnable> {
    const { weightNames, ids, constants } = this.#imported;
    // New handles, so that disposing of one leaves the model whole.
    const valueOf = (name: string): Runnable =>
      tensorOf(constants.get(ids.get(name) as number)?.datum).slice() as Value as Runnable;
    return new Map(weightNames.map((name) => [name, valueOf(name)]));
  }

  /** Computes the outputs, by name. */
  run(inputs: ModelInputs): Record<string, Tensor> {
    const [skeleton, ports, values] = this.#prepare('run', inputs);
    return this.#named(skeleton?.run(values) ?? materializeAll(this.#eager('run', ports, values)));
  }

  /** Like `run`, but it may use the GPU, and lets the event loop turn during long work. */
  async runAsync<K extends boolean = false>(
    inputs: ModelInputs,
    options?: KeepOptions<K>,
  ): Promise<Record<string, Result<DType, NoInfer<K>>>> {
    const [skeleton, ports, values] = this.#prepare('runAsync', inputs);
    if (skeleton) return this.#named(await skeleton.runAsync(values, options));
    // Its sizes are worked out from the inputs' elements, which may be on the GPU.
    const tensors = await materializeAllAsync(values);
    return this.#named(await materializeAllAsync(this.#eager('runAsync', ports, tensors), options));
  }

  /** The outputs as promises, which fuse with what follows and have gradients. */
  apply<I extends object, O extends object = object>(
    inputs: I & ModelInputs,
    options?: O & ApplyOptions,
  ): Record<string, Lazy<DType, HasSlotIn<I> extends true ? true : HasSlotIn<O>>> {
    const label = 'apply';
    const { weights = {} } = checkOptions<ApplyOptions>(label, options, ['weights']);
    return scope(() => {
      const [ports, values] = this.#fit(label, inputs);
      const own = this.weights;
      for (const [name, given] of entriesOf(label, 'weight', weights, own)) {
        const { dtype, shape } = own.get(name) as Runnable;
        ports.push({ name, dtype, shape });
        values.push(fitted(label, { name, dtype, shape }, given));
      }
      try {
        const assumptions = new Assumptions();
        const outputs = assuming(assumptions, () => this.#evaluate(label, ports, values, 'lazy'));
        // Each is a new handle, so that disposing of it leaves the model whole.
        return this.#named(outputs.map((output) => assumptions.guard(output).slice())) as never;
      } catch (error) {
        if (error !== UNKNOWABLE) throw error;
        throw new OpError(
          'InvalidArgument',
          `${label}: this model's sizes or branches depend on its data, so its inputs cannot have a slot beneath them, as they do inside compile`,
        );
      }
    });
  }

  #fit(label: string, inputs: unknown): [Port[], Term[]] {
    const given = entriesOf(label, 'input', inputs, this.#portsByName);
    const missing = this.inputs.filter(({ name }) => !given.has(name));
    if (missing.length > 0)
      throw new OpError(
        'IncorrectSlotAmount',
        `${label}: the model also needs ${missing.map(({ name }) => quote(name)).join(', ')}`,
      );
    const ports =
      given.size === this.inputs.length
        ? [...this.inputs]
        : [...this.#portsByName.values()].filter(({ name }) => given.has(name));
    return [ports, ports.map((port) => fitted(label, port, given.get(port.name)))];
  }

  /** It has no skeleton if no one plan serves. */
  #prepare(label: string, inputs: unknown): [ModelSkeleton | undefined, Port[], Runnable[]] {
    const [ports, values] = this.#fit(label, inputs);
    if (values.some((value) => value instanceof SkeletonPromise))
      throw new OpError(
        'InvalidArgument',
        `${label}: an input has a slot beneath it, as it does inside compile; use apply`,
      );
    return [this.#traces.skeletonFor(ports, values), ports, values as Value[] as Runnable[]];
  }

  /** Computes all but the last plan, and gives its promises. */
  #eager(label: string, ports: readonly Port[], inputs: readonly Value[]): Runnable[] {
    const outputs = scope(() => this.#evaluate(label, ports, inputs as Term[], 'eager'));
    return outputs as Value[] as Runnable[];
  }

  #evaluate(label: string, ports: readonly Port[], values: readonly Term[], mode: Mode): Term[] {
    const { graph, constants, ids } = this.#imported;
    const evaluation = new Evaluation(label, constants, mode);
    ports.forEach(({ name }, at) => evaluation.set(ids.get(name) as number, values[at]));
    return evaluation.run(graph).map((result, at) => as(tensorOf(result), this.outputs[at].dtype));
  }

  #named<T>(results: readonly T[]): Record<string, T> {
    return Object.fromEntries(this.outputs.map(({ name }, at) => [name, results[at]]));
  }
}

guardMethods(OnnxModel.prototype);
