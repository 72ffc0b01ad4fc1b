import { createIdentity, fingerprint, socketTransport } from 'lazuli/secure';

/** Sends 100 bytes between two parties on loopback, and gives their sum. `certified` is the listener's identity. */
export async function greetOverSockets(certified) {
  const plain = await createIdentity();
  const listener = await socketTransport({
    as: 'a',
    identity: certified,
    listen: { port: 0 },
    peers: { b: { fingerprint: await fingerprint(plain) } },
  });
  const url = `wss://127.0.0.1:${listener.port}`;
  const dialer = await socketTransport({
    as: 'b',
    identity: plain,
    peers: { a: { fingerprint: await fingerprint(certified), url } },
  });
  try {
    await dialer.send('a', new Uint8Array(100).fill(2));
    return (await listener.receive('b')).reduce((sum, byte) => sum + byte, 0);
  } finally {
    dialer.close();
    listener.close();
  }
}
