// Who holds a value: one host, or several in one of three ways.
import { invalid } from '../../base/arguments.js';
import { tensor } from '../../ops/creation.js';
import { OpError } from '../../base/errors.js';
import { guardMethods, refuseSurplus } from '../../base/surplus.js';
import type { RealScalar } from '../../values/value-base.js';
import { Runnable } from '../../values/classes.js';
import { checkDeclaredRange, type InputOptions } from './bounds.js';
import { checkScalarShows, isScalar, scalarShare } from './encoding.js';
import { building, refuse, refuseOperand } from './held.js';
import { declareSharedInput } from './kept.js';
import { declareInput, mirror, share } from './moves.js';
import {
  checkType,
  isFixed,
  isSharedType,
  plainDTypeOf,
  sharedTypeOf,
  type SecureType,
} from './types.js';
import { SecureValue } from './value.js';

/** Where a value is. Two placements of one kind over the same names, in order, are the same. */
export abstract class Placement {
  /** @internal */
  constructor(
    /** How its hosts hold a value. */
    readonly kind: 'host' | 'mirrored' | 'additive' | 'replicated',
    /** The names of its hosts. */
    readonly names: readonly string[],
  ) {
    Object.freeze(names);
  }

  /** @internal */
  equals({ kind, names }: Placement): boolean {
    return kind === this.kind && names.every((name, index) => name === this.names[index]);
  }

  /** Its kind and its hosts. */
  toString(): string {
    return `${this.kind}(${this.names.join(', ')})`;
  }
}

const isListOf = (list: unknown, accepts: (item: unknown) => boolean): boolean =>
  Array.isArray(list) && Array.from<unknown>(list).every(accepts);

function checkName(operation: string, name: unknown): void {
  if (typeof name !== 'string' || name === '')
    throw invalid(operation, 'the name', 'a string that is not empty', name);
}

function checkInput(name: string, given: number | readonly number[], type: SecureType) {
  const shape = typeof given === 'number' ? [given] : given;
  checkName('input', name);
  if (!isListOf(shape, (size) => Number.isInteger(size) && (size as number) >= 0))
    throw invalid('input', 'the shape', 'an array of whole numbers', shape);
  return { name, type: checkType('input', type), shape: [...shape] };
}

/** One party, which computes on plain values. */
export class Host extends Placement {
  /** The name by which sessions and transports know it. */
  get name(): string {
    return this.names[0];
  }

  /** A value that only this host's process supplies, and that no other sees. It checks the `range`. */
  input(
    name: string,
    shape: number | readonly number[],
    type: SecureType,
    options?: InputOptions,
  ): SecureValue {
    const input = { ...checkInput(name, shape, type), owner: this.name };
    const range = checkDeclaredRange(type, options);
    return new SecureValue(building(() => declareInput(this, input, range)));
  }
}

/** Whether a tensor of this dtype may stand for values of the type. */
export const suitsType = (type: SecureType, { dtype }: Runnable): boolean =>
  isFixed(type) ? dtype.startsWith('f') : dtype === plainDTypeOf(type);

/** Three hosts that all know the same values. */
export class Mirrored extends Placement {
  /** A public value. It is part of the program, so every process must give the same one. */
  constant(values: Runnable | RealScalar, type: SecureType): SecureValue {
    checkType('constant', type);
    const asTensor = (): Runnable => {
      if (values instanceof Runnable) return values;
      if (!isScalar(values))
        throw invalid('constant', 'the values', 'a tensor or a scalar', values);
      if (isFixed(type)) checkScalarShows('constant', type, values);
      return isSharedType(type) && !isFixed(type)
        ? (scalarShare('constant', type, values) as Runnable)
        : tensor(values, { dtype: plainDTypeOf(type) });
    };
    const held = building(() => {
      const x = asTensor();
      if (suitsType(type, x)) return mirror('constant', this, type, x);
      throw new OpError(
        'UnsupportedDType',
        `constant: ${String(type)} needs a tensor of ${isFixed(type) ? 'floats' : plainDTypeOf(type)}, got ${x.dtype}`,
      );
    });
    return new SecureValue(held);
  }
}

/** Two or three hosts, none of which can read the values that they hold together. */
export class Sharing extends Placement {
  /** Splits a value among the hosts. It may be at any placement, and is revealed to nobody. */
  share(value: SecureValue): SecureValue {
    const held = SecureValue.heldBy(value);
    if (!held && isScalar(value)) throw invalid('share', 'the value', 'a secure value', value);
    return new SecureValue(
      building(() => share('share', this, held ?? refuseOperand('share', value))),
    );
  }

  /** A value that an earlier run kept. Each member supplies its `Shares`, and the `range` is checked. */
  input(
    name: string,
    shape: number | readonly number[],
    type: SecureType,
    options?: InputOptions,
  ): SecureValue {
    const input = { ...checkInput(name, shape, type), type: sharedTypeOf('input', type) };
    const range = checkDeclaredRange(input.type, options);
    return new SecureValue(building(() => declareSharedInput(this, input, range)));
  }
}

for (const { prototype } of [Placement, Host, Mirrored, Sharing]) guardMethods(prototype);

function namesOf(operation: string, hosts: readonly Host[], count: number): string[] {
  if (!isListOf(hosts, (x) => x instanceof Host) || hosts.length !== count)
    throw invalid(operation, 'the argument', `an array of ${count} hosts`, hosts);
  const names = hosts.map((one) => one.name);
  if (new Set(names).size < count)
    refuse(operation, `the hosts must differ, got ${names.join(', ')}`);
  return names;
}

/** One party. Hosts of the same name are the same host. */
export function host(name: string): Host {
  refuseSurplus('host', arguments, 1);
  checkName('host', name);
  return new Host('host', [name]);
}

/** Public values, the same at three hosts. */
export function mirrored(hosts: readonly Host[]): Mirrored {
  refuseSurplus('mirrored', arguments, 1);
  return new Mirrored('mirrored', namesOf('mirrored', hosts, 3));
}

/** Secrets as two shares that add up to them, one at each of two hosts. */
export function additive(hosts: readonly Host[]): Sharing {
  refuseSurplus('additive', arguments, 1);
  return new Sharing('additive', namesOf('additive', hosts, 2));
}

/** Secrets as three shares, two at each of three hosts. */
export function replicated(hosts: readonly Host[]): Sharing {
  refuseSurplus('replicated', arguments, 1);
  return new Sharing('replicated', namesOf('replicated', hosts, 3));
}
