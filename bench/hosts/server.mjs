// Serves the benchmark and the built package on loopback.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname } from 'node:path';

const ROOT = new URL('../../', import.meta.url);
const SERVED_FOLDERS = ['/bench/', '/dist/'];
const CONTENT_TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};
// Threads need SharedArrayBuffer, which only a cross-origin isolated page has.
const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

async function respond(request, response) {
  try {
    // Parsing resolves any "..", so the folder check sees the real path.
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    if (!SERVED_FOLDERS.some((folder) => pathname.startsWith(folder)))
      throw new Error('not served');
    const body = await readFile(new URL(`.${pathname}`, ROOT));
    const type = CONTENT_TYPES[extname(pathname)] ?? 'application/octet-stream';
    response.writeHead(200, { ...ISOLATION, 'Content-Type': type }).end(body);
  } catch {
    response.writeHead(404).end();
  }
}

export async function serve() {
  const server = createServer(respond).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
