// Turns a function of tensors into one that replays a skeleton.
import { checkFunction, describe, invalid, isMap, isPlainObject } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import type { KeepOptions } from '../engine/async-run.js';
import { outsideScopes } from '../values/scope.js';
import { createSkeleton, type Skeleton } from '../values/skeleton.js';
import { refuseSurplus } from '../base/surplus.js';
import { checkDepth, mapTree } from '../base/tree.js';
import { SkeletonPromise, Value, type Result, type Runnable } from '../values/classes.js';
import { slot, tensor } from './creation.js';
import { QuantizedMatrix } from './quantization.js';
import { generatorOf, Stream, streamOf, whileTracing, type Rng } from './random.js';

const MAX_TRACES = 64;
// What traces may hold that were made for one number, and have not been called again.
const MAX_UNREPEATED_BYTES = 16 * 2 ** 20;

/** What a compiled function takes where the traced one takes `T`. */
export type CompiledInput<T> = T extends Rng | QuantizedMatrix
  ? T
  : T extends { readonly dtype: infer D extends DType }
    ? Runnable<D>
    : T extends ReadonlyMap<infer K, infer V>
      ? ReadonlyMap<K, CompiledInput<V>>
      : T extends object
        ? { readonly [K in keyof T]: CompiledInput<T[K]> }
        : T;

/** What a compiled function gives where the traced one gives `T`. */
export type CompiledOutput<T, Keeps extends boolean = false> = T extends {
  readonly dtype: infer D extends DType;
}
  ? Result<D, Keeps>
  : T extends ReadonlyMap<infer K, infer V>
    ? Map<K, CompiledOutput<V, Keeps>>
    : T extends object
      ? { -readonly [K in keyof T]: CompiledOutput<T[K], Keeps> }
      : T;

/** What `compile` gives. A call runs on the CPU, and returns its results at once. */
export interface Compiled<Inputs extends unknown[], Returned> {
  (...inputs: { [K in keyof Inputs]: CompiledInput<Inputs[K]> }): CompiledOutput<Returned>;
  /** Like a call with these arguments, but it may use the GPU, and lets the event loop turn. */
  runAsync<Keeps extends boolean = false>(
    inputs: Readonly<{ [K in keyof Inputs]: CompiledInput<Inputs[K]> }>,
    options?: KeepOptions<Keeps>,
  ): Promise<CompiledOutput<Returned, NoInfer<Keeps>>>;
}

const mapLeaves = (tree: unknown, replace: (leaf: unknown) => unknown): unknown =>
  tree instanceof Output ? replace(tree) : mapTree('compile', tree, replace);

const isPrimitive = (leaf: unknown): boolean =>
  leaf === null || !['object', 'function', 'symbol'].includes(typeof leaf);

function refuse(role: string, leaf: unknown): never {
  throw new OpError(
    'InvalidArgument',
    `compile: ${role} may hold tensors and primitive values, in arrays, plain objects and Maps, but not ${describe(leaf)}`,
  );
}

/** Stands in a traced result for one of the skeleton's outputs. */
class Output {
  constructor(readonly index: number) {}
}

interface Trace {
  skeleton: Skeleton<readonly DType[]>;
  results: unknown;
  /** How far a call moves each of its generators. */
  advances: bigint[];
  /** Equal for traces that differ in their numbers alone. */
  form: string;
  isRepeated: boolean;
}

// A quantised matrix is a constant of the trace, so each has traces of its own.
const serialNumbers = new WeakMap<QuantizedMatrix, number>();
let matricesSeen = 0;

/** The arguments of one call, as far as they decide the trace. */
class Signature {
  readonly values: Value[] = [];
  readonly streams: Stream[] = [];
  form = '';
  numbers = '';

  add(item: unknown, depth: number): void {
    checkDepth('compile', depth);
    if (item instanceof Value) {
      const value = item as Value;
      this.values.push(value);
      this.form += `${value.isNumber ? 'scalar' : value.dtype} ${value.shape.join()};`;
    } else if (typeof item === 'number') {
      this.form += '#';
      this.numbers += Object.is(item, -0) ? '-0,' : `${item},`;
    } else if (Array.isArray(item)) {
      this.form += '[';
      for (const entry of item) this.add(entry, depth + 1);
      this.form += ']';
    } else if (isPlainObject(item)) {
      this.form += '{';
      for (const key of Object.keys(item)) {
        this.form += `${key.length}:${key}`;
        this.add(item[key], depth + 1);
      }
      this.form += '}';
    } else if (isMap(item)) {
      this.form += '<';
      for (const [key, entry] of item) {
        if (!isPrimitive(key)) throw invalid('compile', "a Map's keys", 'primitive values', key);
        this.add([key, entry], depth);
      }
      this.form += '>';
    } else if (item instanceof QuantizedMatrix) {
      if (!serialNumbers.has(item)) serialNumbers.set(item, matricesSeen++);
      this.form += `matrix ${serialNumbers.get(item)};`;
    } else if (streamOf(item)) {
      const stream = streamOf(item) as Stream;
      if (!this.streams.includes(stream)) this.streams.push(stream);
      this.form += `rng ${this.streams.indexOf(stream)};`;
    } else {
      const text = isPrimitive(item) ? String(item) : refuse('arguments', item);
      this.form += `${typeof item} ${text.length}:${text}`;
    }
  }
}

function trace(
  fn: (...inputs: unknown[]) => unknown,
  inputs: unknown[],
  signature: Signature,
): Trace {
  const slots: Value[] = [];
  // What `fn` makes is not disposed, since it may keep some of it for its later traces.
  return outsideScopes(() => {
    const streams = signature.streams.map(() => new Stream(0n, slot([], 'u128')));
    const generators = streams.map(generatorOf);
    try {
      const traced = mapLeaves(inputs, (leaf) => {
        if (leaf instanceof Value) return slots[slots.push((leaf as Value).toSlot()) - 1];
        const stream = streamOf(leaf);
        return stream ? generators[signature.streams.indexOf(stream)] : leaf;
      });
      slots.push(...streams.map(({ start }) => start as Value));
      const outputs: Value[] = [];
      const returned = whileTracing(() => fn(...(traced as unknown[])));
      const results = mapLeaves(returned, (leaf) => {
        if (leaf instanceof Value) return new Output(outputs.push(leaf as Value) - 1);
        return isPrimitive(leaf) ? leaf : refuse('results', leaf);
      });
      const advances = streams.map(({ offset }) => offset);
      const { form } = signature;
      return {
        skeleton: createSkeleton(outputs, slots),
        results,
        advances,
        form,
        isRepeated: false,
      };
    } finally {
      for (const placeholder of slots) placeholder.dispose();
    }
  });
}

/** The traces of one function, in order of last use. */
class Traces {
  readonly #byKey = new Map<string, Trace>();
  #latestKey: string | undefined;

  find(key: string): Trace | undefined {
    const found = this.#byKey.get(key);
    if (!found) return undefined;
    found.isRepeated = true;
    if (key !== this.#latestKey) this.#byKey.delete(key);
    this.#byKey.set((this.#latestKey = key), found);
    return found;
  }

  add(key: string, added: Trace): Trace {
    if (this.#byKey.size === MAX_TRACES) this.#drop(this.#byKey.keys().next().value as string);
    if (added.skeleton.ownBytes > 0) this.#dropUnrepeated(added.form);
    this.#byKey.set((this.#latestKey = key), added);
    return added;
  }

  // A number that changes at every call would otherwise leave 64 copies of `weights.mul(number)`.
  #dropUnrepeated(form: string): void {
    let bytes = 0;
    for (const [key, known] of [...this.#byKey].reverse()) {
      if (known.isRepeated || known.form !== form) continue;
      bytes += known.skeleton.ownBytes;
      if (bytes > MAX_UNREPEATED_BYTES) this.#drop(key);
    }
  }

  #drop(key: string): void {
    this.#byKey.get(key)?.skeleton.dispose();
    this.#byKey.delete(key);
  }
}

interface Call {
  traced: Trace;
  values: Runnable[];
  streams: Stream[];
}

const advanceStreams = ({ traced, streams }: Call): void =>
  streams.forEach((stream, at) => (stream.offset += traced.advances[at]));

const resultsOf = ({ traced }: Call, outputs: readonly Runnable[]): unknown =>
  mapLeaves(traced.results, (leaf) => (leaf instanceof Output ? outputs[leaf.index] : leaf));

/**
 * Returns a function that traces `fn` once for each combination of input shapes, dtypes and
 * primitive values, and otherwise only runs the plan. `scalar()` makes a number a run-time input.
 * An `rng` among the arguments advances with each call.
 * Whatever `fn` captures is frozen as it was when it was traced.
 */
export function compile<Inputs extends unknown[], Returned>(
  fn: (...inputs: Inputs) => Returned,
): Compiled<Inputs, Returned>;
export function compile(fn: (...inputs: unknown[]) => unknown): unknown {
  refuseSurplus('compile', arguments, 1);
  checkFunction('compile', 'the argument', fn);
  const traces = new Traces();

  /** Nothing inside another trace, of which the call becomes a part. */
  function prepare(inputs: unknown[]): Call | undefined {
    const signature = new Signature();
    signature.add(inputs, 0);
    const { values, streams, form, numbers } = signature;
    if (
      values.some((value) => value instanceof SkeletonPromise) ||
      streams.some(({ isTraced }) => isTraced)
    )
      return;
    const key = form + numbers;
    const traced = traces.find(key) ?? traces.add(key, trace(fn, inputs, signature));
    for (const { offset } of streams) values.push(tensor(offset, { dtype: 'u128' }));
    return { traced, values: values as Runnable[], streams };
  }

  const compiled = (...inputs: unknown[]): unknown => {
    const call = prepare(inputs);
    if (!call) return fn(...inputs);
    const outputs = call.traced.skeleton.run(call.values);
    advanceStreams(call);
    return resultsOf(call, outputs);
  };
  compiled.runAsync = async function (inputs: unknown, options?: KeepOptions): Promise<unknown> {
    const operation = 'runAsync';
    refuseSurplus(operation, arguments, 2);
    if (!Array.isArray(inputs)) throw invalid(operation, 'the arguments', 'an array', inputs);
    const call = prepare(inputs);
    if (!call)
      throw new OpError(
        'InvalidArgument',
        `${operation}: inside another trace, call the function itself`,
      );
    const outputs = call.traced.skeleton.runAsync(call.values, options);
    // At once, so that calls which overlap draw different numbers.
    advanceStreams(call);
    return resultsOf(call, await outputs);
  };
  return compiled;
}
