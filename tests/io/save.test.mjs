import { unzipSync } from 'fflate';
import { arange, init, slot, stats, tensor, zeros } from 'lazuli';
import { loadNpz, loadSafetensors, saveNpy, saveNpz, saveSafetensors } from 'lazuli/io';
import { allContentsOf, EXPECTED, expectedOf, expectFailure, read, urlOf } from './fixtures.mjs';

beforeAll(() => init());

function tensorOf({ dtype, shape, data }) {
  const values = data.map((value) => (typeof value === 'string' ? BigInt(value) : value));
  return tensor(values, { dtype, shape });
}

const tensorsOf = (file) =>
  new Map([...expectedOf(file)].map(([name, contents]) => [name, tensorOf(contents)]));

test.each('bool i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 complex scalar empty rank16'.split(' '))(
  'saveNpy writes %s.npy as NumPy did',
  async (name) => {
    expect(await saveNpy(tensorOf(EXPECTED[`${name}.npy`].tensors['']))).toEqual(
      read(`${name}.npy`),
    );
  },
);

test('a dtype that a format lacks is refused, with what to do', async () => {
  const [half, wide] = ['bf16', 'c128'].map((dtype) => tensor([1.5], { dtype }));
  await expectFailure(saveNpy(half), 'UnsupportedDType', /bf16.*cast it to f32/);
  await expectFailure(saveNpz({ half }), 'UnsupportedDType', /'half' is bf16/);
  await expectFailure(saveSafetensors({ wide }), 'UnsupportedDType', /c128.*bitcast/);
});

test('keepDType keeps bf16, so that a file is saved as it was', async () => {
  const options = { keepDType: true };
  const loaded = await loadSafetensors(read('bf16.safetensors'), options);
  expect([loaded.get('w').dtype, loaded.get('w').toArray()]).toEqual(['bf16', [1.5, -256]]);
  const saved = await saveSafetensors(loaded);
  expect(saved.slice(-4)).toEqual(read('bf16.safetensors').slice(-4));
  expect((await loadSafetensors(saved)).get('w').toArray()).toEqual([1.5, -256]);
  const shards = await loadSafetensors(urlOf('model.safetensors.index.json'), options);
  expect([shards.get('w').dtype, shards.get('e5m2').dtype]).toEqual(['bf16', 'f32']);
  await expectFailure(loadSafetensors(saved, { keepDType: 1 }), 'InvalidArgument', /keepDType/);
});

test.each([false, true])("saveNpz's entries are NumPy's, with compress: %s", async (compress) => {
  const saved = unzipSync(await saveNpz(tensorsOf('stored.npz'), { compress }));
  expect(Object.entries(saved)).toEqual(Object.entries(unzipSync(read('stored.npz'))));
});

test.each([
  ['plain.safetensors', { format: 'np' }],
  ['every-dtype.safetensors', undefined],
])('saveSafetensors writes %s as the reference did, given its order', async (file, metadata) => {
  const original = Buffer.from(read(file));
  const header = JSON.parse(original.toString('utf8', 8, 8 + original.readUInt32LE(0)));
  const tensors = tensorsOf(file);
  const names = Object.keys(header).filter((name) => tensors.has(name));
  const ordered = new Map(names.map((name) => [name, tensors.get(name)]));
  expect(await saveSafetensors(ordered, { metadata })).toEqual(read(file));
});

describe.each([
  ['.npz', saveNpz, loadNpz],
  ['compressed .npz', (named) => saveNpz(named, { compress: true }), loadNpz],
  ['.safetensors', saveSafetensors, loadSafetensors],
])('%s', (_, save, load) => {
  test.each(['every-dtype.safetensors', 'stored.npz', 'nothing.npz'])(
    'the arrays of %s come back, in order',
    async (file) => {
      expect([...allContentsOf(await load(await save(tensorsOf(file))))]).toEqual([
        ...expectedOf(file),
      ]);
    },
  );

  test('a plain object may hold promises, views and one value twice', async () => {
    const x = tensor([1, 2, 3, 4, 5, 6], { shape: [2, 3], dtype: 'i16' });
    const loaded = await load(
      await save({
        lazy: x.mul(2),
        strided: x.transpose().slice('::-2').materialize(),
        wide: x.slice(1, 1).broadcast([3]),
        x,
        again: x,
      }),
    );
    expect(
      Object.fromEntries([...loaded].map(([name, value]) => [name, [...value.data()]])),
    ).toEqual({
      lazy: [2, 4, 6, 8, 10, 12],
      strided: [3, 6, 1, 4],
      wide: [5, 5, 5],
      x: [1, 2, 3, 4, 5, 6],
      again: [1, 2, 3, 4, 5, 6],
    });
  });

  test('an array of several pieces comes back, and saving it keeps nothing', async () => {
    const counting = arange(600_001, { dtype: 'i32' });
    const before = stats().liveBytes;
    const saved = await save({ counting });
    expect(stats().liveBytes - before).toBeLessThan(600_001);
    const values = (await load(saved)).get('counting').data();
    expect(values).toHaveLength(600_001);
    expect(values.findIndex((value, i) => value !== i)).toBe(-1);
  });

  test('bad values and names are refused', async () => {
    await expectFailure(save([zeros([1])]), 'InvalidArgument', /a Map or a plain object/);
    await expectFailure(save({ x: [1, 2] }), 'InvalidArgument', /'x' must be a Tensor/);
    await expectFailure(save({ x: slot([1], 'f32') }), 'InvalidArgument', /slot/);
    await expectFailure(save({ x: zeros([1], { dtype: 'u128' }) }), 'UnsupportedDType', /u128/);
    await expectFailure(save(new Map([[1, zeros([1])]])), 'InvalidArgument', /name/);
    await expectFailure(save({ '\ud800': zeros([1]) }), 'InvalidArgument', /Unicode/);
  });
});

describe('saving a loaded file', () => {
  test('writes its texts as NumPy did', async () => {
    const saved = await saveNpz(await loadNpz(read('with-text.npz')));
    expect(unzipSync(saved)).toEqual(unzipSync(read('with-text.npz')));
  });

  test('keeps its metadata', async () => {
    const saved = await saveSafetensors(await loadSafetensors(read('plain.safetensors')));
    expect((await loadSafetensors(saved)).metadata).toEqual({ format: 'np' });
  });

  test('drops an entry only when told to', async () => {
    const loaded = await loadNpz(read('mixed.npz'));
    await expectFailure(saveNpz(loaded), 'InvalidArgument', /would lack 'config'.*skipped/);
    await expectFailure(saveSafetensors(loaded), 'InvalidArgument', /would lack 'title'.*texts/);
    const alone = await loadSafetensors(await saveSafetensors(new Map(loaded)));
    expect(allContentsOf(alone)).toEqual(expectedOf('mixed.npz'));
    loaded.skipped.clear();
    const { texts } = await loadNpz(await saveNpz(loaded));
    expect(Object.fromEntries(texts)).toEqual(EXPECTED['mixed.npz'].texts);
  });

  test.each([[[1]], [['a\0']], [[['a'], 'b']]])('refuses the text %j', async (text) => {
    const loaded = await loadNpz(read('with-text.npz'));
    loaded.texts.set('labels', text);
    await expectFailure(saveNpz(loaded), 'InvalidArgument', /'labels': the entry at/);
  });
});

test('compress makes an archive smaller', async () => {
  const named = { x: zeros([10_000]) };
  expect((await saveNpz(named)).length).toBeGreaterThan(80_000);
  expect((await saveNpz(named, { compress: true })).length).toBeLessThan(1000);
});

test('what a format cannot hold is refused', async () => {
  const x = tensor(1);
  await expectFailure(saveNpz({ x }, { compress: 9 }), 'InvalidArgument', /compress/);
  await expectFailure(saveNpz({ ['n'.repeat(70_000)]: x }), 'InvalidArgument', /65531 bytes/);
  await expectFailure(saveNpz({ x: zeros([2 ** 29]) }, { compress: true }), 'LimitExceeded');
  await expectFailure(saveSafetensors({ __metadata__: x }), 'InvalidArgument', /reserves/);
  await expectFailure(
    saveSafetensors({ x }, { metadata: { step: 1 } }),
    'InvalidArgument',
    /'step'/,
  );
  x.dispose();
  await expectFailure(saveNpy(x), 'Disposed', /^saveNpy/);
});
