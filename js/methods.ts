// Puts each group of methods on the class that has it.
//
// A group is written as a class, so that its methods are typed and documented like any others, but
// nothing is an instance of one. To add a group, name it in an interface and in the call below that.
import type { DType } from './base/dtype.js';
import { guardMethods } from './base/surplus.js';
import { ImageMethods } from './display/image.js';
import { DisplayMethods } from './display/printing.js';
import { ProfileMethod, SkeletonProfileMethod } from './display/profiling.js';
import { AdvancedIndexingMethods } from './ops/advanced-indexing.js';
import { ArithmeticMethods } from './ops/arithmetic.js';
import { acceptLists } from './ops/array-operands.js';
import { composites } from './ops/composite.js';
import { ComplexMethods } from './ops/complex.js';
import { ConvolutionMethods } from './ops/convolution.js';
import { DistributionMethods } from './ops/distributions.js';
import { ElementwiseMethods } from './ops/elementwise.js';
import { FilteringMethods } from './ops/filtering.js';
import { GradientMethods } from './ops/gradients.js';
import { refuseReadingSlots, suggestRanges } from './ops/habits.js';
import { IndexingMethods } from './ops/indexing.js';
import { IntoSkeletonMethod } from './ops/into-skeleton.js';
import { LayoutMethods } from './ops/layout.js';
import { LogicMethods } from './ops/logic.js';
import { MissingValueMethods } from './ops/missing-values.js';
import { NumericsMethods } from './ops/numerics.js';
import { OrderingMethods } from './ops/ordering.js';
import { ProductMethods } from './ops/products.js';
import { QuantizeMethod } from './ops/quantization.js';
import { ReadingMethods, SymbolicIterationMethod } from './ops/reading.js';
import { RearrangingMethods } from './ops/rearranging.js';
import { ReductionMethods } from './ops/reductions.js';
import { SelectionMethods } from './ops/selection.js';
import { ImmediateSetMethods, SetMethods } from './ops/sets.js';
import { SpecialMethods } from './ops/special-functions.js';
import { StatisticsMethods } from './ops/statistics.js';
import { TensorProductMethods } from './ops/tensor-products.js';
import { Runnable, SkeletonPromise, Value } from './values/classes.js';
import { Skeleton } from './values/skeleton.js';

// These take any number of indices, or are called by the language.
const UNGUARDED = ['slice', 'at', 'get', 'toJSON'];

function addMethods(target: { prototype: object }, groups: readonly { prototype: object }[]): void {
  for (const { prototype } of groups) {
    const methods = Object.getOwnPropertyDescriptors(guardMethods(prototype, UNGUARDED));
    Reflect.deleteProperty(methods, 'constructor');
    Object.defineProperties(target.prototype, methods);
  }
}

// These are written with the other methods.
interface ComposedMethods<D extends DType, S extends boolean>
  extends
    DistributionMethods<D, S>,
    ElementwiseMethods<D, S>,
    FilteringMethods<D, S>,
    MissingValueMethods<D, S>,
    NumericsMethods<D, S>,
    RearrangingMethods<D, S>,
    SetMethods<D, S>,
    SpecialMethods<D, S>,
    TensorProductMethods<D, S> {}
const COMPOSED = [
  DistributionMethods,
  ElementwiseMethods,
  FilteringMethods,
  MissingValueMethods,
  NumericsMethods,
  RearrangingMethods,
  SetMethods,
  SpecialMethods,
  TensorProductMethods,
  // Not in the types of a value with a slot beneath it, which they refuse.
  ImmediateSetMethods,
];
COMPOSED.forEach(composites);
addMethods(Value, COMPOSED);

[ArithmeticMethods, LogicMethods].forEach(acceptLists);
suggestRanges(LayoutMethods);

export interface ValueMethods<D extends DType, S extends boolean>
  extends
    LayoutMethods<D, S>,
    ArithmeticMethods<D, S>,
    ComplexMethods<D, S>,
    LogicMethods<D, S>,
    ReductionMethods<D, S>,
    OrderingMethods<D, S>,
    ProductMethods<D, S>,
    IndexingMethods<D, S>,
    AdvancedIndexingMethods<D, S>,
    ConvolutionMethods<D, S>,
    GradientMethods<D, S>,
    StatisticsMethods<D, S>,
    DisplayMethods<D, S>,
    ComposedMethods<D, S> {}
addMethods(Value, [
  LayoutMethods,
  ArithmeticMethods,
  ComplexMethods,
  LogicMethods,
  ReductionMethods,
  OrderingMethods,
  ProductMethods,
  IndexingMethods,
  AdvancedIndexingMethods,
  ConvolutionMethods,
  GradientMethods,
  StatisticsMethods,
  DisplayMethods,
]);

export interface RunnableMethods<D extends DType>
  extends
    SelectionMethods<D>,
    ImmediateSetMethods<D>,
    ReadingMethods<D>,
    QuantizeMethod<D>,
    ImageMethods<D>,
    ProfileMethod<D> {}
addMethods(Runnable, [ReadingMethods, QuantizeMethod, ImageMethods, ProfileMethod]);
// Other values have these too, though not in their types, so that they can say why they refuse.
addMethods(Value, [SelectionMethods]);

export interface SkeletonPromiseMethods<D extends DType>
  extends IntoSkeletonMethod<D>, SymbolicIterationMethod<D> {}
addMethods(SkeletonPromise, [IntoSkeletonMethod, SymbolicIterationMethod]);
refuseReadingSlots();

export type SkeletonMethods = SkeletonProfileMethod;
addMethods(Skeleton, [SkeletonProfileMethod]);
