// What a page fetches in order to call `init()`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from './commands.mjs';

export const gzippedBytes = (path) => gzipSync(readFileSync(join(root, path)), { level: 9 }).length;

export const downloadOf = (build) =>
  ['dist/browser/lazuli.js', `dist/wasm/${build}.js`, `dist/wasm/${build}.wasm`].map((path) => ({
    path,
    bytes: gzippedBytes(path),
  }));

/** The files and total of whichever build is largest. */
export const largestDownload = () =>
  readdirSync(join(root, 'dist/wasm'))
    .filter((name) => name.endsWith('.js'))
    .map((name) => downloadOf(name.replace('.js', '')))
    .map((files) => ({ files, bytes: files.reduce((sum, file) => sum + file.bytes, 0) }))
    .sort((a, b) => b.bytes - a.bytes)[0];
