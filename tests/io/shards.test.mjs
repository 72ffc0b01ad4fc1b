// Checkpoints that an index spreads over several files.
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { init, stats } from 'lazuli';
import { loadSafetensors } from 'lazuli/io';
import { temporaryFolder } from '../package/programs.mjs';
import { expectFailure, read, safetensorsWith } from './fixtures.mjs';

const INDEX = 'model.safetensors.index.json';
const FIRST = 'model-00001-of-00002.safetensors';
const SECOND = 'parts/größe #2 100%.safetensors';
const WEIGHT_MAP = { a: FIRST, b: SECOND, c: FIRST };

const root = temporaryFolder();
const folder = join(root, 'model');
let requests;
const server = createServer((request, response) => {
  requests.push(request.url);
  const path = join(root, decodeURIComponent(request.url.split('?')[0]));
  if (existsSync(path)) response.end(readFileSync(path));
  else response.writeHead(404).end();
});
const served = (name) => `http://127.0.0.1:${server.address().port}/model/${name}`;

function shardWith(bytes, metadata) {
  const entries = Object.keys(bytes).map((name, at) => [
    name,
    { dtype: 'U8', shape: [], data_offsets: [at, at + 1] },
  ]);
  const header = { __metadata__: metadata, ...Object.fromEntries(entries) };
  return safetensorsWith(header, Object.values(bytes));
}

function write(name, contents) {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

const indexText = (map) =>
  JSON.stringify({ metadata: { total_size: 3 }, weight_map: map }, null, 2);
const indexWith = (map) => write('other.safetensors.index.json', indexText(map));
const itemsOf = (loaded) => [...loaded].map(([name, tensor]) => `${name}=${tensor.item()}`).join();

beforeAll(async () => {
  mkdirSync(join(folder, 'parts'), { recursive: true });
  write(FIRST, shardWith({ a: 1, c: 3 }, { format: 'pt', part: '1' }));
  write(SECOND, shardWith({ b: 2 }, { format: 'pt', part: '2' }));
  write('../outside.safetensors', shardWith({ a: 9 }));
  write(INDEX, indexText(WEIGHT_MAP));
  await Promise.all([init(), once(server.listen(0, '127.0.0.1'), 'listening')]);
});
beforeEach(() => {
  requests = [];
});
afterAll(() => server.close().closeAllConnections());

test.each([
  ['a path', () => join(folder, INDEX)],
  ['a relative path', () => relative('.', join(folder, INDEX))],
  ['a file URL', () => pathToFileURL(join(folder, INDEX))],
  ['a file URL as a string', () => pathToFileURL(join(folder, INDEX)).href],
  ['an HTTP URL', () => new URL(served(INDEX))],
  ['a URL with a query', () => served(`${INDEX}?download=true#top`)],
])("an index loads its shards from %s, in the index's order", async (_, source) => {
  const fractions = [];
  const loaded = await loadSafetensors(source(), { onProgress: (done) => fractions.push(done) });
  expect(itemsOf(loaded)).toBe('a=1,b=2,c=3');
  expect(loaded.metadata).toEqual({ format: 'pt', part: '1', [`part#${SECOND}`]: '2' });
  expect(loaded.skipped.size).toBe(0);
  expect(fractions.length).toBeGreaterThan(2);
  expect(fractions).toEqual([...new Set([...fractions, 1])].sort((a, b) => a - b));
});

test("names fetch only their shards, once each, with the index's query", async () => {
  const loaded = await loadSafetensors(served(`${INDEX}?ref=v2`), { names: ['c', 'a'] });
  expect(itemsOf(loaded)).toBe('c=3,a=1');
  expect(requests).toEqual([`/model/${INDEX}?ref=v2`, `/model/${FIRST}?ref=v2`]);
});

test('a name that the index lacks fetches no shard', async () => {
  await expectFailure(
    loadSafetensors(served(INDEX), { names: ['a', 'd'] }),
    'InvalidArgument',
    /'d'/,
  );
  expect(requests).toHaveLength(1);
});

test('links are followed, since a download cache is made of them', async () => {
  writeFileSync(join(root, 'blob'), indexText({ a: 'link.safetensors' }));
  symlinkSync('../blob', join(folder, 'link.safetensors.index.json'));
  symlinkSync('../outside.safetensors', join(folder, 'link.safetensors'));
  expect(itemsOf(await loadSafetensors(join(folder, 'link.safetensors.index.json')))).toBe('a=9');
});

test('what a shard holds is loaded, or is in skipped', async () => {
  write('mixed.safetensors', read('mixed.safetensors'));
  write('stale.safetensors', shardWith({ a: 7, b: 8 }));
  const loaded = await loadSafetensors(
    indexWith({ a: `./${FIRST}`, b: 'stale.safetensors', z: 'mixed.safetensors' }),
  );
  expect(itemsOf(loaded)).toBe('a=1,b=8');
  expect([...loaded.skipped.keys()].sort()).toEqual(['a#stale.safetensors', 'c', 'deep', 'w', 'z']);
  expect(loaded.skipped.get('c')).toMatch('the index does not list it');
  expect(loaded.skipped.get('z')).toMatch('F4');
});

test.each([
  ['a parent', () => '../outside.safetensors'],
  ['a parent further in', () => 'parts/../../outside.safetensors'],
  ['a parent on Windows', () => '..\\outside.safetensors'],
  ['an absolute path', () => join(root, 'outside.safetensors')],
  ['a drive', () => 'C:outside.safetensors'],
  ['a file URL', () => pathToFileURL(join(root, 'outside.safetensors')).href],
  ['an HTTP URL', () => served('../outside.safetensors')],
  ['a URL without a scheme', () => served('../outside.safetensors').slice('http:'.length)],
  ['a tab, which a URL would drop', () => '.\t./outside.safetensors'],
  ['no name', () => ''],
])('a shard at %s is refused before any is read', async (_, shard) => {
  const path = indexWith({ c: FIRST, a: shard() });
  for (const source of [path, served('other.safetensors.index.json')])
    await expectFailure(loadSafetensors(source), 'InvalidFile', /within the index's folder/);
  expect(requests).toHaveLength(1);
});

test("a percent sign in a shard's name is not an escape", async () => {
  const path = indexWith({ a: '%2e%2e/outside.safetensors' });
  const sources = [path, pathToFileURL(path), served('other.safetensors.index.json')];
  for (const source of sources) await expectFailure(loadSafetensors(source), 'LoadFailed', /2e/);
});

test.each([
  [{ a: FIRST, b: 'absent.safetensors' }, 'LoadFailed', /absent\.safetensors/],
  [{ a: FIRST, d: SECOND }, 'InvalidFile', /#2.*puts 'd' in this shard/],
  [{ a: FIRST, b: INDEX }, 'InvalidFile', /not in the \.safetensors format/],
  [{ a: 1 }, 'InvalidFile', /'a' the name of a file/],
  [undefined, 'InvalidFile', /no weight_map/],
])('the weight_map %j is refused, and leaves nothing', async (map, code, message) => {
  const before = stats().liveBytes;
  await expectFailure(loadSafetensors(indexWith(map)), code, message);
  expect(stats().liveBytes).toBeLessThanOrEqual(before);
});

test('an index may have a byte order mark and CRLF', async () => {
  const text = `\ufeff${indexText(WEIGHT_MAP).replaceAll('\n', '\r\n')}`;
  expect(itemsOf(await loadSafetensors(write('windows.json', text)))).toBe('a=1,b=2,c=3');
});

test.each([
  ['<!doctype html>', /HTML/],
  [Buffer.from(`\ufeff${indexText(WEIGHT_MAP)}`, 'utf16le'), /UTF-16/],
  [indexText(WEIGHT_MAP).slice(0, -5), /not JSON/],
  [indexText(WEIGHT_MAP).replace('"c"', '"a"'), /'a' twice/],
])('a damaged index is named as such (%#)', (contents, message) =>
  expectFailure(loadSafetensors(write('damaged.json', contents)), 'InvalidFile', message),
);

test('the bytes of an index have no folder', () =>
  expectFailure(loadSafetensors(Buffer.from(indexText(WEIGHT_MAP))), 'InvalidFile', /path or URL/));
