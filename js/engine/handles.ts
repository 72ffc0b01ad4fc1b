// The engine objects that JavaScript owns, and the three ways in which they are released: by
// `dispose`, at the end of a scope, or by a finalizer.
import { OpError } from '../base/errors.js';
import { engine } from './native.js';

/** Finalizers wait for the event loop, so this bounds the graph nodes that a loop can pile up. */
const MAX_UNYIELDED = 5_000_000;

type Table = 'Promises' | 'Skeletons';

const releaseIn = (table: Table) => (id: number) => engine().native[table].release(id);

const finalizers = {
  Promises: new FinalizationRegistry(releaseIn('Promises')),
  Skeletons: new FinalizationRegistry(releaseIn('Skeletons')),
};

/** A list that forgets released handles, so that a loop which disposes stays small. */
export class HandleList {
  handles: Handle[] = [];
  private sweepAt = 1024;

  add(handle: Handle): void {
    if (this.handles.length >= this.sweepAt) {
      this.handles = this.handles.filter((held) => !held.isReleased);
      this.sweepAt = Math.max(1024, 2 * this.handles.length);
    }
    this.handles.push(handle);
  }
}

// Registering a finalizer costs more than building an operation, and none can run before the event
// loop turns. So handles wait here until then, and those released by then are never registered.
let young: HandleList | undefined;
let youngAlive = 0;

function registerYoung(): void {
  for (const handle of young?.handles ?? []) handle.register();
  young = undefined;
  youngAlive = 0;
}

function startYoung(): HandleList {
  const timer = setTimeout(registerYoung, 0) as unknown as { unref?: () => void };
  timer.unref?.();
  return new HandleList();
}

/** The innermost is last. An undefined entry hides the scopes before it. */
export const scopes: (HandleList | undefined)[] = [];

/** Holds no data itself, so the lists above keep nothing large alive. */
export class Handle {
  private isRegistered = false;

  constructor(
    private readonly table: Table,
    public id: number,
  ) {
    (young ??= startYoung()).add(this);
    youngAlive++;
    if (scopes.length > 0) scopes[scopes.length - 1]?.add(this);
  }

  get isReleased(): boolean {
    return this.id < 0;
  }

  register(): void {
    if (this.isReleased) return;
    finalizers[this.table].register(this, this.id, this);
    this.isRegistered = true;
  }

  release(): void {
    if (this.isReleased) return;
    if (this.isRegistered) finalizers[this.table].unregister(this);
    else youngAlive--;
    engine().native[this.table].release(this.id);
    this.id = -1;
  }

  idFor(operation: string): number {
    if (this.isReleased)
      throw new OpError('Disposed', `${operation}: a value was used after it was disposed`);
    return this.id;
  }
}

export function checkHandleLimit(operation: string): void {
  if (youngAlive < MAX_UNYIELDED) return;
  throw new OpError(
    'LimitExceeded',
    `${operation}: ${MAX_UNYIELDED} values were made without the event loop turning. Wrap the loop's ` +
      'body in scope() or compile(), or await a timer now and then',
  );
}
