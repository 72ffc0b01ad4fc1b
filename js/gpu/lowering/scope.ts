// Gives a plan's sizes, buffers and accesses their formulas. A loop's body has a scope of its own.
import type { DType } from '../../base/dtype.js';
import {
  bytesIn,
  Fact,
  factsOfArgument,
  NO_BUFFER,
  type Instruction,
  type Plan,
  type PlanAccess,
  type PlanKernel,
  type PlanSize,
  type Reduction,
  type WholePlan,
} from '../plan.js';
import { Refusal, rowMajor, type Buffer, type View } from '../shaders/access.js';
import {
  floorDiv,
  isEqual,
  isMultiple,
  plus,
  times,
  type Sheet,
  type Size,
} from '../shaders/sizes.js';
import type { Stored } from './lowering.js';

/** Where a plan's buffer is, for reading as this dtype. */
export type Home = (dtype: DType) => Pick<View, 'buffer' | 'words' | 'offset'>;

export interface Kernel {
  shape: Size[];
  loads: View[];
  instructions: Instruction[];
  output: Stored;
  reduction?: Reduction;
}

const MISFIT = 'it reads data as a dtype that does not line up with it';

/** For a contiguous view. */
export const homeOf =
  ({ dtype: own, buffer, words, offset }: View): Home =>
  (dtype) => {
    const byteOffset = times(offset, bytesIn(own));
    if (bytesIn(dtype) === bytesIn(own)) return { buffer, words, offset };
    if (!buffer || !isMultiple(byteOffset, bytesIn(dtype))) throw new Refusal(MISFIT);
    return { buffer, offset: floorDiv(byteOffset, bytesIn(dtype)) };
  };

export class Scope {
  readonly homes: Home[] = [];

  constructor(
    readonly plan: Plan,
    readonly size: (size: PlanSize) => Size,
    private readonly offset: (offsetArgument: number) => Size,
    firstId: number,
  ) {
    plan.buffers.forEach(([dtype, shape], id) => {
      const bytes = times(...shape.map(size), bytesIn(dtype));
      const home = { buffer: { id: firstId + id, bytes }, offset: 0 };
      this.homes[id] = () => home;
    });
  }

  /** The outermost, whose arguments are among the facts. */
  static of(plan: WholePlan, sheet: Sheet): Scope {
    const size = (own: PlanSize): Size =>
      typeof own === 'number' ? own : sheet.fact(Number(own), plan.sizes[Number(own)][0]);
    const firstOffset = factsOfArgument(plan, plan.arguments.length);
    const scope = new Scope(plan, size, (place) => sheet.fact(firstOffset + place), 0);
    plan.arguments.forEach((id, argument) => {
      const fact = (which: number): Size => sheet.fact(factsOfArgument(plan, argument) + which);
      const [own, shape] = plan.buffers[id];
      const buffer = { id, bytes: fact(Fact.StorageBytes) };
      scope.homes[id] = (dtype) => {
        const width = bytesIn(dtype);
        if (shape.every((each) => each === 1) && isEqual(fact(Fact.IsNumber), 1)) {
          if (width === bytesIn(own))
            return { words: [0, 1, 2, 3].map((word) => fact(Fact.Word + word)), offset: 0 };
          if (isEqual(fact(Fact.Storage), 0)) throw new Refusal(MISFIT);
        }
        if (width > bytesIn(own) && !isMultiple(fact(Fact.ByteOffset), width))
          throw new Refusal(MISFIT);
        return { buffer, offset: floorDiv(fact(Fact.ByteOffset), width) };
      };
    });
    return scope;
  }

  view([id, dtype, shape, strides, offset, offsetArgument]: PlanAccess): View {
    const home = id === NO_BUFFER ? { offset: 0 } : this.homes[id](dtype);
    return {
      ...home,
      dtype,
      shape: shape.map(this.size),
      strides: strides.map((stride) => ('words' in home && home.words ? 0 : this.size(stride))),
      offset: plus(
        home.offset,
        this.size(offset),
        offsetArgument < 0 ? 0 : this.offset(offsetArgument),
      ),
    };
  }

  /** All of a buffer that a step writes. */
  output(id: number): Stored {
    const [dtype, sizes] = this.plan.buffers[id];
    const shape = sizes.map(this.size);
    return {
      dtype,
      buffer: this.homes[id](dtype).buffer as Buffer,
      shape,
      strides: rowMajor(shape),
      offset: 0,
    };
  }

  kernel([shape, loads, instructions, output, reduction]: PlanKernel): Kernel {
    return {
      shape: shape.map(this.size),
      loads: loads.map((load) => this.view(load)),
      instructions,
      output: this.output(output),
      reduction,
    };
  }
}
