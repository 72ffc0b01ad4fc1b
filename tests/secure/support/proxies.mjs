// What may stand between two parties, on loopback.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { connect as connectTls, createServer as createTlsServer } from 'node:tls';

const closers = [];

export function closeProxies() {
  for (const close of closers.splice(0)) close();
}

async function serve(makeServer, dial, target) {
  const pairs = [];
  const proxy = {
    /** Anything with a port, or undefined to hang up on each caller. */
    target,
    calls: 0,
    /** All that callers have sent. */
    heard: Buffer.alloc(0),
    cut: () => pairs.flat().forEach((socket) => socket.destroy()),
    /** As when the caller's machine loses power: the target's end stays open, and hears nothing. */
    strand() {
      for (const [near, far] of pairs) {
        near.unpipe(far).removeAllListeners('close');
        far.unpipe(near).resume();
      }
    },
  };
  const server = makeServer((near) => {
    proxy.calls++;
    if (!proxy.target) return near.destroy();
    const far = dial({ host: '127.0.0.1', port: proxy.target.port, rejectUnauthorized: false });
    pairs.push([near, far]);
    near.on('data', (bytes) => (proxy.heard = Buffer.concat([proxy.heard, bytes])));
    near.on('error', () => {}).on('close', () => far.end()).pipe(far); // prettier-ignore
    far.on('error', () => {}).on('close', () => near.end()).pipe(near); // prettier-ignore
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(proxy.cut, () => server.close());
  return Object.assign(proxy, { port: server.address().port });
}

/** Passes TCP on. It gives a party an address that outlasts a restart. */
export const relayTo = (target) => serve(createServer, connect, target);

/** Ends the TLS with an identity of its own, and passes on what it reads. */
export const tlsProxyTo = (target, { identity }) =>
  serve((onCall) => createTlsServer({ key: identity, cert: identity }, onCall), connectTls, target);

/** Opens a hundred connections that say nothing. */
export async function crowd({ port }) {
  const sockets = [];
  closers.push(() => sockets.forEach((socket) => socket.destroy()));
  while (sockets.length < 100) {
    sockets.push(connect(port, '127.0.0.1').on('error', () => {}));
    await once(sockets.at(-1).resume(), 'connect');
  }
  return sockets;
}
