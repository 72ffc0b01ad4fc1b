// Symbolic sizes.
import { invalid, isPlainObject } from '../base/arguments.js';
import { checked, results, Tag } from '../engine/exchange.js';
import { send } from '../engine/sending.js';
import { engine, lastMessage, type SizeOperation } from '../engine/native.js';
import { SizeReference } from '../engine/references.js';
import { OpError } from '../base/errors.js';
import { guardMethods, refuseSurplus } from '../base/surplus.js';

/** The size of an axis. */
export type Size = number | Dim;

const NAME = /^[\p{L}_][\p{L}\p{N}_]{0,49}$/u;

// One object for each, so that equal sizes are `===`.
const interned: Dim[] = [];

/** Reads the size at `at` in the exchange. */
export function readSize(at: number): Size {
  const number = results()[at + 1];
  return results()[at] === Number(Tag.Symbol)
    ? (interned[number] ??= new Dim(true, number))
    : number;
}

function compute(
  operation: SizeOperation | 'symbol' | 'substitute',
  items: unknown[],
  caller: string = operation,
): Size {
  send(caller, items);
  checked(caller, engine(caller).native.Sizes[operation]());
  return readSize(0);
}

const asDim = (size: Size): Dim => (typeof size === 'number' ? new Dim(false, size) : size);

/** A size that is bound when a skeleton runs: a polynomial in named symbols. Make one with `dim`. */
export class Dim extends SizeReference {
  /** This size plus another. */
  add(other: Size): Dim {
    return asDim(compute('add', [this, other]));
  }

  /** This size less another. */
  sub(other: Size): Dim {
    return asDim(compute('sub', [this, other]));
  }

  /** This size times another. */
  mul(other: Size): Dim {
    return asDim(compute('mul', [this, other]));
  }

  /** This size divided by a constant, rounded down. */
  floorDiv(divisor: number): Dim {
    return asDim(compute('floorDiv', [this, divisor]));
  }

  /** This size divided by a constant, rounded up. */
  ceilDiv(divisor: number): Dim {
    return asDim(compute('ceilDiv', [this, divisor]));
  }

  /** The remainder of `floorDiv`. */
  mod(divisor: number): Dim {
    return asDim(compute('mod', [this, divisor]));
  }

  /** The size, given a value for each of its symbols. */
  evaluate(sizes?: Readonly<Record<string, number>>): number {
    if (sizes !== undefined && !isPlainObject(sizes))
      throw invalid('evaluate', 'the sizes', 'a plain object', sizes);
    const size = compute('substitute', [this, Object.entries(sizes ?? {})], 'evaluate');
    if (typeof size === 'number') return size;
    throw new OpError('InvalidArgument', `evaluate: ${size.toString()} is left without a value`);
  }

  /** The size as a formula. */
  override toString(): string {
    send('toString', [this]);
    const { Sizes } = engine().native;
    checked('toString', Sizes.spell());
    return lastMessage();
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** @internal */
  toJSON(): string {
    return this.toString();
  }

  /** @internal */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new OpError(
      'InvalidArgument',
      `the size ${this.toString()} is not a JavaScript number; in place of an operator use a method such as add(), sub() or mul(), or evaluate() it`,
    );
  }
}

guardMethods(Dim.prototype, ['toJSON']);

/** The symbolic size with this name. The same name is the same size everywhere. */
export function dim(name: string): Dim {
  refuseSurplus('dim', arguments, 1);
  if (typeof name !== 'string' || !NAME.test(name)) {
    throw invalid(
      'dim',
      'the name',
      'up to 50 letters, digits and underscores, not starting with a digit',
      name,
    );
  }
  return asDim(compute('symbol', [name], 'dim'));
}
