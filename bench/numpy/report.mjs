// What the comparisons with NumPy print.
export const printRow = (name, ...cells) =>
  console.log(name.padEnd(32) + cells.map((cell) => cell.padStart(11)).join(''));

export const geometricMean = (numbers) =>
  Math.exp(numbers.reduce((sum, number) => sum + Math.log(number), 0) / numbers.length);
