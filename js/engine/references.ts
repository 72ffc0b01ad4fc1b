// What the exchange needs to know of the API's classes.
import type { Sources } from './cells.js';
import type { Handle } from './handles.js';

// Runtimes without `using` lack this symbol. Node 20 defines it by this name, as transpilers do.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for('nodejs.dispose');

/** Something that the engine holds for JavaScript. */
export abstract class Owned {
  /** @internal */
  readonly handle: Handle;
  /** @internal */
  sources: Sources;

  /** @internal */
  constructor(handle: Handle, sources: Sources) {
    this.handle = handle;
    this.sources = sources;
  }

  /** Releases this now. That is never required, and breaks nothing that was built from it. */
  dispose(): void {
    this.handle.release();
    this.sources = undefined;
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
