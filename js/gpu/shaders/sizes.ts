// Numbers that may differ between the runs of one schedule.
//
// A schedule is built for one run, but does its arithmetic on formulas over that run's facts. Each
// decision that it takes from one is noted as a condition. A later run only evaluates the formulas,
// and can use the schedule if the conditions still hold.

export class Formula {
  constructor(
    readonly sheet: Sheet,
    readonly place: number,
    /** Its value in the run that the schedule is built for. */
    readonly example: number,
    /** Its value where all symbols are unrelated. */
    readonly probe: number,
  ) {}
}

export type Size = number | Formula;
/** A run's facts, and after them the value of each formula. */
export type Values = Float64Array;

type Operator = (a: number, b: number) => number;

export const valueIn = (values: Values, size: Size): number =>
  typeof size === 'number' ? size : values[size.place];

export const exampleOf = (size: Size): number => (typeof size === 'number' ? size : size.example);
const probeOf = (size: Size): number => (typeof size === 'number' ? size : size.probe);

/** The same for sizes that are one formula or one number. */
export const keyOf = (size: Size): string =>
  typeof size === 'number' ? `${size}` : `#${size.place}`;

export class Sheet {
  private readonly rows: [Operator, Size, Size][] = [];
  private readonly known = new Map<string, Formula>();
  private readonly conditions = new Set<Formula>();

  constructor(private readonly examples: Values) {}

  fact(place: number, probe = this.examples[place]): Formula {
    return this.intern(`${place}`, () => new Formula(this, place, this.examples[place], probe));
  }

  derive(name: string, operator: Operator, a: Size, b: Size): Formula {
    return this.intern(`${name} ${keyOf(a)} ${keyOf(b)}`, () => {
      const place = this.examples.length + this.rows.push([operator, a, b]) - 1;
      const [example, probe] = [exampleOf, probeOf].map((of) => operator(of(a), of(b)));
      return new Formula(this, place, example, probe);
    });
  }

  /** Whether `test` is true, which it must then be in each run or in none. */
  decide(test: Formula): boolean {
    this.conditions.add(test);
    return test.example !== 0;
  }

  /** Nothing if a condition fails. */
  evaluate(facts: Values): Values | undefined {
    const values = new Float64Array(facts.length + this.rows.length);
    values.set(facts);
    let place = facts.length;
    for (const [operator, a, b] of this.rows)
      values[place++] = operator(valueIn(values, a), valueIn(values, b));
    for (const test of this.conditions) if (values[test.place] !== test.example) return;
    return values;
  }

  private intern(key: string, make: () => Formula): Formula {
    if (!this.known.has(key)) this.known.set(key, make());
    return this.known.get(key) as Formula;
  }
}

/** `operator` for sizes. Equal names must mean equal operators. */
export const lifted =
  (name: string, operator: Operator) =>
  (a: Size, b: Size): Size => {
    const formula = typeof a === 'number' ? b : a;
    return typeof formula === 'number'
      ? operator(a as number, b as number)
      : formula.sheet.derive(name, operator, a, b);
  };

const added = lifted('+', (a, b) => a + b);
const multiplied = lifted('*', (a, b) => a * b);

export const plus = (...terms: Size[]): Size =>
  terms.reduce((a, b) => (a === 0 ? b : b === 0 ? a : added(a, b)), 0);

export const times = (...factors: Size[]): Size =>
  factors.reduce(
    (a, b) => (a === 0 || b === 0 ? 0 : a === 1 ? b : b === 1 ? a : multiplied(a, b)),
    1,
  );

export const minus = (a: Size, b: Size): Size => (a === b ? 0 : plus(a, times(-1, b)));
export const ceilDiv = lifted('ceil', (a, b) => Math.ceil(a / b));
export const floorDiv = lifted('floor', (a, b) => Math.floor(a / b));
export const least = lifted('min', Math.min);
export const most = lifted('max', Math.max);
export const roundUp = (size: Size, step: number): Size => times(ceilDiv(size, step), step);

function decision(name: string, test: (a: number, b: number) => boolean) {
  const tested = lifted(name, (a, b) => Number(test(a, b)));
  return (a: Size, b: Size): boolean => {
    const outcome = tested(a, b);
    return typeof outcome === 'number' ? outcome !== 0 : outcome.sheet.decide(outcome);
  };
}

export const isAtMost = decision('<=', (a, b) => a <= b);
export const isEqual = decision('=', (a, b) => a === b);
export const isMultiple = decision('%', (a, b) => a % b === 0);

/** False for sizes that are equal only by chance, so that no schedule rests on that. */
export const isAlwaysEqual = (a: Size, b: Size): boolean =>
  a === b || (exampleOf(a) === exampleOf(b) && probeOf(a) === probeOf(b) && isEqual(a, b));

/** Makes the schedule serve this value alone. */
export const pinned = (size: Size): number => (isEqual(size, exampleOf(size)), exampleOf(size));

/** For a choice that affects only speed. A size that varies is taken not to stay tiny. */
export const guessOf = (size: Size): number =>
  typeof size === 'number' ? size : Math.max(size.example, 32);

/** The power of two from 1 to `largest` that is nearest above `count`. */
export const powerFor = (count: number, largest: number): number =>
  Math.min(2 ** Math.ceil(Math.log2(Math.max(count, 1))), largest);
