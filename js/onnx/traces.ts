// The skeletons of one model. Each serves as many input sizes as it can.
import { OpError } from '../base/errors.js';
import { plus, type Term } from '../ops/composite.js';
import { slot } from '../ops/creation.js';
import type { DType } from '../base/dtype.js';
import { dim, type Size } from '../values/dim.js';
import { outsideScopes, scope } from '../values/scope.js';
import { createSkeleton, type Skeleton } from '../values/skeleton.js';
import type { Port } from './ports.js';
import { UNKNOWABLE } from './values/data.js';
import { Assumptions, assuming } from './values/sizes.js';

const MAX_TRACES = 32;

export type ModelSkeleton = Skeleton<readonly DType[]>;

/** From the most general. With `'sums'`, a mask's length may be the past's plus the new tokens'. */
const GENERALITIES = ['symbols', 'sums', 'exact'] as const;
type Generality = (typeof GENERALITIES)[number];

interface Pattern {
  shapes: Size[][];
  examples: Record<string, number>;
  key: string;
}

const SYMBOLS: Size[] = [];

/** Sizes that are equal now share a symbol, and 0 and 1, which broadcast, stay as they are. */
function patternOf(
  ports: readonly Port[],
  inputs: readonly Term[],
  generality: Generality,
): Pattern {
  const varies = (at: number, axis: number): boolean =>
    generality !== 'exact' && typeof ports[at].shape?.[axis] !== 'number';
  const varying = inputs.flatMap(({ shape }, at) =>
    shape.filter((_, axis) => varies(at, axis)),
  ) as number[];
  const sizes = new Map<number, [Size, string]>([0, 1].map((size) => [size, [size, `${size}`]]));
  const examples: Record<string, number> = {};
  for (const size of generality === 'sums' ? varying.sort((a, b) => a - b) : varying) {
    if (sizes.has(size)) continue;
    const term =
      generality === 'sums' &&
      [...sizes.keys()].findLast((each) => size > 2 && sizes.has(size - each));
    const [a, b] = term ? [sizes.get(term), sizes.get(size - term)] : [];
    const name = `size${sizes.size}`;
    examples[name] = size;
    sizes.set(
      size,
      a && b
        ? [plus(a[0], b[0]), `(${a[1]}+${b[1]})`]
        : [(SYMBOLS[sizes.size] ??= dim(name)), name],
    );
  }
  const entries = inputs.map(({ shape }, at) =>
    shape.map(
      (size, axis) =>
        (varies(at, axis) && sizes.get(size as number)) || ([size, `${size as number}`] as const),
    ),
  );
  const key = entries
    .map(
      (shape, at) =>
        `${ports[at].name.length}:${ports[at].name}${shape.map(([, text]) => text).join()}`,
    )
    .join(';');
  return { shapes: entries.map((shape) => shape.map(([size]) => size)), examples, key };
}

interface Trace {
  key: string;
  skeleton: ModelSkeleton;
}

export class Traces {
  /** The most recently used first. */
  private readonly traces: Trace[] = [];
  /** The patterns that were too general for a trace, at sizes for which a narrower one was not. */
  private readonly hopeless = new Set<string>();
  private dependsOnElements = false;
  /** The names and shapes of the last inputs, which the first trace took. */
  private latest = '';

  constructor(private readonly evaluate: (ports: readonly Port[], slots: Term[]) => Term[]) {}

  /** A skeleton that takes these inputs, or undefined if the graph depends on their elements. */
  skeletonFor(ports: readonly Port[], inputs: readonly Term[]): ModelSkeleton | undefined {
    if (this.dependsOnElements) return;
    const signature = inputs.map(({ shape }, at) => `${ports[at].name}[${shape.join()}]`).join();
    if (signature === this.latest && this.traces.length > 0) return this.traces[0].skeleton;
    this.latest = '';
    let failure: unknown;
    const tried: string[] = [];
    for (const generality of GENERALITIES) {
      const pattern = patternOf(ports, inputs, generality);
      if (generality !== 'exact' && (this.hopeless.has(pattern.key) || tried.includes(pattern.key)))
        continue;
      try {
        const trace =
          this.traces.find(
            ({ key, skeleton }) => key === pattern.key && skeleton.accepts(inputs),
          ) ?? this.add(pattern, ports, inputs);
        for (const key of tried) this.hopeless.add(key);
        this.traces.unshift(...this.traces.splice(this.traces.indexOf(trace), 1));
        this.latest = signature;
        return trace.skeleton;
      } catch (error) {
        if (!(error instanceof OpError)) throw error;
        failure = error;
        tried.push(pattern.key);
      }
    }
    if (failure !== UNKNOWABLE) throw failure;
    this.dependsOnElements = true;
  }

  private add(
    { shapes, examples, key }: Pattern,
    ports: readonly Port[],
    inputs: readonly Term[],
  ): Trace {
    const skeleton = outsideScopes(() =>
      scope((): ModelSkeleton => {
        const slots = shapes.map((shape, at) => slot(shape, inputs[at].dtype));
        const assumptions = new Assumptions(examples);
        const [first, ...rest] = assuming(assumptions, () => this.evaluate(ports, slots));
        return createSkeleton([assumptions.guard(first), ...rest], slots);
      }),
    );
    if (!skeleton.accepts(inputs))
      throw new OpError('SlotMismatch', 'run: the sizes do not fit the model');
    if (this.traces.unshift({ key, skeleton }) > MAX_TRACES) this.traces.pop()?.skeleton.dispose();
    return this.traces[0];
  }
}
