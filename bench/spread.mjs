// Sums up interleaved rounds. A figure is their median, and its spread their least and greatest.

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const withSpread = (values) =>
  `${median(values).toFixed(2)} (${Math.min(...values).toFixed(2)}–${Math.max(...values).toFixed(2)})`;

/** Round by round, since the two times of a round are taken at nearly the same speed of the machine. */
export const ratiosOf = (theirs, ours) =>
  ours.map((time, round) => (theirs[round] ?? theirs[0]) / time);

export const geometricMean = (numbers) =>
  Math.exp(numbers.reduce((sum, number) => sum + Math.log(number), 0) / numbers.length);

/** Each round's mean, from a list of each case's ratios. */
export const meansOf = (cases) =>
  cases[0].map((_, round) => geometricMean(cases.map((ratios) => ratios[round])));
