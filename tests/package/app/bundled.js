// A server's program, for bundlers. CommonJS has no top-level await.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { init } from 'lazuli';
import { compute } from './compute.js';
import { computeOnThreads } from './on-threads.js';
import { outcomeOf } from './report.js';
import { greetOverSockets } from './sockets.js';

const { WASM_FOLDER, AS_DATA, IDENTITY } = process.env;
const dataUrl = (path) => `data:application/wasm;base64,${readFileSync(path, 'base64')}`;

async function main() {
  const locateFile = WASM_FOLDER && ((name) => join(WASM_FOLDER, name));
  if (AS_DATA)
    return init({ threads: 2, locateFile: (name) => dataUrl(locateFile(name)) }).then(compute);
  return {
    ...(await computeOnThreads({ locateFile })),
    received: await greetOverSockets(IDENTITY),
  };
}

outcomeOf(main()).then((outcome) => console.log(JSON.stringify(outcome)));
