// The `lazuli/io` entry point.
export type { LoadedTensors, LoadOptions, TextArray } from './entries.js';
export { loadNpy, saveNpy } from './npy.js';
export { loadNpz, saveNpz, type SaveNpzOptions } from './npz.js';
export {
  loadSafetensors,
  saveSafetensors,
  type LoadSafetensorsOptions,
  type Safetensors,
  type SaveSafetensorsOptions,
} from './safetensors.js';
export type { Named } from './saving.js';
export type { Source } from './source.js';
