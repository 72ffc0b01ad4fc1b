// Every operator, by its name. One outside ONNX's own domain has that before a dot.
import { ACTIVATIONS } from './activations.js';
import { ATTENTION } from './attention.js';
import { BLOCK_QUANTIZED } from './block-quantized.js';
import { CONTROL } from './control.js';
import { CONVOLUTION } from './convolution.js';
import { CREATION } from './creation.js';
import { ELEMENTWISE } from './elementwise.js';
import { INDEXING } from './indexing.js';
import { LAYOUT } from './layout.js';
import { NORMALIZATION } from './normalization.js';
import type { Operator } from './operator.js';
import { POOLING } from './pooling.js';
import { PRODUCTS } from './products.js';
import { QUANTIZED } from './quantized.js';
import { RECURRENT } from './recurrent.js';
import { REDUCTIONS } from './reductions.js';
import { RESAMPLING } from './resampling.js';
import { SAMPLING } from './sampling.js';
import { SELECTION } from './selection.js';
import { SEQUENCES } from './sequences.js';
import { SIGNALS } from './signals.js';

const FAMILIES: Record<string, Operator>[] = [
  ACTIVATIONS,
  ATTENTION,
  BLOCK_QUANTIZED,
  CONTROL,
  CONVOLUTION,
  CREATION,
  ELEMENTWISE,
  INDEXING,
  LAYOUT,
  NORMALIZATION,
  POOLING,
  PRODUCTS,
  QUANTIZED,
  RECURRENT,
  REDUCTIONS,
  RESAMPLING,
  SAMPLING,
  SELECTION,
  SEQUENCES,
  SIGNALS,
];

export const OPERATORS = new Map(FAMILIES.flatMap((family) => Object.entries(family)));
