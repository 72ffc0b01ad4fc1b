// Turns a function of tensors into one that replays a skeleton.
import { checkFunction, describe, isPlainObject } from './arguments.js';
import { tensor } from './creation.js';
import type { DType } from './dtype.js';
import { build } from './engine/calls.js';
import { OpError } from './errors.js';
import { outsideScopes, scope } from './scope.js';
import { intoSkeleton, type Skeleton } from './skeleton.js';
import { SkeletonPromise, SLOTS, Value, type Runnable, type Tensor } from './values/classes.js';

const MAX_TRACES = 64;
const MAX_DEPTH = 64;

/** What a compiled function takes where the traced one takes `T`. */
export type CompiledInput<T> = T extends { readonly dtype: infer D extends DType }
  ? Runnable<D> | ('f64' extends D ? number : never)
  : T extends object
    ? { readonly [K in keyof T]: CompiledInput<T[K]> }
    : T;

/** What a compiled function gives where the traced one gives `T`. */
export type CompiledOutput<T> = T extends { readonly dtype: infer D extends DType }
  ? Tensor<D>
  : T extends object
    ? { -readonly [K in keyof T]: CompiledOutput<T[K]> }
    : T;

/** Copies nested arrays and plain objects, with `replace` applied to everything else in them. */
function mapLeaves(tree: unknown, replace: (leaf: unknown) => unknown, depth = 0): unknown {
  if (depth > MAX_DEPTH) {
    throw new OpError(
      'InvalidArgument',
      `compile: arguments and results may nest ${MAX_DEPTH} deep, and not in a cycle`,
    );
  }
  if (Array.isArray(tree)) return tree.map((item) => mapLeaves(item, replace, depth + 1));
  if (!isPlainObject(tree)) return replace(tree);
  return Object.fromEntries(
    Object.entries(tree).map(([key, item]) => [key, mapLeaves(item, replace, depth + 1)]),
  );
}

const isPrimitive = (leaf: unknown): boolean =>
  leaf === null || !['object', 'function', 'symbol'].includes(typeof leaf);

function refuse(role: string, leaf: unknown): never {
  throw new OpError(
    'InvalidArgument',
    `compile: ${role} may hold tensors and primitive values, in arrays and plain objects, but not ${describe(leaf)}`,
  );
}

/** Stands in a traced result for one of the skeleton's outputs. */
class Output {
  constructor(readonly index: number) {}
}

interface Trace {
  skeleton: Skeleton<readonly DType[]>;
  results: unknown;
}

let tracingDepth = 0;

/** Whether a compiled function is being traced. */
export const isTracing = (): boolean => tracingDepth > 0;

function whileTracing<T>(fn: () => T): T {
  tracingDepth++;
  try {
    return fn();
  } finally {
    tracingDepth--;
  }
}

function trace(fn: (...inputs: unknown[]) => unknown, inputs: unknown[]): Trace {
  return scope(() => {
    const slots: ReturnType<Value['toSlot']>[] = [];
    const traced = mapLeaves(inputs, (leaf) => {
      if (typeof leaf === 'number') slots.push(build(SLOTS, 'numberSlot', []));
      else if (leaf instanceof Value) slots.push((leaf as Value).toSlot());
      else return leaf;
      return slots.at(-1);
    });
    const outputs: Value[] = [];
    // What `fn` makes is not disposed, since it may keep some of it for its later traces.
    const returned = outsideScopes(() => whileTracing(() => fn(...(traced as unknown[]))));
    const results = mapLeaves(returned, (leaf) => {
      if (leaf instanceof Value) return new Output(outputs.push(leaf as Value) - 1);
      return isPrimitive(leaf) ? leaf : refuse('results', leaf);
    });
    return { skeleton: outsideScopes(() => intoSkeleton(outputs, slots)), results };
  });
}

/**
 * Returns a function that traces `fn` once for each combination of input shapes and dtypes, and
 * otherwise only runs the plan. Numbers are run-time inputs. Other primitive arguments are part of
 * the combination, and whatever `fn` captures is frozen as it was when it was traced.
 */
export function compile<Inputs extends unknown[], Result>(
  fn: (...inputs: Inputs) => Result,
): (...inputs: { [K in keyof Inputs]: CompiledInput<Inputs[K]> }) => CompiledOutput<Result>;
export function compile(fn: (...inputs: unknown[]) => unknown): (...inputs: unknown[]) => unknown {
  checkFunction('compile', 'the argument', fn);
  // In order of last use.
  const traces = new Map<string, Trace>();

  return (...inputs) => {
    const leaves: (Value | number)[] = [];
    const signature = mapLeaves(inputs, (leaf) => {
      if (typeof leaf === 'number' || leaf instanceof Value) leaves.push(leaf as Value | number);
      if (leaf instanceof Value) return `${(leaf as Value).dtype} ${leaf.shape.join()}`;
      if (typeof leaf === 'number') return 'number';
      return isPrimitive(leaf) ? `${typeof leaf} ${String(leaf)}` : refuse('arguments', leaf);
    });
    // Inside another trace, it becomes part of that one.
    if (leaves.some((leaf) => leaf instanceof SkeletonPromise)) return fn(...inputs);

    const key = JSON.stringify(signature);
    const traced = traces.get(key) ?? trace(fn, inputs);
    traces.delete(key);
    traces.set(key, traced);
    for (const [oldest, { skeleton }] of traces) {
      if (traces.size <= MAX_TRACES) break;
      skeleton.dispose();
      traces.delete(oldest);
    }
    const outputs = scope(() =>
      traced.skeleton.run(
        leaves.map((leaf) => (typeof leaf === 'number' ? tensor(leaf) : (leaf as Runnable))),
      ),
    );
    return mapLeaves(traced.results, (leaf) =>
      leaf instanceof Output ? outputs[leaf.index] : leaf,
    );
  };
}
