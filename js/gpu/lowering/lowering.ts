// Collects the commands for a plan's steps, and the temporaries that those need.
import type { DType } from '../../base/dtype.js';
import { bytesIn } from '../plan.js';
import {
  Refusal,
  rowMajor,
  type Access,
  type Axis,
  type Buffer,
  type View,
} from '../shaders/access.js';
import { boxesLike, countOf, fitBox, wholeBox, type Box, type Limits } from '../shaders/box.js';
import { Shader, type Dispatch } from '../shaders/shader.js';
import { isAtMost, times, type Size } from '../shaders/sizes.js';
import type { Command } from './commands.js';

const MOST_ELEMENTS = 2 ** 31 - 1;

/** A view with a buffer beneath it. */
export type Stored = View & { readonly buffer: Buffer };

export class Lowering {
  commands: Command[] = [];
  /** Of the buffers that an assignment may overwrite although they are kept data. */
  readonly borrowable = new Set<Buffer>();
  /** The outputs of assignments that are kept, or are the base of others that are. */
  readonly lasting = new Set<Buffer>();
  logBytes: Size = 0;
  private shared = new Map<string, unknown>();

  constructor(
    readonly limits: Limits,
    /** The id of the next temporary. */
    public nextId: number,
  ) {}

  temporary(dtype: DType, shape: readonly Size[]): Stored {
    const count = times(...shape);
    if (!isAtMost(count, MOST_ELEMENTS)) throw new Refusal('its temporaries would be too large');
    const buffer = { id: this.nextId++, bytes: times(count, bytesIn(dtype)) };
    return { dtype, buffer, shape, strides: rowMajor(shape), offset: 0 };
  }

  /** What `make` gives, which later steps with the same key share. */
  once<T>(key: string, make: () => T): T {
    if (!this.shared.has(key)) this.shared.set(key, make());
    return this.shared.get(key) as T;
  }

  /** The commands that `lower` adds, apart from the others. */
  collect(lower: () => void, sharesResults = true): Command[] {
    const { commands, shared } = this;
    this.commands = [];
    if (!sharesResults) this.shared = new Map();
    try {
      lower();
      return this.commands;
    } catch (error) {
      shared.clear();
      throw error;
    } finally {
      [this.commands, this.shared] = [commands, shared];
    }
  }

  /** Adds what `write` gives for each box of `axes`. Its work is `workEach` for each position on `counted`. */
  inBoxes(
    axes: readonly Axis[],
    counted: readonly Axis[],
    accesses: readonly (Access | undefined)[],
    write: (shader: Shader) => Dispatch,
    workEach: Size = 1,
  ): void {
    const workOf = (box: Box): Size => times(countOf(box, counted), workEach);
    const used = accesses.filter((access) => access !== undefined);
    for (const box of boxesLike(fitBox(wholeBox(axes), used, this.limits, workOf)))
      this.commands.push(write(new Shader(box, this.limits)));
  }
}
