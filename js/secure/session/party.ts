// One party's data during a run. A session supplies its masks and carries its parcels.
import { describe, isPlainObject } from '../../base/arguments.js';
import { fromBytes } from '../../ops/creation.js';
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { accessBytes } from '../../engine/tensors.js';
import { allocating, OpError, type ErrorCode } from '../../base/errors.js';
import { Runnable, type Tensor } from '../../values/classes.js';
import { refuse } from '../language/held.js';
import { readShares } from '../language/kept.js';
import { suitsType } from '../language/placements.js';
import {
  sizeOf,
  wireBytesOf,
  type Parcel,
  type PartyProgram,
  type ProgramNode,
  type Stage,
} from './program.js';
import { Shares } from '../language/shares.js';
import { isFixed, plainDTypeOf } from '../language/types.js';

/** By name: tensors for a host's inputs, and `Shares` for shared ones. */
export type Inputs = Readonly<Record<string, Runnable | Shares>>;
export type Outputs = Record<string, Tensor | Shares>;

function readWire(node: ProgramNode, wire: Uint8Array): Tensor {
  if (node.dtype !== 'bool') return fromBytes(wire, node.dtype as DType, node.shape);
  const bits = new Uint8Array(sizeOf(node));
  for (let i = 0; i < bits.length; i++) bits[i] = (wire[i >>> 3] >>> (i & 7)) & 1;
  return fromBytes(bits, 'bool', node.shape);
}

function writeWire(operation: string, x: Tensor, wire: Uint8Array): void {
  accessBytes(operation, x, x.size * dtypeInfo(x.dtype).bytes, (bytes) => {
    if (x.dtype !== 'bool') wire.set(bytes);
    else for (let i = 0; i < bytes.length; i++) wire[i >>> 3] |= bytes[i] << (i & 7);
  });
}

export class Party {
  readonly #values = new Map<ProgramNode, Tensor>();
  readonly #inputs = new Map<string, Tensor>();
  readonly #outputs = new Map<string, Tensor>();
  #hasOverflowed = false;

  constructor(
    readonly operation: string,
    readonly program: PartyProgram,
  ) {}

  /** No error here may quote what it was given. */
  supply(inputs: Inputs = {}): void {
    const { operation } = this;
    const { name: owner, inputs: declared } = this.program;
    if (!isPlainObject(inputs))
      refuse(operation, `the inputs of '${owner}' must be a plain object of tensors`);
    const stray = Object.keys(inputs).find((name) => !declared.has(name));
    if (stray !== undefined) {
      refuse(
        operation,
        `'${owner}' owns no input ${describe(stray)} in this computation; it owns ${[...declared.keys()].join(', ') || 'none'}`,
      );
    }
    for (const { name, type, shape, shares } of declared.values()) {
      const x = inputs[name];
      if (shares) {
        this.#inputs.set(name, readShares(operation, name, shares, x));
        continue;
      }
      if (!(x instanceof Runnable))
        refuse(operation, `'${owner}' must supply a tensor as its input '${name}'`);
      if (!suitsType(type, x) || String(x.shape) !== String(shape)) {
        const dtype = isFixed(type) ? 'floats' : plainDTypeOf(type);
        throw new OpError(
          'SlotMismatch',
          `${operation}: input '${name}' must be ${dtype} of shape [${shape.join(', ')}], got ${x.dtype}[${x.shape.join(', ')}]`,
        );
      }
      const widened: Runnable = x.cast(plainDTypeOf(type));
      this.#inputs.set(name, widened.materialize());
      widened.dispose();
    }
  }

  /** The masks that a stage is the first to read. */
  missingMasks(stage: Stage): ProgramNode[] {
    return stage.reads.filter((node) => node.name === 'mask' && !this.#values.has(node));
  }

  /** Takes a mask or a message, as `wireBytesOf(node)` bytes. */
  take(node: ProgramNode, wire: Uint8Array): void {
    this.#values.set(node, readWire(node, wire));
  }

  unpack(parcel: Parcel, payload: Uint8Array): void {
    let at = 0;
    for (const node of parcel.nodes)
      this.take(node, payload.subarray(at, (at += wireBytesOf(node))));
  }

  argumentsFor(stage: Stage): Tensor[] {
    return stage.reads.map(
      (node) =>
        (node.name === 'input'
          ? this.#inputs.get(node.labels[0])
          : this.#values.get(node)) as Tensor,
    );
  }

  /** Keeps what a stage's plan gave, and returns the payload of each of its parcels. */
  conclude(stage: Stage, results: readonly Tensor[]): Uint8Array[] {
    const { operation } = this;
    stage.results.forEach((node, index) => {
      if (node.name === 'output') this.#outputs.set(node.labels[0], results[index]);
      else this.#values.set(node, results[index]);
    });
    if (this.#failures(stage, 'verdict').length > 0) this.#hasOverflowed = true;
    const fault = this.#failures(stage, 'check').at(0);
    // After an overflow a host computes with zeros, and must not end the run over what they give.
    if (fault && !this.#hasOverflowed)
      throw new OpError(fault.labels[0] as ErrorCode, `${operation}: ${fault.labels[1]}`);
    for (const node of stage.reads) {
      if (node.readers.every((round) => round <= stage.round)) this.#drop(node);
    }
    return stage.sends.map(({ nodes, bytes }) => {
      const payload = allocating(operation, bytes, () => new Uint8Array(bytes));
      let at = 0;
      for (const node of nodes) {
        const wire = payload.subarray(at, (at += wireBytesOf(node)));
        writeWire(operation, this.#values.get(node) as Tensor, wire);
        this.#drop(node);
      }
      return payload;
    });
  }

  /** Hands over the outputs, which `dispose` then leaves alone. There are none after an overflow. */
  takeOutputs(): Outputs | undefined {
    if (this.#hasOverflowed) return undefined;
    const outputs = [...this.#outputs].map(([name, x]) => {
      const header = this.program.kept.get(name);
      if (!header) this.#outputs.delete(name);
      return [name, header ? new Shares(header, x.bytes()) : x] as const;
    });
    return Object.fromEntries(outputs);
  }

  dispose(): void {
    for (const table of [this.#values, this.#inputs, this.#outputs]) {
      for (const x of table.values()) x.dispose();
      table.clear();
    }
  }

  #failures(stage: Stage, role: 'check' | 'verdict'): ProgramNode[] {
    const nodes = stage.results.filter((node) => node.name === role);
    const failed = nodes.filter((node) => !this.#values.get(node)?.item());
    for (const node of nodes) this.#drop(node);
    return failed;
  }

  #drop(node: ProgramNode): void {
    this.#values.get(node)?.dispose();
    this.#values.delete(node);
  }
}
