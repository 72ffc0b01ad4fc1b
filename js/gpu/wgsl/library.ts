// What shaders may call. Each gets only the declarations that it reaches, since a compiler takes as
// long over those that it does not.
import { ARITHMETIC } from './arithmetic.js';
import { BITS } from './bits.js';
import { DOUBLE_FUNCTIONS } from './double-functions.js';
import { DOUBLES } from './doubles.js';
import { DOUBTS } from './doubts.js';
import { FUNCTIONS } from './functions.js';
import { INTEGERS } from './integers.js';
import { PRODUCTS } from './products.js';
import { RANDOM } from './random.js';
import { TRIGONOMETRY } from './trigonometry.js';

const SOURCES = [DOUBTS, BITS, ARITHMETIC, FUNCTIONS, TRIGONOMETRY, INTEGERS, DOUBLES, DOUBLE_FUNCTIONS, RANDOM, PRODUCTS]; // prettier-ignore

// A declaration starts in the first column.
const DECLARATIONS = new Map(
  SOURCES.join('')
    .replace(/ *\/\/.*/g, '')
    .split(/\n(?=[@a-z])/)
    .map((text) => [/(?:fn|const|struct|var<.*?>) (\w+)/.exec(text)?.[1], text.trim()]),
);

export function withLibrary(code: string): string {
  // Iterating a set reaches what is added on the way.
  const texts = new Set([code]);
  for (const text of texts) {
    for (const [name] of text.matchAll(/(?<![.\w])[A-Za-z]\w*/g)) {
      const declaration = DECLARATIONS.get(name);
      if (declaration) texts.add(declaration);
    }
  }
  return [...texts].join('\n');
}
