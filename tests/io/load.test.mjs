import { zipSync } from 'fflate';
import { init, stats } from 'lazuli';
import { loadNpy, loadNpz, loadSafetensors } from 'lazuli/io';
import {
  allContentsOf,
  contentsOf,
  EXPECTED,
  expectedOf,
  expectFailure,
  loaderFor,
  npyWith,
  read,
  safetensorsWith,
} from './fixtures.mjs';

beforeAll(() => init());

const names = Object.keys(EXPECTED);

test.each(names.filter((name) => EXPECTED[name].tensors))('%s loads', async (name) => {
  const { texts = {}, skipped = {} } = EXPECTED[name];
  const loaded = await loaderFor(name)(read(name));
  expect(allContentsOf(loaded)).toEqual(expectedOf(name));
  expect(Object.fromEntries(loaded.texts ?? [])).toEqual(texts);
  expect(Object.fromEntries(loaded.skipped ?? [])).toEqual(
    Object.fromEntries(
      Object.entries(skipped).map(([entry, reason]) => [entry, expect.stringContaining(reason)]),
    ),
  );
});

test.each(names.filter((name) => EXPECTED[name].error))(
  '%s is refused, and leaves nothing',
  async (name) => {
    const before = stats().liveBytes;
    const error = await loaderFor(name)(read(name)).catch((thrown) => thrown);
    expect(EXPECTED[name].error).toContain(error.code);
    expect(stats().liveBytes).toBeLessThanOrEqual(before);
  },
);

test.each([
  [loadNpy, read('stored.npz'), /use loadNpz/],
  [loadNpy, read('plain.safetensors'), /use loadSafetensors/],
  [loadNpz, read('f4.npy'), /use loadNpy/],
  [loadSafetensors, read('f4.npy'), /use loadNpy/],
  [loadSafetensors, read('web-page.npy'), /HTML/],
  [loadSafetensors, Buffer.from('version https://git-lfs.github.com/spec/v1\n'), /Git LFS/],
  [loadNpz, Buffer.from('{"error": "Entry not found"}'), /JSON/],
  [loadNpy, Buffer.from([0x1f, 0x8b, 8, 0]), /gzip/],
  [loadNpy, Buffer.from([0x80, 4, 0x95]), /pickle/],
  [loadNpz, new Uint8Array(0), /empty/],
  [loadNpz, zipSync({ 'model/data.pkl': new Uint8Array(1) }), /PyTorch/],
  [loadNpz, zipSync({ 'table.csv': new Uint8Array(1) }), /no \.npy files.*table\.csv/],
])('the wrong kind of file is named (%#)', (load, bytes, message) =>
  expectFailure(load(bytes), 'InvalidFile', message),
);

describe('.npy', () => {
  const header = (descr, shape) =>
    `{'descr': '${descr}', 'fortran_order': False, 'shape': ${shape}, }\n`;

  test('Fortran order gives a column-major tensor', async () => {
    expect((await loadNpy(read('fortran.npy'))).strides).toEqual([1, 2, 6]);
  });

  test('a header may be spelt as other writers spell it', async () => {
    const file = npyWith('{"shape":(2,),"fortran_order":False,"descr":"=i2"}', [1, 0, 0, 1]);
    expect((await loadNpy(file)).toArray()).toEqual([1, 256]);
  });

  test('every spelling of a dtype means what it does to NumPy', async () => {
    const outcomeOf = async (descr, width) => {
      const data = Array.from({ length: 2 * width }, (_, i) => (i % 4 === 2 ? 1 : 0) + +(i === 1));
      const file = npyWith(header(descr, '(2,)'), data);
      const loaded = await loadNpz(zipSync({ 'x.npy': file }, { level: 0 })).catch((e) => e);
      if (loaded instanceof Error) return loaded.message;
      const reason = loaded.skipped.get('x')?.replace(/ \(.*/, '');
      return reason ?? loaded.texts.get('x') ?? contentsOf(loaded.get('x'));
    };
    const spellings = JSON.parse(new TextDecoder().decode(read('descrs.json')));
    expect(Object.values(spellings).flat()).toEqual(
      expect.arrayContaining(['<d', 'B', '<f', 'float32']),
    );
    for (const [usual, others] of Object.entries(spellings)) {
      const width = parseInt(usual.slice(2) || '8') * (usual[1] === 'U' ? 4 : 1);
      const expected = await outcomeOf(usual, width);
      if (/^.[biuf][1248]$/.test(usual)) expect(expected.shape).toEqual([2]);
      for (const descr of others) {
        const outcome = descr.includes(',') ? expect.stringMatching('records') : expected;
        expect([descr, await outcomeOf(descr, width)]).toEqual([descr, outcome]);
      }
    }
  });

  test("a C long has the width of the writer's platform", async () => {
    const data = [1, 0, 0, 0, 1, 0, 0, 0];
    expect((await loadNpy(npyWith(header('<l', '(2,)'), data))).toArray()).toEqual([1, 1]);
    expect((await loadNpy(npyWith(header('<l', '(1,)'), data))).toArray()).toEqual([
      2n ** 32n + 1n,
    ]);
    await expectFailure(loadNpy(npyWith(header('<l', '(3,)'), data)), 'InvalidFile', /platform/);
  });

  test('a file whose line endings were converted is not read a byte off', () => {
    const text = Buffer.from(read('u1.npy')).toString('latin1').replaceAll('\n', '\r\n');
    return expectFailure(loadNpy(Buffer.from(text, 'latin1')), 'InvalidFile', /line endings/);
  });

  test('any byte but 0 is true', async () => {
    const flags = await loadNpy(npyWith(header('|b1', '(3,)'), [0, 2, 255]));
    expect(flags.sum().item()).toBe(2);
  });

  test('big-endian data is swapped across pieces', async () => {
    const count = 700_001;
    const data = Buffer.alloc(4 * count);
    for (let i = 0; i < count; i++) data.writeInt32BE(i, 4 * i);
    const values = (await loadNpy(npyWith(header('>i4', `(${count},)`), data))).data();
    expect(values.findIndex((value, i) => value !== i)).toBe(-1);
  });

  test('a size is checked before it is allocated', async () => {
    const before = stats().peakBytes;
    await expectFailure(
      loadNpy(npyWith(header('<f4', '(100000000,)'))),
      'InvalidFile',
      /cut short/,
    );
    expect(stats().peakBytes).toBe(before);
  });

  test.each([
    [header('<f4', '(-1,)'), 'InvalidFile', /shape/],
    [header('<f4', '(1.5,)'), 'InvalidFile', /shape/],
    [header('<x4', '(0,)'), 'InvalidFile', /descr/],
    ["{'descr': '<f4', 'shape': (0,)}", 'InvalidFile', /dictionary/],
    [header('<f16', '(0,)'), 'UnsupportedDType', /long double/],
    [header('<f4', `(${'0,'.repeat(17)})`), 'LimitExceeded', /rank 17/],
  ])('refuses the header %j', (text, code, message) =>
    expectFailure(loadNpy(npyWith(text)), code, message),
  );
});

describe('.npz', () => {
  const zeros = npyWith(
    "{'descr': '|u1', 'fortran_order': False, 'shape': (5000000,)}",
    Buffer.alloc(5e6),
  );
  const directoryOf = (archive) => archive.indexOf('PK\x01\x02');

  function statingSize(size) {
    const archive = Buffer.from(zipSync({ 'x.npy': zeros }));
    archive.writeUInt32LE(size, directoryOf(archive) + 24);
    return archive;
  }

  test('an archive past the inflation limit is refused from its directory', () =>
    expectFailure(loadNpz(statingSize(2 ** 31 + 1)), 'LimitExceeded', /2147483648 bytes/));

  test('a directory that understates a size stops the inflation', () =>
    expectFailure(loadNpz(statingSize(1000)), 'InvalidFile', /more than the 1000 bytes/));

  test('a directory that overstates a size allocates nothing', async () => {
    const before = stats().peakBytes;
    await expectFailure(loadNpz(statingSize(2 ** 30)), 'InvalidFile', /of the 1073741824 bytes/);
    expect(stats().peakBytes).toBe(before);
  });

  test('a changed element fails the checksum', () => {
    const archive = Buffer.from(read('stored.npz'));
    archive[archive.indexOf('\x93NUMPY', 0, 'latin1') + 130] ^= 1;
    return expectFailure(loadNpz(archive), 'InvalidFile', /'layer.0\/weight'.*checksum/);
  });

  test('an entry may not reach into another', () => {
    const archive = Buffer.from(read('stored.npz'));
    archive.writeUInt32LE(400, directoryOf(archive) + 20);
    return expectFailure(loadNpz(archive), 'InvalidFile', /overlaps/);
  });

  test('an encrypted entry is named as such', () => {
    const archive = Buffer.from(read('stored.npz'));
    archive[directoryOf(archive) + 8] |= 1;
    return expectFailure(loadNpz(archive), 'InvalidFile', /encrypted/);
  });
});

describe('.safetensors', () => {
  const pair = (start) => ({ dtype: 'U8', shape: [2], data_offsets: [start, start + 2] });

  test('gives its metadata', async () => {
    expect((await loadSafetensors(read('plain.safetensors'))).metadata).toEqual({ format: 'np' });
    expect((await loadSafetensors(read('bf16.safetensors'))).metadata).toEqual({});
  });

  test('every bf16 widens to the f32 that it is the upper half of, across pieces', async () => {
    const halves = Uint16Array.from({ length: 600_001 }, (_, i) => 7 * i);
    const header = {
      w: { dtype: 'BF16', shape: [halves.length], data_offsets: [0, halves.byteLength] },
    };
    const loaded = (await loadSafetensors(safetensorsWith(header, halves.buffer))).get('w');
    const bits = new Uint32Array(loaded.bytes().buffer);
    expect(halves.findIndex((half, i) => bits[i] !== half * 65536)).toBe(-1);
  });

  test.each(['e4m3fn', 'e4m3fnuz', 'e5m2', 'e5m2fnuz', 'e8m0fnu'])(
    'every float8_%s widens as in ml_dtypes',
    async (name) => {
      const loaded = await loadSafetensors(read('float8.safetensors'));
      expect(loaded.get(name).dtype).toBe('f32');
      expect(loaded.get(name).toArray()).toEqual(loaded.get(`${name} widened`).toArray());
    },
  );

  test('8-bit floats widen across pieces', async () => {
    const bytes = Uint8Array.from({ length: 1_100_001 }, (_, i) => i % 251);
    const header = {
      w: { dtype: 'F8_E8M0', shape: [bytes.length], data_offsets: [0, bytes.length] },
    };
    const values = (await loadSafetensors(safetensorsWith(header, bytes))).get('w').data();
    expect(bytes.findIndex((byte, i) => values[i] !== 2 ** (byte - 127))).toBe(-1);
  });

  test('floats that are packed below a byte are skipped', async () => {
    const header = { packed: { dtype: 'F4', shape: [4], data_offsets: [0, 2] }, b: pair(2) };
    const loaded = await loadSafetensors(safetensorsWith(header, [1, 2, 3, 4]));
    expect(loaded.get('b').toArray()).toEqual([3, 4]);
    expect(loaded.skipped.get('packed')).toMatch('F4');
  });

  test.each([
    [{ a: pair(0), b: pair(0) }, 2, 'InvalidFile', /starts at offset 0/],
    [{ a: pair(2) }, 4, 'InvalidFile', /starts at offset 2/],
    [{ a: pair(0) }, 1, 'InvalidFile', /cut short/],
    [{ a: pair(0) }, 5, 'InvalidFile', /3 bytes follow/],
    [{ a: null }, 0, 'InvalidFile', /'a'.*dtype/],
    [{ __metadata__: { step: 1 } }, 0, 'InvalidFile', /strings/],
    ['{"a":', 0, 'InvalidFile', /not JSON/],
    [{ a: { ...pair(0), dtype: 'F8_E4M3', shape: [3] } }, 2, 'InvalidFile', /needs 3 bytes/],
    [
      `{"a":${JSON.stringify(pair(0))},"\\u0061":${JSON.stringify(pair(0))}}`,
      2,
      'InvalidFile',
      /'a' twice/,
    ],
  ])('refuses %j over %d bytes', (header, length, code, message) =>
    expectFailure(loadSafetensors(safetensorsWith(header, Buffer.alloc(length))), code, message),
  );
});
