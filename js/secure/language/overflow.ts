// Joins a computation's secret checks into one bit, which goes to the receivers, and which turns what
// they are sent into zeros if a check has failed.
//
// Where a host computes further with a revealed value, there is a bit for each stage of reveals. Each
// covers the stages before it too.
import { OpError } from '../../base/errors.js';
import type { Value } from '../../values/classes.js';
import { Held, stepAfter, type Gate, type Lineage, type Parts, type SecretCheck } from './held.js';
import { open, share } from './moves.js';
import { protocol } from './native.js';
import type { Placement } from './placements.js';
import { joined, Protocols, reshaped } from './shared/protocols.js';

const OPERATION = 'computation';

/** An operation whose operands are checked in secret, since their ranges do not rule out an overflow. */
export interface Check {
  /** The method's name, or `'input'` for a shared input. */
  operation: string;
  /** The hosts that learn the one bit that it is part of. */
  to: string[];
}

export function refuseOverflow(operation: string, checks: readonly Check[]): never {
  const names = [...new Set(checks.map((check) => check.operation))].join(', ');
  throw new OpError(
    'Overflow',
    `${operation}: a value overflowed or left its domain, so there is no result. Where stays secret; the operations that are checked are: ${names}`,
  );
}

function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export class OverflowGuard {
  readonly checks: Check[] = [];
  /** A bit at each receiver, as roots of the graph. */
  readonly verdicts: Value[] = [];
  /** What now lies beneath the links. */
  readonly connected: Value[] = [];
  /** The meetings that all this needs. */
  readonly steps: Lineage[] = [];
  /** For each host, whether all the checks that it has heard of have passed. */
  #heard = new Map<string, Value>();

  constructor(steps: Iterable<Lineage>) {
    const stages = groupBy(steps, (step) => step.stage);
    let passes: Held | undefined;
    const learners: Set<string>[] = [];
    for (let stage = 1; stages.has(stage); stage++) {
      const checks = (stages.get(stage - 1) ?? []).flatMap((step) => step.check ?? []);
      const gates = (stages.get(stage) ?? []).flatMap((step) => step.gate ?? []);
      passes = this.#join([
        ...(passes ? [{ placement: passes.placement, passes: passes.parts }] : []),
        ...checks,
      ]);
      this.#release(gates, passes);

      learners.push(new Set());
      for (const names of learners)
        for (const { to } of gates) for (const one of to) names.add(one);
    }
    for (const [stage, names] of learners.entries()) {
      for (const { check } of stages.get(stage) ?? [])
        if (check) this.checks.push({ operation: check.operation, to: [...names].sort() });
    }
  }

  #move(x: Held, placement: Placement): Parts {
    const moved = share(OPERATION, placement, x);
    this.steps.push(moved.lineage);
    return moved.parts;
  }

  /** Whether all have passed, at the placement of the first. */
  #join(checks: Omit<SecretCheck, 'operation'>[]): Held {
    const allAt = (placement: Placement, bits: Parts[]) =>
      new Held(
        placement,
        'bit',
        new Protocols(OPERATION, placement).all(joined(bits)),
        stepAfter([]),
      );
    const groups = [...groupBy(checks, (check) => JSON.stringify(check.placement.names)).values()];
    const [{ placement }] = checks;
    const each = groups.map((group) =>
      allAt(
        group[0].placement,
        group.map((one) => one.passes),
      ),
    );
    return allAt(
      placement,
      each.map((bit) => this.#move(bit, placement)),
    );
  }

  #release(gates: Gate[], passes: Held): void {
    const judges = passes.placement;
    const heard = new Map(this.#heard);
    const tell = (host: string, verdict: Value): void => {
      heard.set(host, heard.get(host)?.and(verdict) ?? verdict);
      this.verdicts.push(...protocol(OPERATION, 'verdict', [[verdict]], { details: [host] }));
    };
    const told = new Set<string>();
    for (const { source, to, link } of gates) {
      const [first] = source.placement.names;
      let value: Value;
      if (source.placement.kind === 'host') {
        // What a host has made of zeros may say more than the program meant to.
        const verdict = this.#heard.get(first) as Value;
        const send = (x: Value) =>
          protocol(OPERATION, 'send', [[x]], { details: [first, to[0]] })[0];
        tell(to[0], send(verdict));
        value = send(verdict.where(source.parts[0], false));
      } else {
        for (const host of to.filter((name) => !told.has(name))) {
          told.add(host);
          this.steps.push(stepAfter([], { meeting: [host, ...judges.names] }));
          tell(host, open(OPERATION, judges, reshaped(passes.parts, []), host));
        }
        if (!link) continue;
        const placement = source.placement.kind === 'replicated' ? source.placement : judges;
        const it = new Protocols(OPERATION, placement);
        const parts = this.#move(source, placement);
        const bit = reshaped(this.#move(passes, placement), []);
        value = open(
          OPERATION,
          placement,
          it.choose(bit, parts, it.constant(parts[0].dtype, 0n)),
          to[0],
        );
      }
      protocol(OPERATION, 'connect', [[link as Value], [value]]);
      this.connected.push(value);
    }
    this.#heard = heard;
  }
}
