// What stands for a secret prints only what is public, and is no operand of JavaScript's.
import { OpError } from '../../base/errors.js';

export abstract class Opaque {
  /** The type, shape and placement, and nothing secret. */
  abstract toString(): string;

  /** @internal Only a template or `String()` may turn it into a primitive. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new OpError(
      'InvalidArgument',
      `${this.toString()} is not a JavaScript number; in place of an operator use a method of a secure value, such as add(), mul() or greater()`,
    );
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }
}
