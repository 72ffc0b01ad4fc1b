// The symbolic session, from which the other two start.
import { invalid, isPlainObject } from '../../base/arguments.js';
import { guardMethods, refuseSurplus } from '../../base/surplus.js';
import type { Tensor } from '../../values/classes.js';
import { refuse, type Held } from '../language/held.js';
import { KeptValue } from '../language/kept.js';
import type { Check } from '../language/overflow.js';
import type { Inputs } from './party.js';
import { Program } from './program.js';
import { bytesSentBy, run, sessionRoundsOf, type SessionOptions } from './run.js';
import type { Shares } from '../language/shares.js';
import { simulate } from './simulate.js';
import { SecureValue } from '../language/value.js';

/** One value that a host gets to see. */
export interface Reveal {
  /** The output that it is, or `null` if the host only computes further with it. */
  output: string | null;
  /** The host's name. */
  to: string;
}

/** What a computation costs and what it discloses. As a string, it is its lowered graph. */
export interface Description {
  /** The longest chain of messages in a run, including those that open and close it. */
  rounds: number;
  /** All that the parties hand to their transports, including headers and keys but not heartbeats. */
  bytes: number;
  /** The same for each host, by its name. */
  bytesSent: Record<string, number>;
  /** Every use of `reveal` on a secret. */
  reveals: Reveal[];
  /** The operations that are checked in secret. If there are none, no run can give `Overflow`. */
  checks: Check[];
  /** Each party's nodes, masks and messages, one to a line. */
  graph: string;
}

/** What a host gets: a tensor for each output in `K`, and shares for each in `S`. */
export type Results<K extends string, S extends string> = [S] extends [never]
  ? Record<K, Tensor>
  : Record<K, Tensor> & Record<S, Shares>;

/** A program for several parties, lowered to their rounds. `K` names its outputs, and `S` the kept ones. */
export class Computation<K extends string = string, S extends string = never> {
  readonly #program: Program;
  readonly #reveals: Reveal[];

  /** @internal */
  constructor(outputs: ReadonlyMap<string, Held>) {
    this.#program = new Program(outputs);
    this.#reveals = this.#program.reveals.flatMap((step) => {
      const names = [...outputs].filter(([, x]) => x.lineage === step).map(([name]) => name);
      const to = step.revealedTo as string;
      return (names.length > 0 ? names : [null]).map((output) => ({ output, to }));
    });
  }

  /** The rounds, bytes, reveals and checks of a run, and the lowered graph. It runs nothing. */
  describe(): Description {
    const program = this.#program;
    const sent = [...program.parties.keys()].map(
      (name) => [name, bytesSentBy(program, name)] as const,
    );
    const bytes = sent.reduce((total, [, count]) => total + count, 0);
    const description = {
      rounds: bytes === 0 ? 0 : program.rounds + sessionRoundsOf(program),
      bytes,
      bytesSent: Object.fromEntries(sent),
      reveals: this.#reveals.map((reveal) => ({ ...reveal })),
      checks: program.checks.map(({ operation, to }) => ({ operation, to: [...to] })),
      graph: program.listing(),
    };
    return Object.defineProperty(description, 'toString', { value: () => description.graph });
  }

  /** Runs every party in this process, with no privacy. Inputs and outputs are by host, then by name. */
  simulate(inputs?: Readonly<Record<string, Inputs>>): Record<string, Results<K, S>> {
    return simulate(this.#program, inputs) as Record<string, Results<K, S>>;
  }

  /** Runs one party's part, and resolves to the outputs that are at its host. */
  async run(options: SessionOptions): Promise<Results<K, S>> {
    return (await run(this.#program, options)) as Results<K, S>;
  }
}

guardMethods(Computation.prototype);

/** Lowers named outputs, each of which must be at a host. Every party must build the same one. */
export function computation<K extends string>(
  outputs: Readonly<Record<K, SecureValue>>,
): Computation<K>;
/** The same, where some outputs are kept as shares. */
export function computation<O extends Readonly<Record<string, SecureValue | KeptValue>>>(
  outputs: O,
): Computation<
  { [K in keyof O & string]: O[K] extends KeptValue ? never : K }[keyof O & string],
  { [K in keyof O & string]: O[K] extends KeptValue ? K : never }[keyof O & string]
>;
export function computation(
  outputs: Readonly<Record<string, SecureValue | KeptValue>>,
): Computation {
  refuseSurplus('computation', arguments, 1);
  if (!isPlainObject(outputs) || Object.keys(outputs).length === 0)
    throw invalid('computation', 'the outputs', 'a plain object with at least one', outputs);
  const held = Object.entries(outputs).map(([name, value]) => {
    const kept = KeptValue.heldBy(value);
    if (kept) return [name, kept] as const;
    const x = SecureValue.heldBy(value);
    if (!x) throw invalid('computation', `output '${name}'`, 'a secure value', value);
    if (x.placement.kind !== 'host')
      refuse(
        'computation',
        `output '${name}' is at ${String(x.placement)}; reveal it to a host${x.isShared ? ', or keep it' : ''}`,
      );
    return [name, x] as const;
  });
  return new Computation(new Map(held));
}
