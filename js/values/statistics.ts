// Quantiles, counts, and selections whose shape depends on the data.
import type { DType } from '../dtype.js';
import { LearningOperations } from './learning.js';

export abstract class Statistics<D extends DType, S extends boolean> extends LearningOperations<
  D,
  S
> {}
