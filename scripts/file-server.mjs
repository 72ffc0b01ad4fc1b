// Serves files on loopback, for the tests, the benchmark and the demo.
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
 * `page` gives HTML, that is the answer. `requested` lists the paths asked for. The server keeps
 * the process alive only after `server.ref()`.
 */
export async function serveFiles(root, options = {}) {
  const { folders = ['/'], headers = () => ISOLATION, page, port = 0 } = options;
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
    const content = { 'Content-Type': type, 'Content-Length': Buffer.byteLength(body) };
    response.writeHead(200, { ...content, ...headers(url) }).end(body);
  });
  await once(server.listen(port, '127.0.0.1').unref(), 'listening');
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    server,
    requested,
    close: () => server.close().closeAllConnections(),
  };
}
