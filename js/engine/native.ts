// The embind classes of `bindings/*_class.cpp`, and the running instance.
//
// Arguments marked "items" are in the exchange. A negative result is a failure. A promise is twice
// its handle, plus 1 if a slot is beneath it. A call that gives tensors returns their count, and
// leaves three numbers for each: its handle, its storage's id, and its panels' id or 0.
import { OpError } from '../base/errors.js';

export interface Native {
  Engine: {
    start(threads: number, heapLimit: number): number;
    /** Makes the exchange at least this long, and returns its address. */
    reserve(count: number): number;
    counters(): number;
    messageAddress(): number;
    messageLength(): number;
    /** Replaces the message by the name of the last error's code. */
    spellErrorCode(): void;
  };
  Promises: {
    find(name: string): number;
    /** Items: the operation's. Returns a promise; any more are left in the exchange. */
    build(operation: number): number;
    release(handle: number): void;
    /** Returns the rank. Leaves the dtype, three flags, then items: size, offset, each size and stride. */
    describe(handle: number): number;
    /** Items, for these three: the roots. */
    materialize(): number;
    start(): number;
    explain(choice: number): number;
    storageOf(handle: number): number;
  };
  Tensors: {
    /** Items: the shape and the dtype. */
    allocate(): number;
    packed(): number;
    /** Items: a result, and the source that a gradient must not take it to be independent of. */
    standIn(): number;
    markAsNumber(handle: number): void;
    /** Items: a value. Returns a handle to a contiguous equal, and leaves its data's address. */
    expose(): number;
  };
  Skeletons: {
    /** Items: outputs and slots. The message lists the storages that it holds. Leaves its own bytes. */
    create(): number;
    release(handle: number): void;
    /** Items, for these three: the inputs. */
    run(handle: number): number;
    start(handle: number): number;
    compose(handle: number): number;
  };
  Runs: {
    /** Runs the steps before `endStep`. Returns the progress, or 2 once it has got there. */
    advance(handle: number, milliseconds: number, endStep: number): number;
    /** Writes the GPU's part of the run as JSON, in the message. */
    schedule(handle: number, choice: number): number;
    /** Passes over steps that the GPU has done in this time, and returns the progress. */
    skipTo(handle: number, endStep: number, milliseconds: number): number;
    startTiming(handle: number): number;
    /** Writes the plan of a timed run that has ended as JSON, in the message. */
    profile(handle: number, choice: number): number;
    restart(handle: number): number;
    addressOf(handle: number, buffer: number): number;
    finish(handle: number): number;
    release(handle: number): void;
  };
  Device: {
    setLimits(bindingBytes: number, bindings: number, workgroups: number): void;
    /** Items: the costs, in the order of `Gpu` in `core/gpu/placement.h`. */
    setCosts(): number;
    setResident(storage: number, isResident: boolean): number;
  };
  Secure: {
    /**
     * Items: a protocol's name, its parties, its integers, three lists of values, and a factor.
     * Returns a count, and leaves that many promises.
     */
    build(): number;
    /** Items: the outputs. The message has a JSON row and a comma for each node beneath them. */
    lower(): number;
  };
  /** Items: the operands. Each leaves one size, but for `spell`, which leaves a message. */
  Sizes: Record<'symbol' | SizeOperation | 'substitute' | 'spell', () => number>;
}

export type SizeOperation = 'add' | 'sub' | 'mul' | 'floorDiv' | 'ceilDiv' | 'mod';

export interface Instance {
  native: Native;
  memory: WebAssembly.Memory;
}

let instance: Instance | undefined;

export function setInstance(loaded: Instance): void {
  instance = loaded;
}

export function engine(operation = 'lazuli'): Instance {
  if (instance) return instance;
  throw new OpError('NotInitialized', `${operation}: call "await init()" first`);
}

/** A view that is valid only until the next call to the engine, which may grow or reuse memory. */
export const heapBytes = (address: number, length: number): Uint8Array =>
  new Uint8Array(engine().memory.buffer, address, length);

const decoder = new TextDecoder();

/** The text of the last failure, or of the last call that gives text. */
export function lastMessage({ native: { Engine }, memory } = engine()): string {
  // A copy, since shared memory cannot be decoded.
  return decoder.decode(
    new Uint8Array(memory.buffer, Engine.messageAddress(), Engine.messageLength()).slice(),
  );
}
