// What the shaders that `core/wgsl/` writes may call. It is kept here so that a page without a GPU
// does not download it.
import { ARITHMETIC } from './arithmetic.js';
import { BITS } from './bits.js';
import { DOUBTS } from './doubts.js';
import { FUNCTIONS } from './functions.js';
import { PRODUCTS } from './products.js';

export const PRELUDE = DOUBTS + BITS + ARITHMETIC + FUNCTIONS + PRODUCTS;
