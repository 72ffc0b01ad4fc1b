// How a product's shader fetches its operands. A line is a row of the left one or a column of the
// right, and may be several axes, as may the depth.
import { stepOn, type Access, type Axis, type Bound } from './access.js';
import { extentOf } from './box.js';
import { axesIn, type Codes, type Pass } from './pass.js';
import type { Shader } from './shader.js';
import { exampleOf } from './sizes.js';
import { cast, decodesByFours } from './values.js';

/** The product's other coordinates are the same for a whole workgroup, and are globals. */
export function writeBatch(shader: Shader, pass: Pass, position: string): string {
  const axes = axesIn(pass, 'kept');
  for (const axis of axes) shader.declarations += `var<private> ${shader.name(axis)}: i32;\n`;
  return shader.coordinates(position, axes, '');
}

class Operand {
  private readonly depth: Axis[];

  constructor(
    private readonly shader: Shader,
    pass: Pass,
    private readonly access: Access,
    private readonly line: Axis[],
    private readonly bounds: Bound[] = [],
  ) {
    this.depth = axesIn(pass, 'reduced');
  }

  /** Whether elements that are neighbours in memory are neighbours in depth. */
  get runsInDepth(): boolean {
    const stepOf = (axes: Axis[]): number =>
      (axes.length > 0 && Math.abs(exampleOf(stepOn(this.access, axes[axes.length - 1])))) ||
      Infinity;
    return stepOf(this.depth) < stepOf(this.line);
  }

  /** The start of a function of `line` and `k`, which gives zeros outside the operand. */
  opening(name: string, type: string): string {
    const { shader, line, depth } = this;
    return `fn ${name}(line: i32, k: i32) -> ${type} {
${shader.coordinates('line', line)}${shader.coordinates('k', depth)}if (line >= ${shader.count(line)} || k >= ${shader.count(depth)} || !${shader.holds(this.bounds)}) { return ${type}(); }\n`;
  }

  /** Declares `name(line, k)`, which gives four elements from there on, in depth or in lines. */
  declareFour(name: string, inDepth: boolean): void {
    const { shader, access } = this;
    const [axes, position] = inDepth ? [this.depth, 'k'] : [this.line, 'line'];
    if (this.loadsFours(axes)) {
      const [opening, loaded] = [this.opening(name, 'vec4f'), shader.loadFloats(access)];
      shader.declarations += `${opening}return select(vec4f(), ${loaded}, vec4i(0, 1, 2, 3) + ${position} < vec4i(${shader.count(axes)}));\n}\n`;
      return;
    }
    const one = cast(access.dtype, 'f32', shader.load(access));
    const next = inDepth ? 'line, k + i' : 'line + i, k';
    // A loop, since compilers inline every call, and take seconds over many.
    shader.declarations += `${this.opening(`${name}One`, 'f32')}return ${one};\n}
fn ${name}(line: i32, k: i32) -> vec4f {
var four: vec4f;
for (var i = 0; i < 4; i++) { four[i] = ${name}One(${next}); }
return four;
}\n`;
  }

  /** Declares `name(line, k)`: the 4 by 4 block there, as one vector of lines for each k. */
  declareBlock(name: string): void {
    const inDepth = this.runsInDepth;
    this.declareFour(`${name}Four`, inDepth);
    this.shader.declarations += `fn ${name}(line: i32, k: i32) -> mat4x4f {
var block: mat4x4f;
for (var i = 0; i < 4; i++) { block[i] = ${name}Four(${inDepth ? 'line + i, k' : 'line, k + i'}); }
return ${inDepth ? 'transpose' : ''}(block);
}\n`;
  }

  /** A word has the codes for all four values of k. */
  declareCodedBlock(name: string, { bits, shift, zeros, scales }: Codes): void {
    const { shader } = this;
    const loads = `let words = ${shader.loadWords(this.access)} >> vec4u(u32${shader.position(shift)});
let zeros = ${shader.loadFloats(zeros)}; let scales = ${shader.loadFloats(scales)};\n`;
    const rows = [0, 1, 2, 3].map(
      (i) => `(vec4f(extractBits(words, ${i * bits}u, ${bits}u)) - zeros) * scales`,
    );
    // A scale may be subnormal, and would be flushed before the product saw it.
    shader.declarations += `${this.opening(name, 'mat4x4f')}${loads}doubtIf(any(leastKey(scales) < vec4u(2u * SMALLEST_NORMAL - 1u)), UNANSWERED);
return mat4x4f(${rows.join(', ')});\n}\n`;
  }

  private loadsFours(axes: Axis[]): boolean {
    const [inner, { access }] = [axes.at(-1), this];
    if (!inner || !access.buffer || !decodesByFours(access.dtype)) return false;
    const extent = extentOf(this.shader.box, inner);
    return (
      stepOn(access, inner) === 1 &&
      (axes.length === 1 || (typeof extent === 'number' && extent % 4 === 0)) &&
      this.bounds.every(({ position }) => stepOn(position, inner) === 0)
    );
  }
}

export const leftOperand = (shader: Shader, pass: Pass): Operand =>
  new Operand(shader, pass, pass.body.loads[0], axesIn(pass, 'row'), pass.termBounds);

/** Declares `right(line, k)`, a block. Returns whether it runs in depth. */
export function declareRight(shader: Shader, pass: Pass): boolean {
  const operand = new Operand(shader, pass, pass.body.loads[1], axesIn(pass, 'column'));
  if (pass.codes) operand.declareCodedBlock('right', pass.codes);
  else operand.declareBlock('right');
  return !pass.codes && operand.runsInDepth;
}
