// A model's inputs and outputs, and the check of what is given for them.
import { describe, isMap, isPlainObject } from '../base/arguments.js';
import { typeText, type DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { quote } from '../io/loading.js';
import { isList } from '../ops/array-operands.js';
import { composite, type Term } from '../ops/composite.js';
import { tensor } from '../ops/creation.js';
import { canCast } from '../ops/promotion.js';
import { SkeletonPromise, Value, type Runnable } from '../values/classes.js';
import { dim, type Size } from '../values/dim.js';
import type { Numbers, RealScalar } from '../values/value-base.js';
import { dtypeOf, isNibbles, typeName } from './element-types.js';
import type { PortMessage } from './file/messages.js';
import { isFloat } from './values/data.js';

/** An input or an output of a model. */
export interface Port {
  /** Its key in what a run takes or gives. */
  readonly name: string;
  /** The type of its elements. */
  readonly dtype: DType;
  /** A size that may vary is a `Dim`. It is undefined if the model does not state a rank. */
  readonly shape: readonly Size[] | undefined;
}

/** Values by name. Arrays and numbers are given the dtype that the model wants. */
export type ModelInputs =
  Readonly<Record<string, Numbers | RealScalar>> | ReadonlyMap<string, Numbers | RealScalar>;

const symbolFor = (text: string): Size =>
  dim(
    [...text.replace(/[^\p{L}\p{N}]+/gu, '_').replace(/^(?=\p{N})/u, '_')]
      .slice(-50)
      .join('')
      .replace(/^\p{N}/u, '_'),
  );

export function portOf({ name = '', type }: PortMessage, unsupported: Set<string>): Port {
  const elements = type?.tensor?.type;
  const dtype = isNibbles(elements) ? undefined : dtypeOf(elements);
  if (!dtype)
    unsupported.add(
      `inputs or outputs ${type?.tensor ? `of ${typeName(elements)}` : 'that are not tensors'}`,
    );
  const stated = type?.tensor?.shape;
  const shape =
    stated &&
    (stated.dims ?? []).map(({ size = -1n, symbol }, axis) =>
      size >= 0 ? Number(size) : symbolFor(symbol || `${name}_${axis}`),
    );
  return Object.freeze({ name, dtype: dtype as DType, shape: shape && Object.freeze(shape) });
}

/** `ports` are the only names allowed. */
export function entriesOf(
  label: string,
  what: string,
  given: unknown,
  ports: ReadonlyMap<string, unknown>,
): Map<string, unknown> {
  const names = (): string =>
    [...ports.keys()].slice(0, 20).map(quote).join(', ') + (ports.size > 20 ? ', …' : '');
  if (!isMap(given) && !isPlainObject(given))
    throw new OpError(
      'InvalidArgument',
      `${label}: the ${what}s must be an object or a Map with keys among ${names()}, got ${describe(given)}`,
    );
  const entries = (isMap(given) ? given : new Map(Object.entries(given))) as Map<string, unknown>;
  for (const name of entries.keys()) {
    if (!ports.has(name))
      throw new OpError(
        'InvalidArgument',
        `${label}: the model has no ${what} ${quote(String(name))}; it has ${names()}`,
      );
  }
  return entries;
}

/** A float rounds to another. Any other conversion must keep every value. */
function converted(x: Term, dtype: DType): Term | undefined {
  if (x.dtype === dtype) return x;
  const y = x.cast(dtype);
  if (isFloat(y) || canCast(x.dtype, dtype)) return y;
  return !(x instanceof SkeletonPromise) && (y.equal(x).all() as Value as Runnable).item()
    ? y
    : undefined;
}

/** `given` as a value that fits `port`. */
export function fitted(label: string, { name, dtype, shape }: Port, given: unknown): Term {
  const isData = isList(given) || ['number', 'bigint', 'boolean'].includes(typeof given);
  const wanted = (): string =>
    `${label}: ${quote(name)} must be ${typeText({ dtype, shape: shape ?? ['...'] })}`;
  if (!isData && !(given instanceof Value))
    throw new OpError('InvalidArgument', `${wanted()}, got ${describe(given)}`);
  const x = isData
    ? composite<Term>(`${label}: ${quote(name)}`, () =>
        tensor(given as number[], Array.isArray(given) ? { dtype } : {}),
      )
    : (given as Term);
  const fits =
    !shape ||
    (x.rank === shape.length &&
      shape.every((size, axis) => typeof size !== 'number' || size === x.shape[axis]));
  const y = fits ? converted(x, dtype) : undefined;
  if (y) return y;
  throw new OpError(
    'SlotMismatch',
    `${wanted()}, got ${typeText(x)}${fits ? `, whose values ${dtype} may not hold` : ''}`,
  );
}
