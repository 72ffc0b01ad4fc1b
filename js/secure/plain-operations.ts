// Operations at a host or on constants: the ordinary ones, with the rules of each type.
import { isPlainObject } from '../arguments.js';
import { concat, stack } from '../creation.js';
import { NodeReference, SizeReference } from '../engine/references.js';
import { OpError } from '../errors.js';
import type { Value } from '../values/classes.js';
import { checkRange, isScalar, roundTo, scalarShare, wrapFloats } from './encoding.js';
import { checkMirroredAt, Held, refuse, refuseOperand } from './held.js';
import { mirror } from './moves.js';
import type { Placement } from './placements.js';
import {
  checkType,
  isFixed,
  isRing,
  isSharedType,
  plainDTypeOf,
  sameType,
  type SecureType,
} from './types.js';

/** They only rearrange or select elements. */
export const LAYOUT_OPERATIONS = new Set(
  `view reshape asContiguous transpose broadcast slice flip squeeze unsqueeze slidingWindow pad tile
  withSlice take concat stack`.split(/\s+/),
);

// Their scalars are elements, and so wrap as the type does.
const ELEMENT_OPERATIONS = new Set(['add', 'sub', 'mul', 'and', 'or', 'xor', 'where']);
const ON_BITS: Partial<Record<string, string>> = { add: 'xor', sub: 'xor', neg: 'asContiguous' };
const COUNTING_OPERATIONS = new Set(['sum', 'cumsum', 'nanSum', 'mean', 'matmul']);

/** Replaces each leaf of an operation's arguments, which may be in a list or among options. */
export function mapArguments(
  items: readonly unknown[],
  change: (leaf: unknown) => unknown,
): unknown[] {
  return items.map((item) => {
    if (Array.isArray(item)) return item.map((entry) => change(entry));
    if (!isPlainObject(item)) return change(item);
    return Object.fromEntries(Object.entries(item).map(([key, value]) => [key, change(value)]));
  });
}

/** Calls the tensor method or function of this name. The first item is its subject. */
export function callOrdinary(
  name: string,
  [subject, ...rest]: readonly unknown[],
): Value | Value[] {
  if (name === 'concat' || name === 'stack')
    return (name === 'concat' ? concat : stack)(subject as Value[], rest[0] as number);
  return (subject as Record<string, (...items: unknown[]) => Value>)[name](...rest);
}

export function refuseCountingBits(operation: string): never {
  throw new OpError(
    'UnsupportedDType',
    `${operation}: bits add by exclusive or; to count them, use where(1, 0) first`,
  );
}

function commonPlacement(operation: string, operands: readonly Held[]): Placement {
  const { placement } = operands.find((x) => x.placement.kind === 'host') ?? operands[0];
  for (const x of operands) {
    if (x.placement.kind === 'mirrored') checkMirroredAt(operation, x, placement);
    else if (!x.placement.equals(placement)) {
      refuse(
        operation,
        `the operands are at ${String(placement)} and ${String(x.placement)}; share them, or reveal one to the other's host`,
      );
    }
  }
  return placement;
}

/** The types that the result may take: a condition's does not count. */
function elementTypes(operation: string, operands: readonly Held[], items: readonly unknown[]) {
  const types = operands.slice(operation === 'where' ? 1 : 0).map((x) => x.type);
  const [first, ...others] = types.filter(isFixed);
  const other = others.find((type) => !sameType(type, first));
  if (other)
    throw new OpError(
      'UnsupportedDType',
      `${operation}: cannot mix ${String(first)} and ${String(other)}`,
    );
  const countsBits = types.length === 0 && operands[0].type === 'bit';
  const areWhole = items.slice(1).every((x) => typeof x === 'bigint' || Number.isInteger(x));
  return countsBits && areWhole ? (['ring64'] as SecureType[]) : types;
}

function castPlain(x: Held, to: unknown): Held {
  const type = checkType('cast', to);
  const [plain] = x.parts;
  const host = x.placement.kind === 'host' ? x.placement.names[0] : undefined;
  const what = host === undefined ? 'the constant' : `what '${host}' casts`;
  let cast: Value;
  if (isFixed(type)) cast = checkRange('cast', type, roundTo(type, plain), what, host);
  else if (isRing(type) && plain.dtype.startsWith('f'))
    cast = wrapFloats(type, checkRange('cast', type, plain.cast('f64'), what, host));
  else cast = plain.cast(plainDTypeOf(type));
  if (host === undefined) return mirror('cast', x.placement, type, cast);
  return new Held(x.placement, type, [cast], { parents: [x.lineage] });
}

export function operatePlain(
  operation: string,
  operands: readonly Held[],
  items: readonly unknown[],
): Held | Held[] {
  if (operation === 'cast') return castPlain(operands[0], items[1]);
  const placement = commonPlacement(operation, operands);
  const types = elementTypes(operation, operands, items);
  const areBits = types.includes('bit') && types.every((type) => plainDTypeOf(type) === 'bool');
  if (areBits && COUNTING_OPERATIONS.has(operation)) refuseCountingBits(operation);
  const wrapping = areBits ? 'bit' : types.find(isRing);

  const results = callOrdinary(
    (areBits && ON_BITS[operation]) || operation,
    mapArguments(items, (item) => {
      if (item instanceof Held) return item.parts[0];
      if (item instanceof NodeReference || item instanceof SizeReference)
        refuseOperand(operation, item);
      const wraps = wrapping && isScalar(item) && ELEMENT_OPERATIONS.has(operation);
      return wraps ? scalarShare(operation, wrapping, item) : item;
    }),
  );

  const settle = (x: Value): Held => {
    const candidates = operation === 'bitcast' ? [] : types.filter(isSharedType);
    if (operands.some((operand) => isSharedType(operand.type))) candidates.push('bit');
    const type = candidates.find((candidate) => plainDTypeOf(candidate) === x.dtype) ?? x.dtype;
    if (placement.kind === 'mirrored') return mirror(operation, placement, type, x);
    const rounded = isFixed(type) && !LAYOUT_OPERATIONS.has(operation) ? roundTo(type, x) : x;
    return new Held(placement, type, [rounded], { parents: operands.map((held) => held.lineage) });
  };
  return Array.isArray(results) ? results.map(settle) : settle(results);
}
