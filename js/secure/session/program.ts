// A lowered computation: for each party, the plan that it runs and the parcels that it sends in each
// round.
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { outsideScopes, scope } from '../../values/scope.js';
import { createSkeleton, type Skeleton } from '../../values/skeleton.js';
import type { Runnable, Value } from '../../values/classes.js';
import {
  refuse,
  stepsBeneath,
  type Held,
  type InputDeclaration,
  type Lineage,
} from '../language/held.js';
import { elementsToKeep, headerOf } from '../language/kept.js';
import { lower, protocol, type LoweredNode } from '../language/native.js';
import { OverflowGuard, type Check } from '../language/overflow.js';
import type { SharesHeader } from '../language/shares.js';

export interface ProgramNode extends LoweredNode {
  position: number;
}

/** All that one party sends to another after one round's plan. */
export interface Parcel {
  round: number;
  from: string;
  to: string;
  nodes: ProgramNode[];
  bytes: number;
}

export class Stage {
  readonly reads: ProgramNode[] = [];
  readonly results: ProgramNode[] = [];
  readonly sends: Parcel[] = [];
  #skeleton: Skeleton<readonly DType[]> | undefined;

  constructor(readonly round: number) {}

  /** Made on first use, since a process runs only its own party's. */
  get skeleton(): Skeleton<readonly DType[]> {
    return (this.#skeleton ??= outsideScopes(() =>
      createSkeleton(
        this.results.map((node) => node.result),
        this.reads.map((node) => node.slot),
      ),
    ));
  }
}

export interface PartyProgram {
  name: string;
  peers: string[];
  inputs: Map<string, InputDeclaration>;
  /** The outputs that it gets as `Shares`. */
  kept: Map<string, SharesHeader>;
  /** In order. A round in which the party has nothing to do has none. */
  stages: Stage[];
  receives: Parcel[];
}

export const sizeOf = (node: ProgramNode): number => node.shape.reduce((a, b) => a * b, 1);

/** Bits travel eight to a byte. */
export const wireBytesOf = (node: ProgramNode): number =>
  node.dtype === 'bool'
    ? Math.ceil(sizeOf(node) / 8)
    : sizeOf(node) * dtypeInfo(node.dtype as DType).bytes;

/** An output is at its host, or in part at each member that keeps it. */
function rootsOf(name: string, x: Held): Value[] {
  return (x.isShared ? elementsToKeep(x) : x.parts).map(
    (part, at) =>
      protocol('computation', 'output', [[part]], { details: [x.placement.names[at], name] })[0],
  );
}

function readNodes(roots: Value[], connected: Value[]): ProgramNode[] {
  try {
    return lower(roots, connected).map((node, position) => Object.assign(node, { position }));
  } finally {
    for (const value of [...roots, ...connected]) value.dispose();
  }
}

export class Program {
  readonly nodes: ProgramNode[];
  /** By name, in sorted order. */
  readonly parties = new Map<string, PartyProgram>();
  readonly reveals: Lineage[] = [];
  /** Each set of parties that draw masks together, as its sorted names, by its `groupOf`. */
  readonly groups = new Map<string, string[]>();
  readonly rounds: number;
  readonly checks: Check[];

  constructor(outputs: ReadonlyMap<string, Held>) {
    const steps = stepsBeneath([...outputs.values()].map((x) => x.lineage));
    const { roots, guard } = outsideScopes(() =>
      scope(() => {
        const guard = new OverflowGuard(steps);
        const roots = [...outputs].flatMap(([name, x]) => rootsOf(name, x)).concat(guard.verdicts);
        return { roots, guard, connected: guard.connected };
      }),
    );
    this.nodes = outsideScopes(() => readNodes(roots, guard.connected));
    this.checks = guard.checks;
    this.#meetParties(stepsBeneath([...steps, ...guard.steps]));
    for (const [name, x] of outputs) {
      if (!x.isShared) continue;
      for (const member of x.placement.names)
        this.party(member).kept.set(name, headerOf(x, member));
    }
    for (const node of this.nodes) this.#assign(node);
    let rounds = 0;
    for (const party of this.parties.values()) {
      party.stages = party.stages.filter(Boolean);
      party.receives.sort((a, b) => a.round - b.round);
      rounds = Math.max(rounds, (party.receives.at(-1)?.round ?? -1) + 1);
    }
    this.rounds = rounds;
  }

  party(name: string): PartyProgram {
    return this.parties.get(name) as PartyProgram;
  }

  /** The set of parties that hold a mask or a draw. */
  groupOf(node: ProgramNode): string {
    const draw = node.name === 'mask' ? this.nodes[node.inputs[0]] : node;
    return JSON.stringify([...draw.labels].sort());
  }

  #meetParties(steps: Set<Lineage>): void {
    const peers = new Map<string, Set<string>>();
    for (const { meeting = [] } of steps) {
      for (const name of meeting)
        peers.set(name, new Set([...(peers.get(name) ?? []), ...meeting]));
    }
    for (const name of [...peers.keys()].sort()) {
      const others = [...(peers.get(name) ?? [])].filter((peer) => peer !== name).sort();
      this.parties.set(name, {
        name,
        peers: others,
        inputs: new Map(),
        kept: new Map(),
        stages: [],
        receives: [],
      });
    }
    for (const step of steps) {
      if (step.revealedTo !== undefined) this.reveals.push(step);
      if (!step.input) continue;
      const { owner, name } = step.input;
      const { inputs } = this.party(owner);
      if (inputs.has(name)) refuse('computation', `'${owner}' has two inputs named '${name}'`);
      inputs.set(name, step.input);
    }
  }

  #stageOf(party: string, round: number): Stage {
    return (this.party(party).stages[round] ??= new Stage(round));
  }

  #assign(node: ProgramNode): void {
    const { party, round } = node;
    if (node.name === 'draw') this.groups.set(this.groupOf(node), [...node.labels].sort());
    if (party === undefined) return;
    for (const reader of node.readers) this.#stageOf(party, reader).reads.push(node);
    if (!node.result) return;
    const from = node.name === 'message' ? node.labels[0] : party;
    const stage = this.#stageOf(from, round);
    stage.results.push(node);
    if (from === party) return;
    let parcel = stage.sends.find(({ to }) => to === party);
    if (!parcel) {
      parcel = { round, from, to: party, nodes: [], bytes: 0 };
      stage.sends.push(parcel);
      this.party(party).receives.push(parcel);
    }
    parcel.nodes.push(node);
    parcel.bytes += wireBytesOf(node);
  }

  /** Everything that decides what the parties do, but for the constants' data. */
  listing(): string {
    const parties = [...this.parties.values()].map(({ name, peers, inputs }) => {
      const declared = [...inputs.values()].map(
        (input) =>
          `\n  input ${JSON.stringify(input.name)} ${String(input.type)}[${input.shape.join()}]`,
      );
      return `party ${JSON.stringify(name)} meets ${JSON.stringify(peers)}${declared.sort().join('')}`;
    });
    const nodes = this.nodes.map((node) => {
      const { position, name, party } = node;
      const words = [
        `%${position} = ${node.dtype}[${node.shape.join()}]`,
        name,
        ...node.inputs.map((input) => `%${input}`),
        ...node.labels.map((label) => JSON.stringify(label)),
      ];
      if (node.fields.length > 0) words.push(`{${node.fields.join()}}`);
      if (party !== undefined) words.push(`at ${JSON.stringify(party)} in round ${node.round}`);
      return words.join(' ');
    });
    return [...parties, ...nodes].join('\n');
  }

  constants(): Runnable[] {
    const data = this.nodes.filter((node) => node.name === 'data');
    return data.map((node) => node.result as Value as Runnable);
  }
}
