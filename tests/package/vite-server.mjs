// Runs Vite's development server in the current folder, prints its URL, and stops when its input ends.
import { createServer } from 'vite';
import { ISOLATION } from '../../scripts/file-server.mjs';

const server = await createServer({
  logLevel: 'warn',
  server: { host: '127.0.0.1', port: 0, headers: ISOLATION },
});
await server.listen();
console.log(server.resolvedUrls.local[0]);
process.stdin.resume().on('end', () => process.exit());
