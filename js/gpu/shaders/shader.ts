// Writes one dispatch: its shader, and the uniforms and bindings that the text refers to. Sizes,
// strides, offsets and single numbers are uniforms, so that one pipeline serves them all.
import { bytesIn } from '../plan.js';
import {
  Refusal,
  stepOn,
  type Access,
  type Axis,
  type Bound,
  type Buffer,
  type Linear,
} from './access.js';
import {
  countOf,
  extentOf,
  fitsOneBinding,
  originOf,
  reachOf,
  type Box,
  type Limits,
} from './box.js';
import { ceilDiv, floorDiv, least, minus, most, plus, roundUp, times, type Size } from './sizes.js';
import { decode, decodeFour, encode, wordTypeOf } from './values.js';

export const THREADS = 256;

/** What a binding shows of a buffer. */
export interface Window {
  buffer: Buffer;
  isWritten: boolean;
  /** In bytes, unless it is all of the buffer. */
  part?: [offset: Size, size: Size];
}

export interface Dispatch {
  kind: 'dispatch';
  code: string;
  /** Binding 0. Binding 1 is the run's doubts, and the windows follow. */
  uniforms: Size[];
  windows: Window[];
  groups: Size;
  /** Roughly, in elements. */
  work: Size;
}

interface Binding extends Window {
  element: string;
}

// Four narrow elements in a row are this, which that function spreads into words.
const FOURS: Record<number, [element: string, spread: string]> = {
  1: ['u32', 'spreadBytes'],
  2: ['vec2u', 'spreadHalves'],
  4: ['vec4u', ''],
};

/** The expressions that it gives use the coordinate of each axis on which an access moves. */
export class Shader {
  /** What goes before `main`. */
  declarations = '';
  // The first is a zero that the compiler cannot see.
  private readonly uniforms: Size[] = [0];
  private readonly bindings: Binding[] = [];
  private readonly axes: Axis[];
  private readonly extents = new Map<Axis, string>();

  constructor(
    readonly box: Box,
    private readonly limits: Limits,
  ) {
    this.axes = [...box.keys()];
  }

  /** An `i32` with this value. */
  uniform(value: Size): string {
    const place = this.uniforms.push(value) - 1;
    return `u[${place >> 2}][${place & 3}]`;
  }

  /** The variable for the position on an axis, from the start of the box. */
  name(axis: Axis): string {
    return `c${this.axes.indexOf(axis)}`;
  }

  extent(axis: Axis): string {
    const size = extentOf(this.box, axis);
    // Dividing by a literal is much quicker, and there are few of these.
    if (axis.isWhole && [1, 2, 4, 8].includes(size as number)) return `${size as number}`;
    if (!this.extents.has(axis)) this.extents.set(axis, this.uniform(size));
    return this.extents.get(axis) as string;
  }

  count(axes: readonly Axis[]): string {
    return this.uniform(countOf(this.box, axes));
  }

  /** Declares the coordinates of `axes` from their row-major position, or without `let` sets them. */
  coordinates(position: string, axes: readonly Axis[], keyword = 'let'): string {
    let [code, rest] = ['', position];
    for (const axis of axes.slice(1).reverse()) {
      const [name, size] = [this.name(axis), this.extent(axis)];
      // Unsigned, which needs no checks.
      code += `let ${name}Rest = i32(u32(${rest}) / u32(${size}));\n`;
      code += `${keyword} ${name} = ${rest} - ${name}Rest * ${size};\n`;
      rest = `${name}Rest`;
    }
    return axes.length === 0 ? '' : `${code}${keyword} ${this.name(axes[0])} = ${rest};\n`;
  }

  position(linear: Linear, skipped: Size = 0): string {
    let text = this.uniform(minus(originOf(linear, this.box), skipped));
    for (const axis of this.axes) {
      const step = stepOn(linear, axis);
      if (step === 0) continue;
      text += ` + ${this.name(axis)}${step === 1 ? '' : ` * ${this.uniform(step)}`}`;
    }
    return `(${text})`;
  }

  holds(bounds: readonly Bound[] = []): string {
    const tests = bounds.map(
      ({ position, limit }) => `(u32${this.position(position)} < u32(${this.uniform(limit)}))`,
    );
    return tests.length === 0 ? 'true' : `(${tests.join(' & ')})`;
  }

  load(access: Access): string {
    const { dtype, buffer, words } = access;
    if (words) {
      const parts = Array.from(
        { length: Math.ceil(bytesIn(dtype) / 4) },
        (_, word) => `u32(${this.uniform(words[word] ?? 0)})`,
      );
      return decode(dtype, `${wordTypeOf(dtype)}(${parts.join(', ')})`);
    }
    if (!buffer) return this.position(access);
    const [name, index] = this.bind(access, wordTypeOf(dtype), false);
    return this.element(access, index, (word) => `${name}[${word}]`);
  }

  /** Four elements in a row, of at most 4 bytes each, from any position. They are their bits. */
  loadWords(access: Access): string {
    const [element, spread] = FOURS[bytesIn(access.dtype)];
    const [name, index] = this.bind(access, element, false);
    const declaration = `fn ${name}Four(at: u32) -> vec4u {
let low = ${spread}(${name}[at / 4]);
if (at % 4 == 0) { return low; }
return straddling(low, ${spread}(${name}[at / 4 + 1]), at % 4);
}\n`;
    if (!this.declarations.includes(declaration)) this.declarations += declaration;
    return `${name}Four(${index})`;
  }

  /** The same as a `vec4f`. */
  loadFloats(access: Access): string {
    return decodeFour(access.dtype, this.loadWords(access));
  }

  store(access: Access, value: string): string {
    return this.update(access).store(value);
  }

  /** For elements that are both read and written. A store of partial results uses `part`. */
  update(access: Access): { load: string; store: (value: string) => string } {
    const { dtype, parts } = access;
    const perWord = 4 / bytesIn(dtype);
    const isNarrow = perWord > 1;
    const [name, first] = this.bind(access, isNarrow ? 'atomic<u32>' : wordTypeOf(dtype), true);
    const index = parts ? `${first} + u32(part)` : first;
    const read = (word: string): string =>
      isNarrow ? `atomicLoad(&${name}[${word}])` : `${name}[${word}]`;
    const store = (value: string): string => {
      if (!isNarrow) return `${name}[${index}] = ${encode(dtype, value)};\n`;
      // Other threads write the rest of the word.
      return `{ let newBits = ${encode(dtype, value)}; let at = ${index};
let shift = at % ${perWord} * ${32 / perWord}; let mask = ${2 ** (32 / perWord) - 1}u << shift;
atomicAnd(&${name}[at / ${perWord}], ~mask); atomicOr(&${name}[at / ${perWord}], (newBits << shift) & mask); }\n`;
    };
    return { load: this.element(access, index, read), store };
  }

  /** `body` sees `group`, from 0 up to `groups`, and `thread`. */
  build(body: string, groups: Size, work: Size): Dispatch {
    if (this.bindings.length > this.limits.bindings)
      throw new Refusal('it needs more bindings than the GPU has');
    const limit = this.uniform(groups);
    while (this.uniforms.length % 4 !== 0) this.uniforms.push(0);
    const bindings = this.bindings.map(
      ({ element, isWritten }, at) =>
        `@group(0) @binding(${at + 2}) var<storage, ${isWritten ? 'read_write' : 'read'}> b${at}: array<${element}>;\n`,
    );
    // A binding that `main` does not mention would be left out of the layout.
    const mentions = this.bindings.map((_, at) => `_ = &b${at}; `);
    const code = `@group(0) @binding(0) var<uniform> u: array<vec4i, ${this.uniforms.length / 4}>;
${bindings.join('')}${this.declarations}@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) local: u32) {
${mentions.join('')}
let group = i32(id.x + grid.x * (id.y + grid.y * id.z)); let thread = i32(local);
if (group >= ${limit}) { return; }
${body}reportDoubt();
}
`;
    return {
      kind: 'dispatch',
      code,
      uniforms: this.uniforms,
      windows: this.bindings,
      groups,
      work,
    };
  }

  /** For a thread at each position on `axes`. `body` has their coordinates. */
  buildForEach(axes: readonly Axis[], body: string, workEach: Size = 1): Dispatch {
    const count = countOf(this.box, axes);
    const code = `let own = group * ${THREADS} + thread;
if (own < ${this.uniform(count)}) {\n${this.coordinates('own', axes)}${body}}\n`;
    return this.build(code, ceilDiv(count, THREADS), times(count, workEach));
  }

  private element({ dtype }: Access, index: string, read: (word: string) => string): string {
    const perWord = 4 / bytesIn(dtype);
    if (perWord <= 1) return decode(dtype, read(index));
    return decode(
      dtype,
      `${read(`${index} / ${perWord}`)} >> (${index} % ${perWord} * ${32 / perWord})`,
    );
  }

  private bind(access: Access, element: string, isWritten: boolean): [name: string, index: string] {
    const buffer = access.buffer as Buffer;
    const width = bytesIn(access.dtype);
    const binding: Binding = { buffer, isWritten, element };
    let [place, skipped]: [number, Size] = [-1, 0];
    if (fitsOneBinding(access, this.limits)) {
      place = this.bindings.findIndex(
        (other) => other.buffer === buffer && other.element === element && !other.part,
      );
    } else {
      // A bounded access may reach outside its buffer, where it is not used.
      const [first, end] = reachOf(access, this.box).map((reach) =>
        times(plus(originOf(access, this.box), reach), width),
      );
      const offset = times(floorDiv(least(most(first, 0), minus(buffer.bytes, 1)), 256), 256);
      binding.part = [offset, most(minus(roundUp(least(end, buffer.bytes), 16), offset), 16)];
      skipped = floorDiv(offset, width);
    }
    if (place < 0) place = this.bindings.push(binding) - 1;
    return [`b${place}`, `u32${this.position(access, skipped)}`];
  }
}
