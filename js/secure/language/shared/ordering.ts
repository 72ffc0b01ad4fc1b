// Extremes, sorting and quantiles, along the first axis of a matrix. Which elements are compared
// depends only on the shape.
import { arange, tensor } from '../../../ops/creation.js';
import type { Parts } from '../held.js';
import { bitLength, clamped, hull, spanning } from '../ranges.js';
import { scale } from './arithmetic.js';
import type { Builder, Secret } from './builder.js';
import { joined, rowsOf, shapeOf } from './protocols.js';

/** The first maximum or minimum, and its position in ring64. The axis keeps size 1. */
export function extreme(
  it: Builder,
  { parts, range }: Secret,
  which: 'max' | 'min',
): { values: Secret; indices: Secret } {
  const shape = shapeOf(parts);
  let indices = it.known(arange(shape[0], { dtype: 'u64' }).unsqueeze(1).broadcast(shape));
  for (let count = shape[0]; count > 1; count = Math.ceil(count / 2)) {
    const neighbours = (x: Parts) => [0, 1].map((start) => rowsOf(x, start, count & ~1, 2));
    const pair = neighbours(parts).map((side) => ({ parts: side, range }));
    if (which === 'min') pair.reverse();
    const laterWins = it.toRing(it.isLess(pair[0], pair[1]), parts[0].dtype);
    [parts, indices] = [parts, indices].map((x) => {
      const [earlier, later] = neighbours(x);
      const lead = it.product(it.convert(laterWins, x[0].dtype), it.minus(later, earlier));
      const winners = it.plus(earlier, lead);
      return count % 2 === 0 ? winners : joined([winners, rowsOf(x, count - 1, count)]);
    });
  }
  return {
    values: { parts, range },
    indices: { parts: indices, range: spanning(0n, BigInt(shape[0] - 1)) },
  };
}

/** Batcher's merge exchange. In each layer, every position listed meets the one `gap` after it. */
function* sortingNetwork(count: number): Generator<{ firsts: number[]; gap: number }> {
  const top = count > 1 ? 2 ** (bitLength(BigInt(count - 1)) - 1) : 0;
  for (let bit = top; bit > 0; bit >>= 1) {
    for (let reach = 2 * top; reach > bit; reach >>= 1) {
      const [gap, wanted] = reach > top ? [bit, 0] : [reach - bit, bit];
      const firsts = [];
      for (let at = 0; at < count - gap; at++) if ((at & bit) === wanted) firsts.push(at);
      if (firsts.length > 0) yield { firsts, gap };
    }
  }
}

function takeRows(x: Parts, rows: readonly number[]): Parts {
  const indices = tensor(Int32Array.from(rows));
  return x.map((part) => part.take(indices, 0));
}

/** In ascending order. */
export function sort(it: Builder, { parts, range }: Secret): Secret {
  const positions = [...Array(shapeOf(parts)[0]).keys()];
  // A layer leaves its rows in the order that it made them, which saves moving them back.
  const rowOf = [...positions];
  const take = (some: number[]) =>
    takeRows(
      parts,
      some.map((at) => rowOf[at]),
    );
  for (const { firsts, gap } of sortingNetwork(positions.length)) {
    const seconds = firsts.map((at) => at + gap);
    const met = new Set(firsts.concat(seconds));
    const others = positions.filter((at) => !met.has(at));
    const [a, b] = [take(firsts), take(seconds)];
    const least = it.choose(it.isLess({ parts: b, range }, { parts: a, range }), b, a);
    const pieces = [least, it.minus(it.plus(a, b), least)];
    parts = joined(others.length === 0 ? pieces : [...pieces, take(others)]);
    [...met, ...others].forEach((at, row) => (rowOf[at] = row));
  }
  return { parts: take(positions), range };
}

/** A row for each fraction, interpolated linearly. */
export function quantiles(it: Builder, x: Secret, fractions: readonly number[]): Secret {
  const { parts, range } = sort(it, x);
  const rowAt = (rank: number) => ({ parts: rowsOf(parts, rank, rank + 1), range });
  const rows = fractions.map((fraction) => {
    const position = fraction * (shapeOf(parts)[0] - 1);
    const rank = Math.floor(position);
    if (rank === position) return rowAt(rank);
    const gap = it.subtract(rowAt(rank + 1), rowAt(rank));
    const between = it.add(rowAt(rank), scale(it, gap, position - rank));
    // It lies between two elements, but for the error of the product.
    return { ...between, range: clamped(between.range, spanning(range.low - 4n, range.high + 4n)) };
  });
  return {
    parts: joined(rows.map((row) => row.parts)),
    range: rows.map((row) => row.range).reduce(hull),
  };
}
