// Builds the demo page, and serves it on loopback with the isolation headers.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { root, stop } from '../scripts/commands.mjs';
import { serveFiles } from '../scripts/file-server.mjs';
import { buildDemo } from './build.mjs';

const USAGE = 'Usage: npm run demo -- [--port NUMBER] [--out FOLDER] [--build-only]';
const OPTIONS = {
  port: { type: 'string', default: '8080' },
  out: { type: 'string', default: join(root, 'build/demo') },
  'build-only': { type: 'boolean' },
};

function readOptions() {
  try {
    const { values } = parseArgs({ options: OPTIONS });
    if (/^\d+$/.test(values.port) && Number(values.port) < 2 ** 16) return values;
    throw new Error(`The port must be a number below 65536, got '${values.port}'`);
  } catch (error) {
    stop(`${error.message}\n${USAGE}`);
  }
}

const options = readOptions();
const folder = resolve(options.out);
console.log('Building the demo page');
await buildDemo(folder);
console.log(`The static files are in ${folder}`);
if (!options['build-only']) {
  const index = readFileSync(join(folder, 'index.html'));
  const { origin, server } = await serveFiles(folder, {
    port: Number(options.port),
    page: ({ pathname }) => (pathname === '/' ? index : undefined),
  }).catch((error) => stop(`Cannot serve the page (${error.message}); --port 0 takes a free port`));
  server.ref();
  console.log(`Open ${origin}/ (Ctrl+C stops the server)`);
}
