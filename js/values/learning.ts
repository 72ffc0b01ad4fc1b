// Convolution, pooling, and the end of a gradient's path.
import type { DType } from '../dtype.js';
import { IndexingOperations } from './indexing.js';

export abstract class LearningOperations<
  D extends DType,
  S extends boolean,
> extends IndexingOperations<D, S> {}
