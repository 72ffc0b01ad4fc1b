// What is behind a `SecureValue`: where it is, the graphs of its parts, and how it came to be.
import { invalid } from '../arguments.js';
import { NodeReference } from '../engine/references.js';
import { OpError } from '../errors.js';
import { outsideScopes, scope } from '../scope.js';
import type { Value } from '../values/classes.js';
import type { Placement } from './placements.js';
import type { SecureType } from './types.js';

export interface InputDeclaration {
  owner: string;
  name: string;
  type: SecureType;
  shape: readonly number[];
}

/** The steps beneath a value that a computation must know of, even if no node is left of them. */
export interface Lineage {
  parents: readonly Lineage[];
  /** Hosts that must all be connected to each other. */
  meeting?: readonly string[];
  input?: InputDeclaration;
  revealedTo?: string;
}

export class Held {
  constructor(
    readonly placement: Placement,
    readonly type: SecureType,
    /** One plain value, two additive shares, or six replicated ones as in `core/secure/shares.h`. */
    readonly parts: Value[],
    readonly lineage: Lineage,
  ) {}

  get shape(): readonly number[] {
    return this.parts[0].shape as number[];
  }

  get isShared(): boolean {
    return this.parts.length > 1;
  }
}

/** Runs a builder, and frees all that it made but the parts of its results, which no scope owns. */
export function building<T extends Held | Held[]>(build: () => T): T {
  let built!: T;
  outsideScopes(() => scope(() => [(built = build())].flat().map((held) => held.parts)));
  return built;
}

export function refuse(operation: string, reason: string): never {
  throw new OpError('InvalidArgument', `${operation}: ${reason}`);
}

/** A tensor may be private or public, and guessing wrongly would leak it. */
export function refuseOperand(operation: string, operand: unknown): never {
  if (!(operand instanceof NodeReference))
    throw invalid(operation, 'the operand', 'a secure value or a scalar', operand);
  return refuse(
    operation,
    "a tensor has no placement; use a host's input() if it is private, or a mirrored constant() if it is public",
  );
}

/** A constant is an operand only where it is mirrored. */
export function checkMirroredAt(operation: string, constant: Held, placement: Placement): void {
  const stranger = placement.names.find((name) => !constant.placement.names.includes(name));
  if (stranger !== undefined)
    refuse(operation, `'${stranger}' does not hold a constant of ${String(constant.placement)}`);
}
