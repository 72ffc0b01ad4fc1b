// Choosing entries by name, and the entries that are not tensors.
import { zipSync } from 'fflate';
import { arange, init, stats } from 'lazuli';
import { loadNpy, loadNpz, saveNpz, saveSafetensors } from 'lazuli/io';
import { allContentsOf, expectedOf, expectFailure, loaderFor, npyWith, read } from './fixtures.mjs';

beforeAll(() => init());

const npyOf = (descr, shape, data) =>
  npyWith(`{'descr': '${descr}', 'fortran_order': False, 'shape': ${shape}}`, data);

test.each([
  ['mixed.npz', 'words', /'words'.*texts/],
  ['mixed.npz', 'config', /'config'.*Python objects/],
  ['mixed.npz', 'day', /'day'.*dates/],
  ['mixed.safetensors', 'z', /'z'.*F4/],
])("get of %s's %s says where it is, or why it is not", async (file, name, message) => {
  const loaded = await loaderFor(file)(read(file));
  await expectFailure((async () => loaded.get(name))(), 'UnsupportedDType', message);
  expect(loaded.has(name)).toBe(false);
  expect(loaded.get('absent')).toBeUndefined();
  const replacement = arange(2);
  expect(loaded.set(name, replacement).get(name)).toBe(replacement);
});

describe.each([
  ['stored.npz', saveNpz],
  ['plain.safetensors', saveSafetensors],
])('names, in %s', (file, save) => {
  const load = loaderFor(file);

  test.each([[[]], [['größe']], [['empty', '__proto__', 'layer.0/weight']]])(
    '%j gives those, in that order',
    async (names) => {
      expect([...allContentsOf(await load(read(file), { names }))]).toEqual(
        names.map((name) => [name, expectedOf(file).get(name)]),
      );
    },
  );

  test('the other entries are not read, and a repeated name is read once', async () => {
    const saved = await save({ large: arange(500_000), x: arange(50_000) });
    let bytesRead = 0;
    class Counting extends Blob {
      slice(start, end) {
        bytesRead += end - start;
        return super.slice(start, end);
      }
    }
    const loaded = await load(new Counting([saved]), { names: ['x', 'x'] });
    expect(loaded.get('x').max().item()).toBe(49_999);
    expect(bytesRead).toBeLessThan(500_000);
  });

  test.each([
    [['größe', 'bias'], /no entry named 'bias'; it has .*'größe'/],
    ['größe', /an array of strings/],
    [[1], /each of names/],
  ])('%j is refused', (names, message) =>
    expectFailure(load(read(file), { names }), 'InvalidArgument', message),
  );
});

test('names choose among texts and skipped entries too', async () => {
  const loaded = await loadNpz(read('mixed.npz'), { names: ['day', 'ascii', 'last'] });
  expect([loaded, loaded.texts, loaded.skipped].map((map) => [...map.keys()])).toEqual([
    ['last'],
    ['ascii'],
    ['day'],
  ]);
});

test('names pass over a damaged entry', async () => {
  const archive = zipSync({ 'bad.npy': read('truncated.npy'), 'good.npy': read('scalar.npy') });
  await expectFailure(loadNpz(archive), 'InvalidFile', /'bad'.*cut short/);
  expect((await loadNpz(archive, { names: ['good'] })).get('good').item()).toBe(0.1);
});

test('an .npy file has no names', () =>
  expectFailure(loadNpy(read('f4.npy'), { names: [] }), 'InvalidArgument', /unknown option/));

test('strings are read across pieces', async () => {
  const words = Array.from({ length: 40_000 }, (_, i) => `w${i}`);
  const file = npyOf('|S70', '(40000,)', words.map((word) => word.padEnd(70, '\0')).join(''));
  const { texts } = await loadNpz(zipSync({ 'words.npy': file }, { level: 0 }));
  expect(texts.get('words')).toEqual(words);
});

test.each([
  ['<U0', '(1000000000000,)', /strings and rows/],
  ['<U1', '(1000000000000, 0)', /strings and rows/],
  ['<x4', '(0,)', /dtype is '<x4'/],
])('%s of shape %s is skipped', async (descr, shape, reason) => {
  const loaded = await loadNpz(zipSync({ 'x.npy': npyOf(descr, shape), y: read('scalar.npy') }));
  expect(loaded.skipped.get('x')).toMatch(reason);
  expect(loaded.get('y').item()).toBe(0.1);
});

test('a string with no such character is damage, and the load leaves nothing', async () => {
  const before = stats().liveBytes;
  const archive = zipSync({ x: read('f4.npy'), y: npyOf('<U1', '()', [0, 0, 0x11, 0]) });
  await expectFailure(loadNpz(archive), 'InvalidFile', /'y'.*no character/);
  expect(stats().liveBytes).toBeLessThanOrEqual(before);
});

test('records whose header is past its limit are skipped', async () => {
  const fields = "('column', '<f4'), ".repeat(60_000);
  const header = Buffer.from(`{'descr': [${fields}], 'fortran_order': False, 'shape': (0,)}`);
  const start = Buffer.from('\x93NUMPY\x02\0\0\0\0\0', 'latin1');
  start.writeUInt32LE(header.length, 8);
  const archive = zipSync({ 'table.npy': Buffer.concat([start, header]) }, { level: 0 });
  expect((await loadNpz(archive)).skipped.get('table')).toMatch('records');
});
