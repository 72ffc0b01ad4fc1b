import * as lib from 'lazuli';
import { startEngine } from '../api/support/engine.mjs';
import { applies, MODES, difference, groupOf, runCases } from './check.mjs';
import { readCases } from './read-cases.mjs';

await startEngine();
const cases = readCases();

describe.each([...new Set(cases.map(groupOf))])('%s', (group) => {
  const members = cases.filter((entry) => groupOf(entry) === group);
  const modes = MODES.filter((mode) => members.some((entry) => applies(entry, mode)));

  test.each(modes)('matches NumPy in the %s mode', async (mode) => {
    const { failures } = await runCases(lib, members, [mode]);
    expect(failures).toEqual([]);
  });
});

test('the comparison notices a wrong dtype, shape or value', () => {
  const expected = { dtype: 'f64', shape: [1], data: [1] };
  expect(difference(lib.tensor([1], { dtype: 'f32' }), expected)).toMatch('dtype');
  expect(difference(lib.tensor(1), expected)).toMatch('shape');
  expect(difference(lib.tensor([NaN]), expected, { ulps: 5 })).toMatch('element 0');
  expect(difference(lib.tensor([1 + 2 ** -51]), expected, { ulps: 1 })).toMatch('element 0');
});
