// What is behind a `SecureValue`: where it is, the graphs of its parts, and how it came to be.
import { invalid } from '../../base/arguments.js';
import { NodeReference } from '../../engine/references.js';
import { OpError } from '../../base/errors.js';
import { outsideScopes, scope } from '../../values/scope.js';
import type { Value } from '../../values/classes.js';
import { boundsOfRange, UNBOUNDED, withinDType, type Bounds } from './bounds.js';
import type { Placement } from './placements.js';
import { rangeOfType, type Range } from './ranges.js';
import type { SharesHeader } from './shares.js';
import { plainDTypeOf, type SecureType, type SharedType } from './types.js';

/** One plain value, two additive shares, or six replicated ones as in `core/secure/shares.h`. */
export type Parts = Value[];

export interface InputDeclaration {
  owner: string;
  name: string;
  type: SecureType;
  shape: readonly number[];
  /** If the owner supplies `Shares`, what they must be. */
  shares?: SharesHeader;
}

export interface SecretCheck {
  operation: string;
  placement: Placement;
  /** One shared bit. */
  passes: Parts;
}

/** Where a value with checks beneath it is given to hosts. `overflow.ts` builds the way there. */
export interface Gate {
  source: Held;
  to: readonly string[];
  /** What the receiver computes with, unless the value is only kept. */
  link?: Value;
}

interface Step {
  /** Hosts that must all be connected to each other. */
  meeting?: readonly string[];
  input?: InputDeclaration;
  revealedTo?: string;
  check?: SecretCheck;
  gate?: Gate;
}

/** The steps beneath a value that a computation must know of, even if no node is left of them. */
export interface Lineage extends Step {
  parents: readonly Lineage[];
  /** The most gates on any path down from here. */
  stage: number;
  /** Whether a check is here or beneath. */
  isChecked: boolean;
}

export function stepAfter(parents: readonly Lineage[], step: Step = {}): Lineage {
  const stage = parents.reduce((most, parent) => Math.max(most, parent.stage), 0);
  const isChecked = step.check !== undefined || parents.some((parent) => parent.isChecked);
  return { ...step, parents, stage: step.gate ? stage + 1 : stage, isChecked };
}

export function stepsBeneath(roots: Iterable<Lineage>): Set<Lineage> {
  // Iterating a set reaches what is added on the way, and each entry once.
  const steps = new Set(roots);
  for (const { parents } of steps) for (const parent of parents) steps.add(parent);
  return steps;
}

/** What is public about a value's elements. */
interface Knowledge {
  range?: Range;
  bounds?: Bounds;
  variesByBuild?: boolean;
}

export class Held {
  constructor(
    readonly placement: Placement,
    readonly type: SecureType,
    readonly parts: Parts,
    readonly lineage: Lineage,
    private readonly knowledge: Knowledge = {},
  ) {}

  get shape(): readonly number[] {
    return this.parts[0].shape as number[];
  }

  get size(): number {
    return this.parts[0].size as number;
  }

  get isShared(): boolean {
    return this.parts.length > 1;
  }

  /** Of a shared value. */
  get range(): Range {
    return this.knowledge.range ?? rangeOfType(this.type as SharedType);
  }

  get bounds(): Bounds {
    if (plainDTypeOf(this.type) === 'bool') return [0, 1];
    if (this.isShared) return boundsOfRange(this.type as SharedType, this.range);
    return withinDType(this.type, this.knowledge.bounds ?? UNBOUNDED);
  }

  /** Whether it is a constant whose last bits may differ from one party's build to another's. */
  get variesByBuild(): boolean {
    return this.knowledge.variesByBuild ?? false;
  }

  toString(): string {
    return `${String(this.type)}[${this.shape.join(', ')}] at ${String(this.placement)}`;
  }
}

/** Runs a builder, and frees all that it made but what its results hold, which no scope owns. */
export function building<T extends Held | Held[]>(build: () => T): T {
  let built!: T;
  const valuesIn = ({ parts, lineage }: Held) => [parts, lineage.check?.passes, lineage.gate?.link];
  outsideScopes(() => scope(() => [(built = build())].flat().map(valuesIn)));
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
