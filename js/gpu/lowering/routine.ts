// A routine of a plan, with its sizes as formulas.
import type { DType } from '../../base/dtype.js';
import type { Fields, Kind } from '../plan.js';
import type { View } from '../shaders/access.js';
import type { Size } from '../shaders/sizes.js';
import type { Stored } from './lowering.js';
import type { Kernel, Scope } from './scope.js';

export interface Routine<K extends Kind> {
  scope: Scope;
  /** Of its first output, before any epilogue. */
  dtype: DType;
  shape: Size[];
  inputs: View[];
  outputs: Stored[];
  fields: Fields[K];
  epilogue?: Kernel;
}
