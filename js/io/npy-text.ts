// NumPy's arrays of strings, each padded with NULs to one width.
import { describe } from '../base/arguments.js';
import { allocating } from '../base/errors.js';
import { NestedValues } from '../values/upload.js';
import { countOf, PIECE_BYTES } from './elements.js';
import type { TextArray } from './entries.js';
import { checkPresent, malformed, type Input } from './loading.js';
import type { Descr } from './npy-descr.js';
import { writeNpyHeader, type NpyHeader } from './npy-header.js';
import { viewOf } from './reader.js';

// Strings live in JavaScript's heap, and running out of that ends the process.
const MAX_ITEMS = 2 ** 24;
const MAX_CHARACTERS = 2 ** 28;
const STRINGS_PER_PIECE = 2 ** 14;
const ARGUMENTS_PER_CALL = 2 ** 12;

type TextDescr = Extract<Descr, { kind: 'text' }>;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

function withoutPadding(bytes: Uint8Array, unit: number): Uint8Array {
  let end = bytes.length;
  while (end > 0 && bytes[end - 1] === 0) end--;
  return bytes.subarray(0, Math.ceil(end / unit) * unit);
}

function decodeUtf8(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

/** No TextDecoder has UTF-32. */
function decodeUtf32(input: Input, bytes: Uint8Array, bigEndian: boolean): string {
  const view = viewOf(bytes);
  let text = '';
  for (let at = 0; at < bytes.length;) {
    const points = [];
    for (; at < bytes.length && points.length < ARGUMENTS_PER_CALL; at += 4) {
      const point = view.getUint32(at, !bigEndian);
      if (point > 0x10ffff)
        throw malformed(input, `a string holds ${point}, which is no character`);
      points.push(point);
    }
    text += String.fromCodePoint(...points);
  }
  return text;
}

function nest(strings: string[], { shape, fortranOrder }: NpyHeader): TextArray {
  const strides = shape.map((_, axis) =>
    countOf(fortranOrder ? shape.slice(0, axis) : shape.slice(axis + 1)),
  );
  const from = (axis: number, at: number): TextArray =>
    axis === shape.length
      ? strings[at]
      : Array.from({ length: shape[axis] }, (_, i) => from(axis + 1, at + i * strides[axis]));
  return from(0, 0);
}

/** Reads the string arrays of one archive, which share its limits. */
export class TextReader {
  private itemsLeft = MAX_ITEMS;
  private charactersLeft = MAX_CHARACTERS;

  async read(
    input: Input,
    header: NpyHeader,
    { encoding, width, bigEndian }: TextDescr,
  ): Promise<{ text: TextArray } | { reason: string }> {
    const { shape, dataStart } = header;
    const count = countOf(shape);
    checkPresent(input, 'the data', dataStart + count * width);
    // Rows count too, since an empty array can have any number of them.
    const items = shape.reduce((total, _, axis) => total + countOf(shape.slice(0, axis + 1)), 0);
    if (items > this.itemsLeft)
      return { reason: `it takes the archive past ${MAX_ITEMS} strings and rows of strings` };
    this.itemsLeft -= items;

    const unit = encoding === 'utf-8' ? 1 : 4;
    const step = Math.min(Math.ceil(PIECE_BYTES / width), STRINGS_PER_PIECE);
    const strings: string[] = [];
    for (let first = 0; first < count; first += step) {
      const length = Math.min(step, count - first);
      const start = dataStart + first * width;
      const piece = await input.reader.read(start, start + length * width);
      for (let i = 0; i < length; i++) {
        const bytes = withoutPadding(piece.subarray(i * width, (i + 1) * width), unit);
        if (bytes.length / unit > this.charactersLeft)
          return { reason: `it takes the archive past ${MAX_CHARACTERS} characters` };
        this.charactersLeft -= bytes.length / unit;
        const text = unit === 1 ? decodeUtf8(bytes) : decodeUtf32(input, bytes, bigEndian);
        if (text === undefined) return { reason: 'it holds byte strings that are not UTF-8' };
        strings.push(text);
      }
      await input.report((first + length) / count);
    }
    return { text: nest(strings, header) };
  }
}

/** The bytes of an `.npy` file, as NumPy writes an array of `str`. */
export function encodeText(label: string, text: unknown): Uint8Array {
  const nested = new NestedValues(label, text);
  const strings: string[] = [];
  let length = 1;
  nested.forEach((element) => {
    if (typeof element !== 'string' || element.endsWith('\0'))
      throw nested.errorHere(`must be a string that does not end in NUL, got ${describe(element)}`);
    strings.push(element);
    length = Math.max(length, [...element].length);
  });
  const header = writeNpyHeader(`<U${length}`, nested.shape);
  const size = header.length + 4 * length * strings.length;
  const file = allocating(label, size, () => new Uint8Array(size));
  file.set(header);
  const view = viewOf(file);
  strings.forEach((string, index) => {
    let at = header.length + 4 * length * index;
    for (const character of string) {
      view.setUint32(at, character.codePointAt(0) as number, true);
      at += 4;
    }
  });
  return file;
}
