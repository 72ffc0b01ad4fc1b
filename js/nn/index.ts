// The `lazuli/nn` entry point.
import '../methods.js';

export { attention, type AttentionOptions } from './attention.js';
export type { Activations } from './floats.js';
export {
  dropout,
  gelu,
  layerNorm,
  rmsNorm,
  rope,
  silu,
  type GeluOptions,
  type NormOptions,
  type RopeOptions,
} from './layers.js';
export { crossEntropy, sample, type SampleOptions } from './logits.js';
export {
  adam,
  adamW,
  clipByNorm,
  sgd,
  type AdamOptions,
  type AdamWOptions,
  type Optimizer,
  type OptimizerOptions,
  type OptimizerState,
  type SgdOptions,
  type Updated,
} from './optimizers.js';
