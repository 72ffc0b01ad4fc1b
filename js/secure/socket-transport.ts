// A transport between processes, in which every peer has proved a pinned identity.
import { checkOptions, invalid, isPlainObject } from '../arguments.js';
import { isNode } from '../engine/platform.js';
import { messageOf, OpError } from '../errors.js';
import { LARGEST_MESSAGE } from './conversation.js';
import { greetDialer, greetListener, type Credentials } from './handshake.js';
import { refuse } from './held.js';
import { isFingerprint, loadSigner } from './identity.js';
import { listenAt, loadDialer, type Link, type Listener } from './sockets.js';
import {
  checkTimeout,
  DEFAULT_TIMEOUT,
  Mailbox,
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
  /** How long each peer has to connect, in milliseconds. The default is 60,000. */
  timeout?: number;
}

/** A transport over WebSockets. */
export interface SocketTransport extends Transport {
  /** The port that it listens on, if it does. */
  readonly port: number | undefined;
}

const OPERATION = 'socketTransport';
const REDIAL_MILLISECONDS = 200;

/** Two peers that dial each other may get two links. Each sends on its first, so order holds. */
class Connection {
  readonly inbox = new Mailbox();
  /** Settles once there is a link to send on, or none can come. */
  readonly first: Promise<Link>;
  isWaiting = true;
  hasDialedIn = false;
  /** Why the last attempt to dial failed. */
  obstacle = '';
  #openLinks = 0;
  #resolve!: (link: Link) => void;
  #reject!: (error: Error) => void;

  constructor(
    readonly name: string,
    readonly peer: SocketPeer,
  ) {
    this.first = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.first.catch(() => undefined);
  }

  async adopt(link: Link): Promise<void> {
    if (this.inbox.ending) return link.close();
    this.isWaiting = false;
    this.#resolve(link);
    this.#openLinks++;
    try {
      for (;;) this.inbox.put(await link.inbox.take());
    } catch (error) {
      if (--this.#openLinks === 0) this.inbox.end(error as Error);
    }
  }

  /** Does nothing once the peer has connected. */
  giveUp(error: unknown): void {
    if (!this.isWaiting) return;
    this.isWaiting = false;
    this.inbox.end(error instanceof OpError ? error : transportFailure(messageOf(error), error));
    this.#reject(this.inbox.ending as Error);
  }
}

class Sockets implements SocketTransport {
  readonly #connections: Map<string, Connection>;
  readonly #links = new Set<Link>();
  #deadline: ReturnType<typeof setTimeout> | undefined;
  #listener: Listener | undefined;
  #isClosed = false;

  constructor(
    private readonly credentials: Credentials,
    peers: SocketOptions['peers'],
    private readonly timeout: number,
  ) {
    this.#connections = new Map(
      Object.entries(peers).map(([name, peer]) => [name, new Connection(name, { ...peer })]),
    );
  }

  get port(): number | undefined {
    return this.#listener?.port;
  }

  async start(identity: string, address: { port: number; host: string } | undefined) {
    const dial = await loadDialer();
    if (address) {
      const accept = (link: Link) => void this.#accept(link);
      const limits = { idleMilliseconds: this.timeout, peerCount: this.#connections.size };
      this.#listener = await listenAt(address, identity, limits, accept).catch((cause) => {
        const where = `${address.host}:${address.port}`;
        throw transportFailure(
          `${OPERATION}: cannot listen on ${where}: ${messageOf(cause)}`,
          cause,
        );
      });
    }
    this.#deadline = setTimeout(() => {
      for (const connection of this.#connections.values()) {
        const { name, obstacle } = connection;
        const complaint = `'${name}' did not connect within ${this.timeout} ms${obstacle}`;
        connection.giveUp(new OpError('Timeout', complaint));
      }
    }, this.timeout);
    for (const connection of this.#connections.values())
      this.#dial(connection, dial).catch((error) => connection.giveUp(error));
  }

  async send(to: string, bytes: Uint8Array): Promise<void> {
    if (bytes.length > LARGEST_MESSAGE) {
      throw new OpError(
        'LimitExceeded',
        `${OPERATION}: a message may have ${LARGEST_MESSAGE} bytes, got ${bytes.length}`,
      );
    }
    const link = await peerIn(OPERATION, this.#connections, to).first;
    await link.send(bytes);
  }

  async receive(from: string): Promise<Uint8Array> {
    return peerIn(OPERATION, this.#connections, from).inbox.take();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#deadline);
    for (const connection of this.#connections.values())
      connection.giveUp(transportFailure('the transport is closed'));
    for (const link of this.#links) link.close();
    this.#listener?.close();
  }

  /** Holds a link for `close`, and gives it until the timeout to prove itself. */
  async #vet<T>(link: Link, handshake: () => Promise<T>): Promise<T> {
    const timer = setTimeout(() => link.close('the handshake took too long'), this.timeout);
    this.#links.add(link);
    try {
      if (this.#isClosed) link.close();
      return await handshake();
    } catch (error) {
      link.close();
      this.#links.delete(link);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async #dial(connection: Connection, dial: (url: string) => Link): Promise<void> {
    const { name, peer } = connection;
    while (peer.url !== undefined && connection.isWaiting) {
      const link = dial(peer.url);
      try {
        await this.#vet(link, () => link.opened);
      } catch (error) {
        // The peer may not have started yet.
        connection.obstacle = ` (${peer.url}: ${messageOf(error)})`;
        await new Promise((resolve) => setTimeout(resolve, REDIAL_MILLISECONDS));
        continue;
      }
      await this.#vet(link, () => greetListener(link, this.credentials, name, peer.fingerprint));
      return connection.adopt(link);
    }
  }

  async #accept(link: Link): Promise<void> {
    const pinnedFor = (name: string) => {
      const connection = this.#connections.get(name);
      return connection?.hasDialedIn ? undefined : connection?.peer.fingerprint;
    };
    const onImpostor = (name: string, error: unknown) => this.#connections.get(name)?.giveUp(error);
    // A stranger's failure is no concern of the run.
    const name = await this.#vet(link, () =>
      greetDialer(link, this.credentials, pinnedFor, onImpostor),
    ).catch(() => undefined);
    const connection = name === undefined ? undefined : this.#connections.get(name);
    if (!connection || connection.hasDialedIn) return link.close();
    connection.hasDialedIn = true;
    await connection.adopt(link);
  }
}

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
 * `send` and `receive` wait for their peer, and fail if its identity is wrong. Close it when done.
 */
export async function socketTransport(options: SocketOptions): Promise<SocketTransport> {
  const known = ['as', 'identity', 'listen', 'peers', 'timeout'] as const;
  const { as, listen, timeout = DEFAULT_TIMEOUT } = checkOptions(OPERATION, options, known);
  if (typeof as !== 'string' || as === '') throw invalid(OPERATION, '"as"', "a host's name", as);
  const { identity, peers } = options;
  checkTimeout(OPERATION, timeout);
  checkPeers(as, peers, listen !== undefined);
  const signer = await loadSigner(OPERATION, identity);
  const address = listen === undefined ? undefined : checkAddress(listen, String(identity));
  const transport = new Sockets({ name: as, signer }, peers, timeout);
  await transport.start(String(identity), address);
  return transport;
}
