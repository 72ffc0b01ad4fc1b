// The embind classes of `bindings/*_class.cpp`, and the running instance.
//
// Arguments marked "items" are in the exchange. A negative result is a failure. A promise is twice
// its handle, plus 1 if a slot is beneath it. `tensors.ts` reads the results of a call that gives
// tensors.
import { OpError } from '../base/errors.js';

export interface Native {
  /** The functions that bypass embind, for the loader to put on their classes. */
  direct: [table: 'Promises' | 'Tensors' | 'Skeletons', name: string, call: unknown][];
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
    /** 1 if no graph or other handle holds its node. */
    isOnlyHolder(handle: number): number;
    /** Returns the node's serial number. */
    release(handle: number, mayBeWanted: boolean): number;
    /** A handle to a released node that is still alive, or 0. */
    revive(serial: number): number;
    /** Makes a new node count as the one that it was built again for. */
    renumber(handle: number, serial: number): void;
    /** Items: a value. Returns the rank. Leaves the dtype, three flags, then items: size, offset, each size and stride. */
    describe(): number;
    /** Items, for these five: the roots. */
    materialize(): number;
    /** Leaves a handle and an address for each result. */
    rerun(): number;
    start(keeps: boolean): number;
    /** Writes the plan as JSON, in the message. */
    explain(): number;
    /** Returns a handle for those of `Runs` that only look at a run. */
    plan(): number;
  };
  Tensors: {
    /** Items: the shape, the dtype, and whether it stands for a number. */
    allocate(): number;
    /** Items, for these four: a value. */
    cache(): number;
    packed(): number;
    /** Returns a handle to a contiguous equal, and leaves its data's address. */
    expose(): number;
    /** Returns 1 and leaves the only element, or returns 0. */
    item(): number;
    /** Items: a result, and the source that a gradient must not take it to be independent of. */
    standIn(): number;
    /** Of one that is resident. */
    addressOfStorage(id: number): number;
  };
  Skeletons: {
    /** Items: outputs and slots. The message lists each storage's id and size. Leaves its own bytes. */
    create(): number;
    release(handle: number): void;
    /** Items, for these four: the skeleton and the inputs. */
    check(): number;
    run(): number;
    rerun(): number;
    start(keeps: boolean): number;
  };
  Runs: {
    /** Runs the steps before `endStep`. Returns the progress, or 2 once it has got there. */
    advance(handle: number, milliseconds: number, endStep: number): number;
    serialOfPlan(handle: number): number;
    /** Writes the JSON of `core/gpu/description.h`, in the message. */
    describePlan(handle: number): number;
    /** Leaves the address and length of the facts, once the plan has been described. */
    facts(handle: number): number;
    /** Items: 1 for each step on the GPU. Writes the plan as JSON, in the message. */
    explain(handle: number, isTimed: boolean): number;
    /** Pins a kept argument, or with -1 all of them. */
    admit(handle: number, buffer: number): number;
    /** For a run that may have to start again. */
    keepArguments(handle: number): void;
    /** Passes over steps that are the GPU's, and returns the progress. */
    skipTo(handle: number, endStep: number): number;
    startTiming(handle: number): number;
    restart(handle: number): void;
    addressOf(handle: number, buffer: number): number;
    finish(handle: number, keeps: boolean): number;
    release(handle: number): void;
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

// Views of the whole heap. Growing an unshared memory empties them, and a shared one outgrows them.
let allBytes = new Uint8Array(0);
let allNumbers = new Float64Array(0);

/** At least the first `count` of the heap's numbers. */
export function heapNumbers(count: number): Float64Array {
  if (allNumbers.length < count) allNumbers = new Float64Array(engine().memory.buffer);
  return allNumbers;
}

/** It is `undefined` if the runtime has no room. */
export function copyFromHeap(address: number, length: number): Uint8Array | undefined {
  try {
    if (length > 64) return heapBytes(address, length).slice();
    // For a few bytes, making a view costs more than copying them.
    if (allBytes.length < address + length) allBytes = new Uint8Array(engine().memory.buffer);
    const copy = new Uint8Array(length);
    for (let at = 0; at < length; at++) copy[at] = allBytes[address + at];
    return copy;
  } catch {
    return undefined;
  }
}

const decoder = new TextDecoder();

/** The text of the last failure, or of the last call that gives text. */
export function lastMessage({ native: { Engine }, memory }: Instance = engine()): string {
  // A copy, since shared memory cannot be decoded.
  return decoder.decode(
    new Uint8Array(memory.buffer, Engine.messageAddress(), Engine.messageLength()).slice(),
  );
}
