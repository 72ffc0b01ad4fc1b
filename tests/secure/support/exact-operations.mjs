// Each operation on shared fixed point, beside what exact arithmetic allows it to give. Operands are
// vectors. An exact form throws `Undefined` where there may be no answer.
import { abs, add, div, exactly, floor, maximum, minimum, mul, neg, ONE, point, sizeOf, sorted, span, sub, sum, through, widened } from './intervals.mjs'; // prettier-ignore

export class Undefined {
  /** `isCertain` is false if only some of an operand's interval is outside the domain. */
  constructor(isCertain) {
    this.isCertain = isCertain;
  }
}

function needs(xs, mayFail, mustFail) {
  if (xs.some(mayFail)) throw new Undefined(xs.some(mustFail));
}

/** `notice` is told of inner values that must fit the type too, for a run to be sure of a result. */
export function operationsOn(type, notice) {
  const unit = exactly(2 ** -type.fractionBits);
  const epsilon = (size) => size >> (type.ring === 'ring64' ? 24n : 49n);
  const within = (x, units, size = sizeOf(x)) => widened(x, BigInt(units) * unit + epsilon(size));
  const times = (x, y) => widened(mul(x, y), unit);
  const each = (f) => (xs, ys) => xs.map((x, at) => f(x, ys?.[at]));
  const everywhere = (f) => (xs, ys) => new Array(xs.length).fill(f(xs, ys));
  const spread = (build) => (x, y) => build(x, y).broadcast(x.shape);
  const ranked = (xs) => {
    const [lows, highs] = [0, 1].map((side) => sorted(xs.map((x) => x[side])));
    return lows.map((low, at) => [low, highs[at]]);
  };
  const mean = (xs) => div(sum(xs), point(xs.length));
  const square = (x) => mul(abs(x), abs(x));

  function variance(xs, ddof) {
    const squares = xs.map((x) => square(sub(x, mean(xs))));
    const ofMean = sizeOf(within([0n, 0n], 4, sizeOf(mean(xs))));
    for (const x of xs) notice(mul(square(widened(sub(x, mean(xs)), ofMean)), point(4)));
    return [div(sum(squares), point(xs.length - ddof)), ofMean];
  }
  const logSoftmax = (xs) => {
    const top = xs.reduce(maximum);
    const total = sum(xs.map((x) => through(Math.exp, minimum(sub(x, top), [0n, 0n]))));
    return xs.map((x) => sub(sub(x, top), through(Math.log, maximum(total, point(1)))));
  };
  const scaling = (factor) => [(x) => x.mul(factor), each((x) => within(mul(x, point(factor)), 4))];
  const quantile = (q) => [
    spread((x) => x.quantile(q)),
    everywhere((xs) => {
      const position = q * (xs.length - 1);
      const [[below, above], part] = [ranked(xs).slice(Math.floor(position)), position % 1];
      const between = add(mul(below, sub(point(1), point(part))), mul(above, point(part)));
      return within(between, 4, sizeOf(sub(above, below)));
    }),
  ];

  return {
    add: [(x, y) => x.add(y), each(add)],
    sub: [(x, y) => x.sub(y), each(sub)],
    neg: [(x) => x.neg(), each(neg)],
    mul: [(x, y) => x.mul(y), each(times)],
    square: [(x) => x.mul(x), each((x) => widened(square(x), unit))],
    cube: [
      (x) => x.pow(3),
      each((x) => {
        notice(square(x));
        return times(widened(square(x), unit), x);
      }),
    ],
    matmul: [spread((x, y) => x.matmul(y)), everywhere((xs, ys) => widened(sum(each(mul)(xs, ys)), unit))], // prettier-ignore
    'mul by 0.3': scaling(0.3),
    'mul by -1.7': scaling(-1.7),
    shiftLeft: [(x) => x.shiftLeft(20), each((x) => mul(x, point(2 ** 20)))],
    'div by 7': [(x) => x.div(7), each((x) => within(div(x, point(7)), 4))],
    div: [
      (x, y) => x.div(y),
      (xs, ys) => {
        needs(ys, (y) => y[0] <= 0n && y[1] >= 0n, (y) => sizeOf(y) === 0n); // prettier-ignore
        return each((x, y) => within(div(x, y), 4))(xs, ys);
      },
    ],
    sum: [spread((x) => x.sum()), everywhere(sum)],
    cumsum: [(x) => x.cumsum(), (xs) => xs.map((_, at) => sum(xs.slice(0, at + 1)))],
    mean: [spread((x) => x.mean()), everywhere((xs) => within(mean(xs), 4))],
    variance: [
      spread((x) => x.variance(0, { ddof: 1 })),
      everywhere((xs) => {
        const [exact, ofMean] = variance(xs, 1);
        return widened(within(exact, 5), (2n * ofMean * ofMean) / ONE);
      }),
    ],
    std: [
      spread((x) => x.std()),
      everywhere((xs) => {
        const [exact, ofMean] = variance(xs, 0);
        return widened(within(through(Math.sqrt, exact), 4), 2n * ofMean);
      }),
    ],

    abs: [(x) => x.abs(), each(abs)],
    relu: [(x) => x.relu(), each((x) => maximum(x, point(0)))],
    minimum: [(x, y) => x.minimum(y), each(minimum)],
    clamp: [(x, y) => x.clamp(-1, y), each((x, y) => minimum(maximum(x, point(-1)), y))],
    sign: [(x) => x.sign(), each((x) => x.map((end) => (end > 0n ? ONE : end < 0n ? -ONE : 0n)))],
    floor: [(x) => x.floor(), each(floor)],
    ceil: [(x) => x.ceil(), each((x) => neg(floor(neg(x))))],
    where: [
      (x, y) => x.less(y).where(y.neg(), x),
      each((x, y) => (x[1] < y[0] ? neg(y) : x[0] >= y[1] ? x : span([...neg(y), ...x]))),
    ],
    'cast of bits': [
      (x, y) => x.equal(y).cast(type),
      each((x, y) => [sizeOf(sub(x, y)) === 0n ? ONE : 0n, x[1] < y[0] || y[1] < x[0] ? 0n : ONE]),
    ],
    'cast to a ring and back': [
      (x) => x.cast('ring64').cast(type),
      each((x) => {
        if (sizeOf(x) >= exactly(2 ** 63)) notice(point(2 ** 128));
        return x.map((end) => (end / ONE) * ONE);
      }),
    ],
    max: [spread((x) => x.max()), everywhere((xs) => xs.reduce(maximum))],
    sort: [(x) => x.sort(), ranked],
    quantile: quantile(0.3),

    exp: [(x) => x.exp(), each((x) => within(through(Math.exp, x), 3))],
    sqrt: [
      (x) => x.sqrt(),
      (xs) => {
        needs(xs, (x) => x[0] < 0n, (x) => x[1] < 0n); // prettier-ignore
        return xs.map((x) => within(through(Math.sqrt, x), 2));
      },
    ],
    log: [
      (x) => x.log(),
      (xs) => {
        needs(xs, (x) => x[0] <= 0n, (x) => x[1] <= 0n); // prettier-ignore
        return xs.map((x) => through(Math.log, x)).map((y) => within(y, 2, ONE + sizeOf(y)));
      },
    ],
    sigmoid: [(x) => x.sigmoid(), each((x) => within(through((p) => 1 / (1 + Math.exp(-p)), x), 2, ONE))], // prettier-ignore
    tanh: [(x) => x.tanh(), each((x) => within(through(Math.tanh, x), 2, 2n * ONE))],
    softmax: [
      (x) => x.softmax(),
      (xs) =>
        logSoftmax(xs).map((y) => within(through(Math.exp, y), 4, exactly(1 + xs.length / 8))),
    ],
    logSoftmax: [
      (x) => x.logSoftmax(),
      (xs) => logSoftmax(xs).map((y) => within(y, 4, exactly(2 + xs.length / 4))),
    ],
  };
}
