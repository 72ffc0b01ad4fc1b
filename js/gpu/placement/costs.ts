// Roughly how long a step takes on each device.
import type { DType } from '../../base/dtype.js';
import {
  countIn,
  kernelsOf,
  type PlanKernel,
  type PlanRoutine,
  type PlanSize,
  type Step,
} from '../plan.js';

/** In milliseconds, as `calibrate` has measured them. */
export interface Rates {
  cpu: [multiplyAdd: number, element: number];
  gpu: [multiplyAdd: number, element: number];
  dispatch: number;
  roundTrip: number;
  uploadedByte: number;
  downloadedByte: number;
  shader: number;
}

export interface Cost {
  cpu: number;
  gpu: number;
}

/** What a run's facts say. A count that is only known on the way is undefined. */
export interface Sizes {
  facts: Float64Array;
  numberIn: (buffer: number) => number | undefined;
}

// What a loop counts for if its length is not known.
const USUAL_STEPS = 100;

// In elements of a plain pass, for those that are dearer.
const FUNCTIONS = /exp|log|sin|cos|tan|erf|sigmoid|pow|mod|floorDiv/;

function weightsOf(opcode: string, dtype: DType): [cpu: number, gpu: number] {
  // The GPU works these out in integers.
  if (dtype === 'f64')
    return FUNCTIONS.test(opcode) ? [10, 1000] : [2, /div|sqrt/.test(opcode) ? 300 : 20];
  return FUNCTIONS.test(opcode) ? [4, /pow|mod|floorDiv/.test(opcode) ? 40 : 4] : [0.5, 0.5];
}

class Tally implements Cost {
  cpu = 0;
  gpu = 0;

  constructor(
    private readonly rates: Rates,
    private readonly sizes: Sizes,
  ) {}

  addStep(step: Step): this {
    for (const kernel of kernelsOf(step)) this.addKernel(kernel);
    if (step[1]) this.addRoutine(step[1]);
    return this;
  }

  private count(shape: PlanSize[]): number {
    return countIn(this.sizes.facts, shape);
  }

  private add(elements: number, cpu: number, gpu: number, dispatches = 0): void {
    this.cpu += this.rates.cpu[1] * elements * cpu;
    this.gpu += this.rates.gpu[1] * elements * gpu + this.rates.dispatch * dispatches;
  }

  private addProducts(terms: number, slowdown: number): void {
    this.cpu += this.rates.cpu[0] * terms;
    this.gpu += this.rates.gpu[0] * terms * slowdown;
  }

  private addKernel([shape, loads, instructions]: PlanKernel): void {
    const count = this.count(shape);
    this.add(count, loads.length, loads.length, 1);
    for (const [opcode, dtype] of instructions) this.add(count, ...weightsOf(opcode, dtype));
  }

  private addRoutine([kind, dtype, shape, inputs, , fields]: PlanRoutine): void {
    const count = this.count(shape);
    const counts = inputs.map((input) => this.count(input[2]));
    const lastOf = (input: number, axis = -1): number =>
      this.count([inputs[input][2].at(axis) ?? 1]);
    // Only f32 has tiles.
    const slowdown = dtype === 'f32' ? 1 : 30;
    switch (kind) {
      case 'matmul':
        this.addProducts(count * lastOf(0), slowdown);
        return this.add(counts[0] + counts[1] + count, 1, 1, 1);
      case 'convolution':
        this.addProducts((count * counts[1]) / lastOf(1), lastOf(1, -2) === 1 ? 30 : slowdown);
        return this.add(counts[0] + count, 1, 1, 1);
      case 'attention':
        this.addProducts((count / lastOf(2)) * lastOf(1, -2) * (lastOf(1) + lastOf(2) + 32), 3);
        return this.add(count, 1, 1, 1);
      case 'sort': {
        const levels = Math.log2(lastOf(0) + 1);
        return this.add(
          counts[0],
          count < counts[0] / 8 ? 2 : 4 * levels,
          8 * levels,
          Math.ceil(levels / 4),
        );
      }
      case 'scatter':
        return this.add(counts[1], 6, 30, 4);
      case 'assemble':
        return this.add(
          counts.slice(Number(fields[0])).reduce((sum, each) => sum + each, 0),
          1,
          2,
          counts.length,
        );
      case 'iterate':
        return this.addLoop(fields[3].steps, this.sizes.numberIn(inputs[fields[0]][0]), fields[2]);
      case 'random':
        return this.add(count, 10, dtype === 'f64' ? 500 : 10, 1);
      default:
        return this.add(count, 6, 6, 2);
    }
  }

  private addLoop(steps: Step[], count: number | undefined, hasTest: boolean): void {
    const body = new Tally(this.rates, { ...this.sizes, numberIn: () => undefined });
    for (const step of steps) body.addStep(step);
    const repeats = Math.min(count ?? USUAL_STEPS, hasTest ? USUAL_STEPS : Infinity);
    this.cpu += repeats * body.cpu;
    this.gpu += repeats * (body.gpu + (hasTest ? this.rates.roundTrip / 8 : 0));
  }
}

export const costOf = (step: Step, rates: Rates, sizes: Sizes): Cost =>
  new Tally(rates, sizes).addStep(step);

/** The same for steps that are likely to share their shaders. */
export const signatureOf = (step: Step): string =>
  JSON.stringify([
    step[1]?.slice(0, 2),
    step[1]?.[0] === 'iterate' ? step[1][5][3].steps.map(signatureOf) : [],
    kernelsOf(step).map(([shape, , instructions, , reduction]) => [
      shape.length,
      instructions,
      reduction,
    ]),
  ]);
