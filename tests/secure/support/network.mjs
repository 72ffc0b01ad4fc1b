// Identities and socket transports for parties on loopback.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fingerprint, socketTransport } from 'lazuli/secure';
import { writeIdentity } from '../../../examples/secure/identity.mjs';

/** An identity that can listen, and its fingerprint. */
export async function certified() {
  const folder = mkdtempSync(join(tmpdir(), 'lazuli-identity-'));
  const identity = writeIdentity(join(folder, 'identity.pem'));
  rmSync(folder, { recursive: true });
  return { identity, fingerprint: await fingerprint(identity) };
}

export const urlOf = ({ port }) => `wss://127.0.0.1:${port}`;

const opened = [];

export async function open(options) {
  return opened[opened.push(await socketTransport(options)) - 1];
}

export function closeAll() {
  for (const transport of opened.splice(0)) transport.close();
}

/** Each party listens, and dials those before it. `others` are further peers, which dial in. */
export async function openAll(parties, { others = {}, change = (options) => options } = {}) {
  const transports = {};
  for (const [as, { identity }] of Object.entries(parties)) {
    const peers = { ...others };
    for (const [name, party] of Object.entries(parties)) {
      const url = transports[name] && urlOf(transports[name]);
      if (name !== as) peers[name] = { fingerprint: party.fingerprint, url };
    }
    transports[as] = await open(change({ as, identity, listen: { port: 0 }, peers }));
  }
  return transports;
}
