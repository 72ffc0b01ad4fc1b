// Serves files on loopback, for the tests and the benchmark.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

const CONTENT_TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** Threads need SharedArrayBuffer, which only a page with these headers has. */
export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/**
 * Serves those `folders` of `root`. `headers` and `page` are functions of a request's URL; where
 * `page` gives HTML, that is the answer. `requested` lists the paths asked for.
 */
export async function serveFiles(root, { folders = ['/'], headers = () => ISOLATION, page } = {}) {
  const requested = [];
  const server = createServer(async (request, response) => {
    // Parsing resolves any "..", so the folder check sees the real path.
    const url = new URL(request.url, 'http://127.0.0.1');
    const path = url.pathname;
    requested.push(path);
    const html = page?.(url);
    const isServed = folders.some((folder) => path.startsWith(folder));
    const body = html ?? (isServed && (await readFile(join(root, path)).catch(() => false)));
    if (!body) return response.writeHead(404).end();
    const type = CONTENT_TYPES[html ? '.html' : extname(path)] ?? 'application/octet-stream';
    response.writeHead(200, { 'Content-Type': type, ...headers(url) }).end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    requested,
    close: () => server.close().closeAllConnections(),
  };
}
