// What JavaScript knows of each of the engine's values and skeletons.
//
// Only a finalizer can tell that a value is garbage, and none runs in a synchronous loop. So the
// engine's object is a cache. A handle keeps the call that made it, gives the object up once it has
// been idle, and has it built again if it is used after all (`sending.ts`).
import { engine } from './native.js';

/** The kind of call that makes a handle's object from its items. */
export interface Maker {
  /** A number for `Promises.build`. Without one, it makes a skeleton. */
  readonly operation?: number;
  /** All the results of a call that has several. */
  readonly siblings?: Handle[];
}

/** The handles that end together: a scope's, or those made outside any in this turn of the event loop. */
export class Owner {
  handles: Handle[] = [];
  isClosed = false;
  sweptAt = 0;
  sweepAt: number;

  /** `period` is the fewest handles that are made between two sweeps. */
  constructor(readonly period: number) {
    this.sweepAt = period;
  }

  /** Disposes its handles, and so too those that a sweep has taken off the list. */
  close(): void {
    // The newest first, so that each node is freed as its handle goes.
    for (let handle; (handle = this.handles.pop());) if (handle.owner === this) handle.dispose();
    this.isClosed = true;
  }
}

const disposed = new Owner(0);
disposed.isClosed = true;
/** Of the handles that have lasted until the event loop turned, and so have finalizers. */
const settled = new Owner(0);
// Few enough that their nodes stay in the processor's cache.
export const unscoped = new Owner(256);
/** The innermost is last. */
export const owners = [unscoped];

/** It counts sweeps, and says how recently a handle was used. */
export const clock = { now: 1 };

// The engine's number for a skeleton is held as its negative.
const finalizers = new FinalizationRegistry((id: number) => {
  const { Promises, Skeletons } = engine().native;
  if (id < 0) Skeletons.release(-id);
  else Promises.release(id, false);
});

// Registering a finalizer costs more than building an operation, and none can run before the event
// loop turns. So handles wait until then, and those released by then are never registered.
let isSettlingSoon = false;

function settleAll(): void {
  isSettlingSoon = false;
  for (const handle of unscoped.handles) if (handle.owner === unscoped) handle.settle();
  unscoped.handles = [];
  unscoped.sweepAt = unscoped.period;
}

function settleSoon(): void {
  isSettlingSoon = true;
  (setTimeout(settleAll, 0) as unknown as { unref?: () => void }).unref?.();
}

export class Handle {
  owner = owners[owners.length - 1];
  usedAt = clock.now;
  /** Whether something that the engine has given up depends on this. */
  isNeeded = false;
  /** Its node's serial number, from when that was released. */
  serial = 0;

  /**
   * @param id The engine's number, or 0 while it holds nothing for this.
   * @param maker Without one, it cannot be built again.
   * @param items Those of the call, with handles in place of values. Any cells among them are the data that it holds.
   */
  constructor(
    public id: number,
    public maker: Maker | undefined,
    public items: unknown[],
  ) {
    this.enlist();
  }

  get isDisposed(): boolean {
    return this.owner.isClosed;
  }

  /** For when the engine has an object for it. */
  enlist(): void {
    this.moveTo(this.owner);
  }

  moveTo(owner: Owner): void {
    this.owner = owner;
    if (this.id === 0) return;
    owner.handles.push(this);
    if (owner === unscoped && !isSettlingSoon) settleSoon();
  }

  settle(): void {
    this.owner = settled;
    finalizers.register(this, this.finalizerValue(), this);
  }

  protected finalizerValue(): number {
    return this.id;
  }

  /** Lets go of the engine's object. */
  release(): void {
    this.serial = engine().native.Promises.release(this.id, true);
    this.id = 0;
  }

  dispose(): void {
    if (this.owner === settled) finalizers.unregister(this);
    this.owner = disposed;
    if (this.id !== 0) this.release();
  }
}

export const SKELETON: Maker = {};

/** Items: its outputs, its slots and its cells. */
export class SkeletonHandle extends Handle {
  /** How many the engine holds that no finalizer will release. */
  static unsettled = 0;

  override enlist(): void {
    SkeletonHandle.unsettled++;
    super.enlist();
  }

  override settle(): void {
    SkeletonHandle.unsettled--;
    super.settle();
    if (this.isNeeded) return;
    // Its graph holds whatever it froze its constants from.
    this.maker = undefined;
    this.items = [this.items[2]];
  }

  protected override finalizerValue(): number {
    return -this.id;
  }

  override release(): void {
    engine().native.Skeletons.release(this.id);
    this.id = 0;
  }

  override dispose(): void {
    if (this.id !== 0 && this.owner !== settled && this.owner !== disposed)
      SkeletonHandle.unsettled--;
    // Nothing could build it again for what depends on it, so it is left to its finalizer.
    if (this.isNeeded && !this.maker) this.owner = disposed;
    else super.dispose();
  }
}

/** What a disposed value has in place of its handle, which holds the graph beneath it. */
export const DISPOSED = Object.assign(Object.create(Handle.prototype) as Handle, {
  id: 0,
  owner: disposed,
});
