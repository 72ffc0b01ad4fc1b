// The values that users build a computation from.
import '../../methods.js';
import { invalid, isPlainObject } from '../../base/arguments.js';
import { isComplexScalar } from '../../base/dtype.js';
import type { Dim } from '../../values/dim.js';
import { OpError } from '../../base/errors.js';
import { guardMethods, refuseSurplus } from '../../base/surplus.js';
import type { RealScalar } from '../../values/value-base.js';
import { Value, type Runnable, type Tensor } from '../../values/classes.js';
import type { Axes, Range } from '../../ops/layout.js';
import { isScalar } from './encoding.js';
import { FORWARDED, type Forwarded } from './forwarded.js';
import { building, Held, refuse, refuseOperand } from './held.js';
import { keep, KeptValue } from './kept.js';
import { reveal } from './moves.js';
import { Opaque } from './opaque.js';
import type { Host, Placement } from './placements.js';
import { mapArguments, operatePlain } from './plain-operations.js';
import { operateShared } from './shared/operations.js';
import { refuseOtherDType, type SecureType } from './types.js';

/** What may stand beside a secure value. A scalar is public. */
export type SecureOperand = SecureValue | RealScalar;

type Placed<T> = T extends Pick<Value, 'strides'> ? SecureValue : Exclude<T, Dim>;
// An argument with secure values in place of tensors, among its options too.
type Secured<T> = T extends Pick<Value, 'strides'> | Dim | readonly unknown[] | ArrayBufferView
  ? Placed<T>
  : { [K in keyof T]: Placed<T[K]> };
type SecuredAll<P> = { [I in keyof P]: Secured<P[I]> };

type Ordinary = Value<Tensor['dtype'], false>;

/** The methods of a tensor, over secure values. A shared value refuses those that it lacks. */
export type SecureOperations = {
  [K in Exclude<Forwarded, 'cast' | 'slice' | 'sum'>]: Ordinary[K] extends (
    ...items: infer P
  ) => infer R
    ? (
        ...items: SecuredAll<P>
      ) => R extends readonly unknown[] ? [SecureValue, SecureValue] : SecureValue
    : never;
};

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging -- installed below */
export interface SecureValue extends SecureOperations {
  /** Converts to another type, which only at a host or on a constant may be a dtype. Fixed point refuses what it cannot hold. */
  cast(type: SecureType): SecureValue;
  /** Selects by one range for each axis. */
  slice(...ranges: Range[]): SecureValue;
  /** Adds along the given axes, or all of them. */
  sum(axis?: Axes, options?: { keepDims?: boolean }): SecureValue;
}

/** A value at a placement. It holds no data: it only describes a step of a computation. */
export class SecureValue extends Opaque {
  readonly #held: Held;

  /** @internal */
  constructor(held: Held) {
    super();
    this.#held = held;
  }

  /** @internal */
  static heldBy(value: unknown): Held | undefined {
    return value instanceof SecureValue ? value.#held : undefined;
  }

  /** Who holds it, and how. */
  get placement(): Placement {
    return this.#held.placement;
  }

  /** The type of its elements. */
  get type(): SecureType {
    return this.#held.type;
  }

  /** Its shape, which is public. */
  get shape(): readonly number[] {
    return this.#held.shape;
  }

  /** The number of axes. */
  get rank(): number {
    return this.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return this.#held.parts[0].size as number;
  }

  /** Opens this to one host. Nothing else lets a host see a secret. */
  reveal(receiver: Host): SecureValue {
    if ((receiver as Partial<Placement> | undefined)?.kind !== 'host')
      throw invalid('reveal', 'the receiver', 'a host', receiver);
    return new SecureValue(building(() => reveal(this.#held, receiver)));
  }

  /** As an output, gives each member its `Shares` of this, for an input of a later run. */
  keep(): KeptValue {
    return new KeptValue(building(() => keep(this.#held)));
  }

  /** The type, shape and placement. */
  override toString(): string {
    return `SecureValue ${String(this.#held)}`;
  }
}

guardMethods(SecureValue.prototype);

/** The divisor is public, so there is no reason to wait for a run. */
function checkDivisor(operation: string, divisor: unknown): void {
  if (!['div', 'floorDiv', 'mod'].includes(operation)) return;
  if (isScalar(divisor) && Number(divisor) === 0)
    throw new OpError('DivisionByZero', `${operation}: the divisor is the scalar 0`);
  if (!(divisor instanceof Held) || divisor.placement.kind !== 'mirrored') return;
  if ((divisor.parts[0] as Runnable).equal(0).any().item())
    throw new OpError(
      'DivisionByZero',
      `${operation}: the divisor is a constant that holds a zero`,
    );
}

function operate(operation: string, given: readonly unknown[]): SecureValue | SecureValue[] {
  if (
    given.flatMap((item) => (isPlainObject(item) ? [item, item.value] : item)).some(isComplexScalar)
  )
    refuseOtherDType(operation, 'c128');
  const operands: Held[] = [];
  const items = mapArguments(given, (item) => {
    const held = SecureValue.heldBy(item);
    if (held) operands.push(held);
    return held ?? item;
  });
  const built = building(() => {
    checkDivisor(operation, items[1]);
    const operateThere = operands.some((x) => x.isShared) ? operateShared : operatePlain;
    const results = operateThere(operation, operands, items);
    if ([results].flat().some((x) => x.shape.some((size) => typeof size !== 'number')))
      refuse(operation, 'a secure value cannot have a symbolic shape');
    return results;
  });
  return built instanceof Held ? new SecureValue(built) : built.map((x) => new SecureValue(x));
}

for (const name of FORWARDED) {
  const most = name === 'slice' ? Infinity : Value.prototype[name].length;
  Object.defineProperty(SecureValue.prototype, name, {
    value(this: SecureValue, ...items: unknown[]) {
      refuseSurplus(name, items, most);
      return operate(name, [this, ...items]);
    },
    configurable: true,
    writable: true,
  });
}

function join(operation: string, values: readonly SecureValue[], axis?: number): SecureValue {
  if (!Array.isArray(values) || values.length === 0)
    throw invalid(operation, 'the list', 'an array of at least one secure value', values);
  for (const value of values) if (!(value instanceof SecureValue)) refuseOperand(operation, value);
  return operate(operation, [values, axis]) as SecureValue;
}

/** Joins secure values along an axis that they have. */
export function concat(values: readonly SecureValue[], axis?: number): SecureValue {
  refuseSurplus('concat', arguments, 2);
  return join('concat', values, axis);
}

/** Joins secure values of one shape along a new axis. */
export function stack(values: readonly SecureValue[], axis?: number): SecureValue {
  refuseSurplus('stack', arguments, 2);
  return join('stack', values, axis);
}
