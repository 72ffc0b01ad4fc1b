import { once } from 'node:events';
import { utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { arange, init, stats } from 'lazuli';
import { loadNpy, saveNpy, saveNpz, saveSafetensors } from 'lazuli/io';
import { temporaryFolder } from '../package/programs.mjs';
import { allContentsOf, expectedOf, expectFailure, loaderFor, read, urlOf } from './fixtures.mjs';

const ROUTES = {
  plain: (response, name) => response.end(read(name)),
  gzip: (response, name) =>
    response.setHeader('Content-Encoding', 'gzip').end(gzipSync(read(name))),
  missing: (response) => response.writeHead(404).end('Not found'),
  dropped: (response) =>
    response.setHeader('Content-Length', 1000).write('\x93', () => response.destroy()),
  stalled: (response) => response.setHeader('Content-Length', 1000).write('\x93'),
};
const server = createServer((request, response) => {
  const [, route, name] = request.url.split('/');
  ROUTES[route](response, name);
});
const folder = temporaryFolder();
const served = (path) => `http://127.0.0.1:${server.address().port}/${path}`;

beforeAll(() => Promise.all([init(), once(server.listen(0, '127.0.0.1'), 'listening')]));
afterAll(() => server.close().closeAllConnections());

/** The file's bytes, at an odd offset of a larger buffer. */
function inside(Storage, name) {
  const bytes = read(name);
  const view = new Uint8Array(new Storage(bytes.length + 9), 3, bytes.length);
  view.set(bytes);
  return view;
}

function trickling(bytes) {
  const start = (controller) => {
    for (let at = 0; at < bytes.length; at += 7) controller.enqueue(bytes.subarray(at, at + 7));
    controller.close();
  };
  return new Response(new ReadableStream({ start }));
}

const SOURCES = {
  'an ArrayBuffer': (name) => read(name).buffer,
  'a Buffer': (name) => Buffer.from(read(name)),
  'a subarray': (name) => inside(ArrayBuffer, name),
  'shared memory': (name) => inside(SharedArrayBuffer, name),
  'a DataView': (name) => new DataView(inside(ArrayBuffer, name).buffer, 3, read(name).length),
  'another realm': (name) => runInNewContext('new Uint8Array(bytes).buffer', { bytes: read(name) }),
  'a Blob': (name) => new Blob([read(name)]),
  'a File': (name) => new File([read(name)], name),
  'a Response': (name) => new Response(read(name)),
  'a Response in small chunks': (name) => trickling(read(name)),
  'a path': (name) => fileURLToPath(urlOf(name)),
  'a file URL': urlOf,
  'a file URL as a string': (name) => urlOf(name).href,
  'an HTTP URL': (name) => new URL(served(`plain/${name}`)),
  'a URL that is served compressed': (name) => served(`gzip/${name}`),
};

describe.each(['big_endian.npy', 'compressed.npz', 'plain.safetensors'])('%s', (name) => {
  test.each(Object.keys(SOURCES))('loads from %s', async (kind) => {
    expect(allContentsOf(await loaderFor(name)(SOURCES[kind](name)))).toEqual(expectedOf(name));
  });

  test('the bytes may be reused while it loads', async () => {
    const bytes = read(name);
    const loading = loaderFor(name)(bytes);
    bytes.fill(7, 128);
    expect(allContentsOf(await loading)).toEqual(expectedOf(name));
  });
});

test('a source that cannot be read is LoadFailed, with the reason', async () => {
  await expectFailure(loadNpy(urlOf('absent.npy')), 'LoadFailed', /absent\.npy.*ENOENT/);
  await expectFailure(loadNpy(urlOf('.')), 'LoadFailed', /EISDIR/);
  await expectFailure(loadNpy(served('missing')), 'LoadFailed', /answered 404/);
  await expectFailure(loadNpy(served('dropped')), 'LoadFailed', /dropped/);
  const used = new Response(read('f4.npy'));
  await used.arrayBuffer();
  await expectFailure(loadNpy(used), 'LoadFailed', /already been read/);
});

test('bad arguments are refused', async () => {
  await expectFailure(loadNpy(42), 'InvalidArgument', /the source/);
  await expectFailure(loadNpy(Promise.resolve()), 'InvalidArgument', /Promise/);
  await expectFailure(
    loadNpy(read('f4.npy'), { progress: 1 }),
    'InvalidArgument',
    /unknown option/,
  );
  await expectFailure(loadNpy(read('f4.npy'), { signal: AbortSignal.abort() }), 'Aborted');
});

test.each([
  ['a URL', () => served('stalled')],
  ['a Response', () => fetch(served('stalled'))],
])('aborting ends a stalled download of %s', async (_, source) => {
  const controller = new AbortController();
  const onProgress = () => setTimeout(() => controller.abort());
  await expectFailure(
    loadNpy(await source(), { signal: controller.signal, onProgress }),
    'Aborted',
  );
});

describe.each([
  ['large.npy', (x) => saveNpy(x)],
  ['large.npz', (x) => saveNpz({ x, y: x })],
  ['large.safetensors', (x) => saveSafetensors({ x, y: x })],
])('%s', (name, save) => {
  const load = loaderFor(name);
  let bytes;
  beforeAll(async () => {
    bytes = await save(arange(500_000));
  });

  test.each([
    ['bytes', () => bytes],
    ['a Response', () => new Response(bytes, { headers: { 'Content-Length': bytes.length } })],
  ])('progress rises to 1 from %s', async (_, source) => {
    const fractions = [];
    const loaded = await load(source(), { onProgress: (fraction) => fractions.push(fraction) });
    for (const tensor of loaded.values()) tensor.dispose();
    expect(fractions.length).toBeGreaterThan(3);
    expect(fractions).toEqual([...new Set(fractions)].sort((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
  });

  test('a Response of several megabytes gives every element', async () => {
    for (const tensor of (await load(new Response(bytes))).values()) {
      expect(tensor.size).toBe(500_000);
      expect(tensor.data().findIndex((value, i) => value !== i)).toBe(-1);
      tensor.dispose();
    }
  });

  test('a file that is rewritten while it loads is LoadFailed', async () => {
    const path = join(folder, name);
    writeFileSync(path, bytes);
    utimesSync(path, 0, 0);
    const onProgress = () => writeFileSync(path, bytes.subarray(0, 1), { flag: 'r+' });
    await expectFailure(load(path, { onProgress }), 'LoadFailed', /changed while/);
  });

  test('an aborted load frees what it made', async () => {
    const before = stats().liveBytes;
    const controller = new AbortController();
    let held;
    const onProgress = (fraction) => {
      if (fraction < 0.7) return;
      held = stats().liveBytes;
      controller.abort();
    };
    await expectFailure(load(bytes, { signal: controller.signal, onProgress }), 'Aborted');
    expect(held - stats().liveBytes).toBeGreaterThanOrEqual(4_000_000);
    expect(stats().liveBytes).toBeLessThanOrEqual(before);
  });
});
