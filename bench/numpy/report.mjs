// What the comparisons with NumPy print.
export const printRow = (name, ...cells) =>
  console.log(name.padEnd(32) + cells.map((cell) => ` ${cell.padStart(10)}`).join(''));
