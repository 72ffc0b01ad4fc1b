// The order that `scripts/function-order.mjs` gives to a module's functions.
import { namedInOrder } from '../../scripts/function-order.mjs';

const section = (id, bytes) => [id, bytes.length, ...bytes];
// Each drops a run of constants, which is the same within a family.
const bodyOf = (family) => [0, ...[1, 2, 3].flatMap((n) => [0x41, 8 * family + n, 0x1a]), 0x0b];

test('functions that are alike become neighbours, and the module stays valid', () => {
  const families = [0, 1, 2, 0, 1, 2, 2, 0];
  const bodies = families.flatMap((family) => [bodyOf(family).length, ...bodyOf(family)]);
  const wasm = Buffer.from([
    ...[0, 97, 115, 109, 1, 0, 0, 0],
    ...section(1, [1, 0x60, 0, 0]),
    ...section(2, [1, 1, 97, 1, 98, 0, 0]),
    ...section(3, [families.length, ...families.map(() => 0)]),
    ...section(10, [families.length, ...bodies]),
  ]);
  const [names] = WebAssembly.Module.customSections(
    new WebAssembly.Module(namedInOrder(wasm)),
    'name',
  );
  // After three bytes of heading, each entry is an index, a length and six digits.
  const entries = families.map((_, index) => Buffer.from(names, 3 + 8 * index, 8));
  // The one import comes first.
  expect(entries.map((entry) => entry[0])).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  const ordered = [];
  entries.forEach((entry, index) => (ordered[Number(entry.subarray(2))] = families[index]));
  expect(ordered.join('')).toMatch(/^(000|11|222){3}$/);
  expect(new Set(ordered).size).toBe(3);
});
