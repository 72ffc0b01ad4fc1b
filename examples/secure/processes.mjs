// Runs each party in a process of its own, over TLS. It needs `openssl` on PATH.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSafetensors, saveSafetensors } from 'lazuli/io';
import { fingerprint, socketTransport } from 'lazuli/secure';
import { writeIdentity } from './identity.mjs';

const nextMessage = (child) =>
  new Promise((resolve, reject) => {
    child.once('message', resolve);
    child.once('close', (code) => reject(new Error(`a party exited with status ${code}`)));
  });

/** Gives each party a folder with its identity and its tensors, starts it, and awaits its report. */
export async function runParties(script, tensorsByName) {
  const root = await mkdtemp(join(tmpdir(), 'lazuli-secure-'));
  const [directory, children] = [{}, []];
  try {
    for (const [name, tensors] of Object.entries(tensorsByName)) {
      const folder = join(root, name);
      await mkdir(folder);
      await writeFile(join(folder, 'own.safetensors'), await saveSafetensors(tensors));
      directory[name] = {
        fingerprint: await fingerprint(writeIdentity(join(folder, 'identity.pem'))),
      };
    }
    // Each dials those that started before it.
    for (const as of Object.keys(directory)) {
      const peers = Object.fromEntries(Object.entries(directory).filter(([name]) => name !== as));
      const settings = JSON.stringify({ as, folder: join(root, as), peers });
      children.push(fork(script, [settings], { execArgv: ['--expose-gc'] }));
      directory[as].url = `wss://127.0.0.1:${(await nextMessage(children.at(-1))).port}`;
      console.log(`The ${as} listens at ${directory[as].url}`);
    }
    for (const child of children) child.send('start');
    return await Promise.all(children.map(nextMessage));
  } finally {
    for (const child of children) child.kill();
    await rm(root, { recursive: true });
  }
}

/** A party's side of that. It reads only its own folder, and reports what `play` gives. */
export async function playParty(play) {
  const { as, folder, peers } = JSON.parse(process.argv[2]);
  const transport = await socketTransport({
    as,
    identity: await readFile(join(folder, 'identity.pem'), 'utf8'),
    listen: { host: '127.0.0.1', port: 0 },
    peers,
  });
  try {
    const own = Object.fromEntries(await loadSafetensors(join(folder, 'own.safetensors')));
    process.send({ port: transport.port });
    await once(process, 'message');
    process.send(await play({ as, folder, own, transport }));
  } finally {
    transport.close();
  }
}
