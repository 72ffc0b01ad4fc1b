// How far the runs of one plan, at one scale, have been from their estimates.

// A device that is expected to lose by no more than this is tried now and then.
const CLOSE = 4;
// So rarely that the trials cost a few hundredths of the time.
const RUNS_BETWEEN_TRIALS = 64;
// The first run on a device also warms it up.
const SAMPLES = 2;

type Side = 'cpu' | 'gpu';

export class Experience {
  /** Of the time taken to that expected, the latest last. */
  private readonly ratios = { cpu: [] as number[], gpu: [] as number[] };
  private spent = 0;
  private trialsLeft = 0;

  get hasTimes(): boolean {
    return Object.values(this.ratios).some(({ length }) => length === SAMPLES);
  }

  /** What to multiply an estimate by. Noise only ever adds time, so the least ratio stands. */
  factor(side: Side): number {
    const ratios = this.ratios[side];
    return ratios.length < SAMPLES ? 1 : Math.min(...ratios);
  }

  /** Whether this run should take the device that is expected to lose. */
  tries(winner: number, loser: number, outlay: number): boolean {
    if (loser > CLOSE * winner) return false;
    if (this.spent > RUNS_BETWEEN_TRIALS * (loser + outlay / SAMPLES))
      [this.spent, this.trialsLeft] = [0, SAMPLES];
    return this.trialsLeft > 0;
  }

  note(side: Side, milliseconds: number, expected: number): void {
    this.ratios[side] = [...this.ratios[side], milliseconds / expected].slice(-SAMPLES);
    this.spent += milliseconds;
    this.trialsLeft--;
  }
}
