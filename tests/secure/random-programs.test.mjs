// Random programs, on values up to the edges of their ranges, are right or refused. One whose values
// all fit their type is not refused. LAZULI_PROGRAMS sets how many there are of each type.
import { scope, tensor } from 'lazuli';
import { computation, fixed } from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { Random } from '../api/support/random.mjs';
import { operationsOn, Undefined } from './support/exact-operations.mjs';
import { exactly, point, sizeOf, toNumber, widened } from './support/intervals.mjs';
import { a, owner, reader, trio } from './support/parties.mjs';

beforeAll(() => startEngine());

const ring64 = { ring: 'ring64' };
const TYPES = [fixed(), fixed(24, 40), fixed(14, 23, ring64), fixed(40, 8, ring64), fixed(4, 61)];
const PROGRAMS = Number(process.env.LAZULI_PROGRAMS ?? 16);
const [LENGTH, STEPS, RUNS] = [3, 5, 12];

describe.each(TYPES.map((type) => [String(type), type]))('%s', (_, type) => {
  const { integerBits, fractionBits } = type;
  const [unit, bound] = [2 ** -fractionBits, 2 ** (integerBits - 1)];
  const largest = bound - Math.max(unit, bound * 2 ** -53);
  const random = new Random(integerBits * 100 + fractionBits);
  const onGrid = (x) => Math.trunc(x / unit) * unit + 0;
  const fraction = () => (random.word() * 2 ** 21 + (random.word() >>> 11)) / 2 ** 53;
  const anySize = (most) => onGrid(most * fraction() * 2 ** -random.below(Math.log2(most / unit) + 1 | 0)); // prettier-ignore

  let fits;
  const notice = ([low, high]) => void (fits &&= low >= exactly(-bound) && high < exactly(bound));
  const operations = operationsOn(type, notice);
  // Taken in turn, so that a short test still has every one.
  let queue = [];
  const nextName = () => (queue = queue.length ? queue : random.shuffled(Object.keys(operations))).pop(); // prettier-ignore

  function anyRange() {
    const size = () => Math.max(unit, random.pick([anySize(largest), anySize(largest), 1, 4]));
    const kind = random.below(4);
    if (kind === 0) return undefined;
    return kind === 1 ? [-size(), size()] : [size(), size()].sort((p, q) => p - q).map((end, at) => (kind === 2 && at === 0 ? 0 : end)); // prettier-ignore
  }

  function valuesIn([low, high] = [-bound, largest]) {
    const most = Math.max(-low, high, unit);
    const reach = random.pick([most, most, Math.min(most, 4), Math.max(anySize(most), unit)]);
    const sign = random.pick([() => 1, () => random.pick([1, -1])]);
    const next = random.pick([
      () => random.pick([low, high]),
      () => sign() * anySize(reach),
      () => sign() * onGrid(reach * fraction()),
      () => sign() * onGrid(Math.sqrt(bound) * 2 * fraction()),
      () => random.pick([low, high, 0, unit, -unit, 1]),
    ]);
    return Array.from({ length: LENGTH }, () => Math.min(Math.max(next(), low), high, largest));
  }

  /** The intervals of every value, as far as the first that may have none. */
  function evaluate(steps, inputs) {
    fits = true;
    const values = inputs.map((numbers) => numbers.map(point));
    try {
      for (const { name, operands } of steps) {
        values.push(operations[name][1](...operands.map((at) => values[at])));
        values.at(-1).forEach(notice);
      }
    } catch (error) {
      if (!(error instanceof Undefined)) throw error;
      return { values, fits: false, mustBeRefused: error.isCertain };
    }
    return { values, fits, mustBeRefused: false };
  }

  function build(ranges, steps) {
    const values = ranges.map((range, at) =>
      trio.share([owner, a][at].input('x', [LENGTH], type, { range })),
    );
    for (const { name, operands } of steps)
      values.push(operations[name][0](...operands.map((at) => values[at])));
    return computation({ ...values.map((x) => x.reveal(reader)) });
  }

  function simulate(program, [first, second]) {
    try {
      return scope(() => {
        const inputs = { owner: { x: tensor(first) }, a: { x: tensor(second) } };
        return Object.values(program.simulate(inputs).reader).map((x) => x.toArray());
      });
    } catch (error) {
      if (error.code !== 'Overflow') throw error;
    }
  }

  function faultIn(got, { values, fits, mustBeRefused }) {
    if (!got) return fits ? 'refused, though every value fits' : undefined;
    if (mustBeRefused) return 'given, though it has no value';
    for (const [at, intervals] of values.entries()) {
      for (const [place, interval] of intervals.entries()) {
        // A result leaves as f64.
        const [low, high] = widened(interval, (sizeOf(interval) >> 53n) + 4n);
        const value = got[at][place];
        if (exactly(value) < low || exactly(value) > high)
          return `value ${at} has ${value}, outside [${toNumber(low)}, ${toNumber(high)}]`;
      }
    }
  }

  test(
    'a program is right or refused',
    () => {
      const counts = { given: 0, refused: 0 };
      for (let index = 0; index < PROGRAMS; index++) {
        const ranges = [anyRange(), anyRange()];
        const steps = Array.from({ length: STEPS }, (_, at) => ({
          name: nextName(),
          operands: [random.below(2) ? at + 1 : random.below(at + 2), random.below(at + 2)],
        }));
        const program = build(ranges, steps);
        // Most inputs would overflow, so as many are sought that fit.
        const trials = Array.from({ length: 10 * RUNS }, () => ranges.map(valuesIn)).map(
          (inputs) => ({ inputs, ...evaluate(steps, inputs) }),
        );
        const chosen = [true, false].flatMap((wanted) =>
          trials.filter((trial) => trial.fits === wanted).slice(0, RUNS / 2),
        );
        for (const trial of chosen) {
          const got = simulate(program, trial.inputs);
          counts[got ? 'given' : 'refused']++;
          const fault = faultIn(got, trial);
          if (fault) throw new Error(`${fault}: ${JSON.stringify({ ranges, steps, inputs: trial.inputs })}`); // prettier-ignore
        }
      }
      expect(counts.given).toBeGreaterThan(2 * PROGRAMS);
      expect(counts.refused).toBeGreaterThan(PROGRAMS);
    },
    10_000 * PROGRAMS,
  );
});
