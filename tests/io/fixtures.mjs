// The files in tests/files, and ways to make others by hand.
import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { loadNpy, loadNpz, loadSafetensors } from 'lazuli/io';

export const urlOf = (name) => new URL(`../files/${name}`, import.meta.url);
export const read = (name) => new Uint8Array(readFileSync(urlOf(name)));
export const EXPECTED = JSON.parse(readFileSync(urlOf('expected.json'), 'utf8'));

/** Each gives a Map, in which the one array of an .npy file has the empty name. */
const LOADERS = {
  '.npy': async (...inputs) => new Map([['', await loadNpy(...inputs)]]),
  '.npz': loadNpz,
  '.safetensors': loadSafetensors,
};
export const loaderFor = (name) => LOADERS[extname(name)];

/** A tensor as expected.json writes it. */
export function contentsOf(tensor) {
  const values = [tensor.toArray()].flat(Infinity);
  return {
    dtype: tensor.dtype,
    shape: [...tensor.shape],
    data: values.map((value) => (typeof value === 'bigint' ? String(value) : value)),
  };
}

export const allContentsOf = (tensors) =>
  new Map([...tensors].map(([name, tensor]) => [name, contentsOf(tensor)]));
export const expectedOf = (name) => new Map(Object.entries(EXPECTED[name].tensors));

export const expectFailure = (promise, code, message = /./) =>
  expect(promise).rejects.toMatchObject({
    name: 'OpError',
    code,
    message: expect.stringMatching(message),
  });

export function npyWith(header, data = []) {
  const start = Buffer.from('\x93NUMPY\x01\0\0\0', 'latin1');
  start.writeUInt16LE(header.length, 8);
  return Buffer.concat([start, Buffer.from(header), Buffer.from(data)]);
}

export function safetensorsWith(header, data = []) {
  const text = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeUInt32LE(text.length);
  return Buffer.concat([length, text, Buffer.from(data)]);
}
