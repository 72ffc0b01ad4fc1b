import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { init, tensor, zeros } from 'lazuli';
import { saveNpy } from 'lazuli/io';
import { run, temporaryFolder } from './programs.mjs';

const folder = temporaryFolder();
const pathOf = (name) => join(folder, `${name}.npy`);
const search = (...paths) => run(process.execPath, ['examples/embedding-search.mjs', ...paths]);

/** The row numbers on each line of answers. */
const matchesIn = (output) =>
  output.match(/query \d+:.*/g).map((line) => line.match(/\d+(?= \()/g).map(Number));

// Row i points at i tenths of a radian, so the nearest rows are those with the nearest numbers.
const arrow = (position) =>
  [Math.cos(position / 10), Math.sin(position / 10)].map((x) => x * (position + 1));

beforeAll(async () => {
  await init();
  const files = {
    arrows: tensor(Array.from({ length: 30 }, (_, i) => arrow(i))),
    one: tensor(arrow(10.2), { dtype: 'f32' }),
    two: tensor([arrow(29), arrow(0)]),
    few: tensor(
      [
        [3, 4],
        [0, 0],
        [4, 3],
      ],
      { dtype: 'i8' },
    ),
    wide: zeros([1, 3]),
    cube: zeros([2, 2, 2]),
    none: zeros([0, 2]),
    nan: tensor([[NaN, 1]]),
  };
  for (const [name, values] of Object.entries(files))
    writeFileSync(pathOf(name), await saveNpy(values));
});

test('it answers batches of any size with their top 10', () => {
  const { status, stdout } = search(...['arrows', 'one', 'none', 'two'].map(pathOf));
  expect(status).toBe(0);
  expect(matchesIn(stdout)).toEqual([
    [10, 11, 9, 12, 8, 13, 7, 14, 6, 15],
    [29, 28, 27, 26, 25, 24, 23, 22, 21, 20],
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
  ]);
});

test('without queries it searches for its first rows, among however few there are', () => {
  expect(search(pathOf('few')).stdout).toContain('query 2: 2 (1.000), 0 (0.960), 1 (0.000)\n');
});

test.each([
  [[], /^Usage/],
  [['absent'], /absent\.npy.*ENOENT/],
  [['cube'], /got shape \[2, 2, 2\]/],
  [['none'], /nothing to search/],
  [['nan'], /NaN/],
  [['arrows', 'wide'], /width 3, not 2/],
])('it explains bad input: %j', (names, message) => {
  const { status, stderr } = search(...names.map(pathOf));
  expect(status).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n +at /);
});
