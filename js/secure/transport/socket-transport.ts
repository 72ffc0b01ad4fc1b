// A transport between processes, in which every peer has proved a pinned identity.
import { checkOptions, invalid, isPlainObject } from '../../base/arguments.js';
import { isNode } from '../../engine/platform.js';
import { messageOf, OpError } from '../../base/errors.js';
import { guardMethods, refuseSurplus } from '../../base/surplus.js';
import { Connection, HANDSHAKE_MILLISECONDS, type Switchboard } from './connection.js';
import { Countdown } from './countdown.js';
import { greetDialer, type Credentials } from './handshake.js';
import { refuse } from '../language/held.js';
import { isFingerprint, loadSigner } from './identity.js';
import { listenAt, loadDialer, type Link, type Listener } from './sockets.js';
import {
  checkTimeout,
  DEFAULT_TIMEOUT,
  LARGEST_MESSAGE,
  peerIn,
  transportFailure,
  type Transport,
} from './transport.js';

/** How to reach a peer, and how to know it. */
export interface SocketPeer {
  /** Its `wss:` URL. A peer without one must dial in. */
  url?: string;
  /** What `fingerprint` gives for its identity. */
  fingerprint: string;
}

/** Options of `socketTransport`. */
export interface SocketOptions {
  /** The name of the host that this process is. */
  as: string;
  /** PEM text with its private key and, if it listens, a certificate for that key. */
  identity: string;
  /** Where peers dial in, in Node. `host` defaults to `'127.0.0.1'`, and port 0 picks a free one. */
  listen?: { port: number; host?: string };
  /** By name. */
  peers: Readonly<Record<string, SocketPeer>>;
  /** How long each peer has to connect, or to connect again, in milliseconds. The default is 60,000. */
  timeout?: number;
}

/** A transport over WebSockets. */
export interface SocketTransport extends Transport {
  /** The port that it listens on, if it does. */
  readonly port: number | undefined;
  /** Resolves once a peer has proved its identity, on a new connection if the last has broken. */
  waitForPeer(peer: string): Promise<void>;
}

const OPERATION = 'socketTransport';

class Sockets implements SocketTransport, Switchboard {
  readonly #connections: Map<string, Connection>;
  readonly #links = new Set<Link>();
  #listener: Listener | undefined;
  #isClosed = false;
  lastStranger: string | undefined;

  constructor(
    readonly credentials: Credentials,
    peers: SocketOptions['peers'],
    readonly timeout: number,
    readonly dial: (url: string) => Link,
  ) {
    this.#connections = new Map(
      Object.entries(peers).map(([name, { url, fingerprint }]) => [
        name,
        new Connection(name, url, fingerprint, this),
      ]),
    );
  }

  get port(): number | undefined {
    return this.#listener?.port;
  }

  async start(identity: string, address: { port: number; host: string } | undefined) {
    if (address) {
      const accept = (link: Link) => this.#accept(link);
      const limits = { idleMilliseconds: this.timeout, peerCount: this.#connections.size };
      this.#listener = await listenAt(address, identity, limits, accept).catch((cause) => {
        const where = `${address.host}:${address.port}`;
        throw transportFailure(
          `${OPERATION}: cannot listen on ${where}: ${messageOf(cause)}`,
          cause,
        );
      });
    }
    for (const connection of this.#connections.values()) connection.start();
  }

  async waitForPeer(peer: string): Promise<void> {
    return peerIn(OPERATION, this.#connections, peer).renew();
  }

  async send(to: string, bytes: Uint8Array): Promise<void> {
    if (bytes.length > LARGEST_MESSAGE) {
      throw new OpError(
        'LimitExceeded',
        `${OPERATION}: a message may have ${LARGEST_MESSAGE} bytes, got ${bytes.length}`,
      );
    }
    const link = await peerIn(OPERATION, this.#connections, to).linkInUse();
    await link.send(bytes);
  }

  async receive(from: string): Promise<Uint8Array> {
    const link = await peerIn(OPERATION, this.#connections, from).linkInUse();
    return link.inbox.take();
  }

  close(): void {
    this.#isClosed = true;
    for (const connection of this.#connections.values()) connection.close();
    for (const link of this.#links) link.close();
    this.#listener?.close();
  }

  async vet<T>(link: Link, step: () => Promise<T>): Promise<T> {
    const limit = new Countdown(HANDSHAKE_MILLISECONDS, () =>
      link.close('the handshake took too long'),
    );
    this.#links.add(link);
    void link.ended.then(() => this.#links.delete(link));
    try {
      if (this.#isClosed) link.close();
      return await step();
    } catch (error) {
      link.close();
      throw error;
    } finally {
      limit.stop();
    }
  }

  /** Whoever fails here loses only this link, since anybody can claim a peer's name. */
  async #accept(link: Link): Promise<boolean> {
    let claimed: Connection | undefined;
    const pinnedFor = (name: string) => (claimed = this.#connections.get(name))?.fingerprint;
    try {
      const name = await this.vet(link, () => greetDialer(link, this.credentials, pinnedFor));
      const connection = peerIn(OPERATION, this.#connections, name);
      return await connection.admit(link);
    } catch (error) {
      if (claimed) claimed.noteRefusal(error);
      else this.lastStranger = messageOf(error);
      link.close();
      return false;
    }
  }
}

guardMethods(Sockets.prototype);

function checkPeers(as: string, peers: unknown, listens: boolean): void {
  if (!isPlainObject(peers)) throw invalid(OPERATION, 'peers', 'a plain object, by name', peers);
  for (const [name, peer] of Object.entries(peers as SocketOptions['peers'])) {
    const { url, fingerprint } = checkOptions(OPERATION, peer, ['url', 'fingerprint']);
    if (name === as) refuse(OPERATION, `'${as}' cannot be its own peer`);
    // Someone may have put a private key here by mistake, so it is not quoted.
    if (!isFingerprint(fingerprint))
      refuse(OPERATION, `'${name}' needs a pinned fingerprint, as fingerprint() gives it`);
    if (url === undefined && !listens)
      refuse(OPERATION, `'${name}' has no url, so this party must listen for it`);
    if (url !== undefined && !(typeof url === 'string' && /^wss:/i.test(url) && URL.canParse(url)))
      throw invalid(OPERATION, `the url of '${name}'`, 'a wss: URL', url);
    // Bun puts a `ws` of its own in place of the package. The handshake would refuse each link of
    // it, but only the timeout would say so.
    if (url !== undefined && isNode && process.versions.bun !== undefined) {
      refuse(
        OPERATION,
        `Bun cannot dial '${name}', because its WebSockets hide the certificate that must be checked; listen and leave out the url, or use Node or Deno`,
      );
    }
  }
}

function checkAddress(listen: SocketOptions['listen'], identity: string) {
  const { port, host = '127.0.0.1' } = checkOptions(OPERATION, listen, ['port', 'host']);
  if (!isNode) refuse(OPERATION, 'a browser cannot listen; give each peer a url');
  if (port === undefined || !Number.isInteger(port) || port < 0 || port > 65_535)
    throw invalid(OPERATION, 'listen.port', 'an integer from 0 to 65535', port);
  if (typeof host !== 'string' || host === '')
    throw invalid(OPERATION, 'listen.host', 'a name or an address', host);
  if (!identity.includes('-----BEGIN CERTIFICATE-----'))
    refuse(OPERATION, 'to listen, the identity needs a certificate after its key');
  return { port, host };
}

/**
 * A transport over WebSockets with TLS. It resolves once it is listening, and goes on connecting:
 * `send` and `receive` wait for their peer to prove its identity. Close it when done.
 */
export async function socketTransport(options: SocketOptions): Promise<SocketTransport> {
  refuseSurplus(OPERATION, arguments, 1);
  const known = ['as', 'identity', 'listen', 'peers', 'timeout'] as const;
  const { as, listen, timeout = DEFAULT_TIMEOUT } = checkOptions(OPERATION, options, known);
  if (typeof as !== 'string' || as === '') throw invalid(OPERATION, '"as"', "a host's name", as);
  const { identity, peers } = options;
  checkTimeout(OPERATION, timeout);
  checkPeers(as, peers, listen !== undefined);
  const signer = await loadSigner(OPERATION, identity);
  const address = listen === undefined ? undefined : checkAddress(listen, String(identity));
  const transport = new Sockets({ name: as, signer }, peers, timeout, await loadDialer());
  await transport.start(String(identity), address);
  return transport;
}
