// A server's program, for bundlers. CommonJS has no top-level await.
import { join } from 'node:path';
import { computeOnThreads } from './on-threads.js';
import { greetOverSockets } from './sockets.js';

const { WASM_FOLDER, IDENTITY } = process.env;

async function main() {
  const locateFile = WASM_FOLDER && ((name) => join(WASM_FOLDER, name));
  return {
    ...(await computeOnThreads({ locateFile })),
    received: await greetOverSockets(IDENTITY),
  };
}

main().then(
  (outcome) => console.log(JSON.stringify(outcome)),
  ({ code, message }) => {
    console.log(JSON.stringify({ code, message }));
    process.exit();
  },
);
