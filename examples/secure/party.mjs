// One party, in a process of its own. It reads only its own folder, and is told where its peers are.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { init } from 'lazuli';
import { loadSafetensors } from 'lazuli/io';
import { socketTransport } from 'lazuli/secure';
import { classification } from './program.mjs';

const { as, folder, count, peers } = JSON.parse(process.argv[2]);
await init({ threads: 2 });

const transport = await socketTransport({
  as,
  identity: await readFile(join(folder, 'identity.pem'), 'utf8'),
  listen: { host: '127.0.0.1', port: 0 },
  peers,
});
try {
  const inputs = Object.fromEntries(await loadSafetensors(join(folder, 'inputs.safetensors')));
  const program = classification(count);
  process.send({ port: transport.port });
  await once(process, 'message');

  const start = performance.now();
  const { digits } = await program.run({ as, inputs, transport });
  process.send({ digits: digits?.cast('i32').toArray(), milliseconds: performance.now() - start });
} finally {
  transport.close();
}
