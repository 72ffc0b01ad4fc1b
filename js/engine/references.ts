// What the exchange needs to know of the API's classes.
import { OpError } from '../base/errors.js';
import { DISPOSED, type Handle } from './handles.js';

// Runtimes without `using` lack this symbol. Node 20 defines it by this name, as transpilers do.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for('nodejs.dispose');

/** Something that the engine holds for JavaScript. */
export abstract class Owned {
  /** @internal */
  declare handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    this.handle = handle;
  }

  /** @internal */
  handleFor(operation: string): Handle {
    if (!this.handle.isDisposed) return this.handle;
    throw new OpError('Disposed', `${operation}: a value was used after it was disposed`);
  }

  /** Releases this now. That is never required, and breaks nothing that was built from it. */
  dispose(): void {
    this.handle.dispose();
    this.handle = DISPOSED;
  }

  /** The same as `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** A node of the graph. */
export class NodeReference extends Owned {}

/** A size that the engine has interned, or a plain one. */
export abstract class SizeReference {
  /** @internal */
  readonly isSymbolic: boolean;
  /** @internal The id if it is symbolic, and otherwise the size. */
  readonly number: number;

  /** @internal */
  constructor(isSymbolic: boolean, number: number) {
    this.isSymbolic = isSymbolic;
    this.number = number;
  }
}
