// WebSockets over TLS: those of the `ws` package in Node, and the page's own in a browser.
import type { AddressInfo, Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { WebSocket as NodeSocket } from 'ws';
import { importNode, isNode } from '../../engine/platform.js';
import { Countdown } from './countdown.js';
import { LARGEST_MESSAGE, Mailbox, transportFailure } from './transport.js';

// Bundlers must see the name, for a bundle that is deployed with no node_modules. But their copy is
// the second choice, since Next.js's webpack and esbuild's ES modules both break it.
const importWs = (): Promise<typeof import('ws')> => importNode('ws').catch(() => import('ws'));

// Compression would let the length of a message tell of its contents.
const SOCKET_OPTIONS = {
  maxPayload: LARGEST_MESSAGE,
  perMessageDeflate: false,
  closeTimeout: 2000,
};
const TLS_OPTIONS = { minVersion: 'TLSv1.3' } as const;
// Bounds what strangers can hold before they have shown who they are.
const SPARE_CONNECTIONS = 64;

/** One connection, whose other end is unknown until the handshake. */
export class Link {
  readonly inbox = new Mailbox();
  readonly opened: Promise<void>;
  /** Resolves to the reason. */
  readonly ended: Promise<string>;
  /** The public key of the server's certificate, where the runtime shows it to a client. */
  certificateKey: string | undefined;
  #onEnd!: (reason: string) => void;

  constructor(private readonly socket: WebSocket | NodeSocket) {
    const events = socket as WebSocket;
    events.binaryType = 'arraybuffer';
    this.ended = new Promise((resolve) => (this.#onEnd = resolve));
    this.opened = new Promise((resolve, reject) => {
      events.addEventListener('open', () => resolve());
      void this.ended.then((reason) => reject(transportFailure(reason)));
      if (socket.readyState === socket.OPEN) resolve();
    });
    events.addEventListener('close', () => this.#end('the connection closed'));
    events.addEventListener('error', (event) =>
      this.#end((event as Partial<ErrorEvent>).message || 'the connection failed'),
    );
    events.addEventListener('message', ({ data }) => {
      if (typeof data === 'string') this.close('text came in place of bytes');
      else this.inbox.put(new Uint8Array(data as ArrayBuffer));
    });
  }

  get isOpen(): boolean {
    return this.inbox.ending === undefined;
  }

  async send(bytes: Uint8Array): Promise<void> {
    if (this.inbox.ending) throw this.inbox.ending;
    if (!isNode) return (this.socket as WebSocket).send(bytes as Uint8Array<ArrayBuffer>);
    return new Promise((resolve, reject) =>
      (this.socket as NodeSocket).send(bytes, (error) =>
        error ? reject(transportFailure(error.message, error)) : resolve(),
      ),
    );
  }

  close(reason = 'the transport is closed'): void {
    this.#end(reason);
    this.socket.close();
  }

  /** Closes the link unless its other end shows life. A machine that restarts leaves its links open. */
  async probe(milliseconds: number): Promise<void> {
    const socket = this.socket as NodeSocket;
    const limit = new Countdown(milliseconds, () => this.close('the connection went dead'));
    let onLife!: () => void;
    const alive = new Promise<void>((resolve) => (onLife = resolve));
    socket.on('pong', onLife).on('message', onLife).ping();
    await Promise.race([alive, this.ended]);
    socket.off('pong', onLife).off('message', onLife);
    limit.stop();
  }

  #end(reason: string): void {
    this.inbox.end(transportFailure(reason));
    this.#onEnd(reason);
  }
}

function certificateKeyOf(socket: TLSSocket): string | undefined {
  try {
    const key = socket.getPeerX509Certificate()?.publicKey;
    return key?.export({ type: 'spki', format: 'der' }).toString('base64');
  } catch {
    // The handshake refuses a link that has no key.
    return undefined;
  }
}

/** Gives a function that starts a connection. */
export async function loadDialer(): Promise<(url: string) => Link> {
  if (!isNode) return (url) => new Link(new WebSocket(url));
  const { WebSocket: Socket } = await importWs();
  return (url) => {
    // No authority is trusted: the handshake checks the certificate's key against the pinned one.
    const socket = new Socket(url, {
      ...SOCKET_OPTIONS,
      ...TLS_OPTIONS,
      rejectUnauthorized: false,
    });
    const link = new Link(socket);
    socket.once('upgrade', (response) => {
      link.certificateKey = certificateKeyOf(response.socket as TLSSocket);
    });
    return link;
  };
}

export interface Listener {
  port: number;
  close(): void;
}

const originOf = (socket: Socket): string => `${socket.remoteAddress} ${socket.remotePort}`;

/** `accept` resolves to whether the link is a peer's. */
export async function listenAt(
  address: { port: number; host: string },
  identity: string,
  { idleMilliseconds, peerCount }: { idleMilliseconds: number; peerCount: number },
  accept: (link: Link) => Promise<boolean>,
): Promise<Listener> {
  const [{ WebSocketServer }, { createServer }] = await Promise.all([
    importWs(),
    importNode('node:https'),
  ]);
  const server = createServer(
    { ...TLS_OPTIONS, key: identity, cert: identity, handshakeTimeout: idleMilliseconds },
    (_, response) => response.writeHead(426, { Connection: 'close' }).end(),
  );
  server.timeout = idleMilliseconds;
  const unproved = new Map<string, Socket>();
  server.on('connection', (socket: Socket) => {
    // A stranger's open connection must not keep the process alive. The server itself does.
    socket.unref();
    const origin = originOf(socket);
    unproved.set(origin, socket);
    socket.once('close', () => unproved.delete(origin));
    if (unproved.size <= peerCount + SPARE_CONNECTIONS) return;
    // The oldest makes way, so that idle strangers cannot keep a peer out.
    const [[oldestOrigin, oldest]] = unproved;
    unproved.delete(oldestOrigin);
    oldest.destroy();
  });
  const upgrader = new WebSocketServer({ ...SOCKET_OPTIONS, noServer: true });
  server.on('upgrade', (request, socket, head) => {
    const origin = originOf(request.socket);
    upgrader.handleUpgrade(request, socket, head, (upgraded) => {
      void accept(new Link(upgraded)).then((isPeer) => isPeer && unproved.delete(origin));
    });
  });
  await new Promise<void>((resolve, reject) =>
    server.on('error', reject).listen(address.port, address.host, resolve),
  );
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
