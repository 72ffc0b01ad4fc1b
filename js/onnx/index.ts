// The `lazuli/onnx` entry point.
import '../methods.js';

export type { Source } from '../io/source.js';
export { loadOnnx, type LoadOnnxOptions } from './loading.js';
export type { ModelInputs, Port } from './ports.js';
export type { ApplyOptions, OnnxModel } from './model.js';
