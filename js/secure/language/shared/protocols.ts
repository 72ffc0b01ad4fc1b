// Steps on the shares of ring elements and bits. They know no type and no range, and check nothing.
import { concat } from '../../../ops/creation.js';
import { dtypeInfo, type DType } from '../../../base/dtype.js';
import type { Value } from '../../../values/classes.js';
import { element } from '../encoding.js';
import { refuse, type Parts } from '../held.js';
import { knownShares, protocol } from '../native.js';
import type { Placement } from '../placements.js';

export const widthOf = (x: Parts): number => 8 * dtypeInfo(x[0].dtype).bytes;
export const shapeOf = (x: Parts): number[] => x[0].shape as number[];

const WORDS = ['u8', 'u16', 'u32', 'u64', 'u128'] as const;

export const reshaped = (x: Parts, shape: readonly number[]): Parts =>
  x.map((part) => part.reshape(shape));

// These two work on the first axis.
export const rowsOf = (x: Parts, start: number, stop: number, step = 1): Parts =>
  x.map((part) => part.slice([start, stop, step]));
export const joined = (pieces: readonly Parts[]): Parts =>
  pieces.length === 1 ? pieces[0] : pieces[0].map((_, at) => concat(pieces.map((x) => x[at])));

export class Protocols {
  constructor(
    readonly operation: string,
    readonly placement: Placement,
  ) {}

  #local(name: string, ...operands: Parts[]): Parts {
    return protocol(this.operation, name, operands);
  }

  #withConstant(name: string, x: Parts, n: bigint): Parts {
    return this.#local(name, x, new Array<Value>(x.length).fill(element(x[0].dtype, n)));
  }

  /** A protocol that may send messages. */
  #joint(name: string, operands: Parts[], detail = 0): Parts {
    const { operation, placement } = this;
    if (placement.kind === 'additive') {
      refuse(
        operation,
        `${String(placement)} can only add, and multiply by whole public values; share this with a replicated placement`,
      );
    }
    return protocol(operation, name, operands, { parties: placement.names, details: [detail] });
  }

  known(value: Value): Parts {
    return knownShares(this.operation, this.placement, value);
  }

  constant(dtype: DType, n: bigint, shape: readonly number[] = []): Parts {
    return this.known(element(dtype, n).broadcast(shape));
  }

  /** On bits, these two are exclusive or. */
  plus(a: Parts, b: Parts): Parts {
    return this.#local('add', a, b);
  }

  minus(a: Parts, b: Parts): Parts {
    return this.#local('sub', a, b);
  }

  offset(x: Parts, n: bigint): Parts {
    return this.plus(x, this.constant(x[0].dtype, n));
  }

  times(x: Parts, n: bigint): Parts {
    return this.#withConstant('mulShares', x, n);
  }

  /** `copies` has the same public factor for each share. */
  timesPublic(x: Parts, copies: Value[]): Parts {
    return this.#local('mulShares', x, copies);
  }

  /** Share by share, which keeps the value only modulo the narrower of the two dtypes. */
  convert(x: Parts, dtype: DType): Parts {
    return this.#local('castShares', x, [element(dtype, 0n)]);
  }

  /** x / 2^shift, rounded up or down. `x` must be within a quarter of the ring. */
  truncate(x: Parts, shift: number): Parts {
    return this.#joint('truncate', [x], shift);
  }

  /** The same of a product, which is exact modulo the ring if `shift` is not positive. */
  product(a: Parts, b: Parts, shift = 0): Parts {
    return this.#joint('mul', [a, b], shift);
  }

  matrixProduct(a: Parts, b: Parts, shift = 0): Parts {
    return this.#joint('matmul', [a, b], shift);
  }

  /** A value of few bits is compared in a narrow word, which takes fewer rounds and bytes. */
  #narrowed(x: Parts, bits: number): Parts {
    const word = WORDS.find((dtype) => 8 * dtypeInfo(dtype).bytes >= bits);
    return word && bits < widthOf(x) ? this.convert(x, word) : x;
  }

  /** `x` takes at most `bits` bits with its sign. */
  isNegative(x: Parts, bits = widthOf(x)): Parts {
    return this.#joint('isNegative', [this.#narrowed(x, bits)]);
  }

  isZero(x: Parts, bits: number): Parts {
    return this.#joint('isZero', [this.#narrowed(x, bits)]);
  }

  not(bits: Parts): Parts {
    return this.offset(bits, 1n);
  }

  and(a: Parts, b: Parts): Parts {
    return this.#joint('and', [a, b]);
  }

  /** Along the first axis, which keeps size 1. */
  all(bits: Parts): Parts {
    const [length, ...others] = shapeOf(bits);
    if (length === 0) return this.constant('bool', 1n, [1, ...others]);
    for (let count = length; count > 1; count = Math.ceil(count / 2)) {
      const half = count >> 1;
      const both = this.and(rowsOf(bits, 0, half), rowsOf(bits, half, 2 * half));
      bits = count % 2 === 0 ? both : joined([both, rowsOf(bits, count - 1, count)]);
    }
    return bits;
  }

  toRing(bits: Parts, dtype: DType): Parts {
    return this.#joint('toRing', [bits, [element(dtype, 0n)]]);
  }

  choose(bits: Parts, ifSet: Parts, otherwise: Parts): Parts {
    return this.#joint('choose', [bits, ifSet, otherwise]);
  }

  /** The lowest `count` bits or more, as words whose shares combine by exclusive or. */
  decompose(x: Parts, count: number): Parts {
    return this.#joint('decompose', [x], count);
  }

  /** Whether an odd number of the bits that `mask` selects are set. */
  parity(words: Parts, mask: bigint): Parts {
    return this.#local('parity', this.#withConstant('andShares', words, mask));
  }

  /** Words with one bit set, at the place e where 2^(e-1) <= |x| <= 2^e, or with none for zero. */
  leadingPlace(words: Parts): Parts {
    const signs = this.#withConstant('shiftShares', words, BigInt(widthOf(words) - 1));
    // Flipping every bit of a negative 2x gives 2|x| - 1.
    const sizes = this.#local('xorShares', this.times(words, 2n), this.times(signs, -1n));
    return this.#joint('leadingOne', [sizes]);
  }
}
