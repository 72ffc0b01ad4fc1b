// WebSockets over TLS: those of the `ws` package in Node, and the page's own in a browser.
import type { AddressInfo } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { WebSocket as NodeSocket } from 'ws';
import { isNode } from '../engine/platform.js';
import { LARGEST_MESSAGE } from './conversation.js';
import { Mailbox, transportFailure } from './transport.js';

interface NodeModules {
  ws: typeof import('ws');
  'node:https': typeof import('node:https');
}

/** By a variable name, which bundlers for the browser leave alone. */
const importForNode = <Name extends keyof NodeModules>(name: Name): Promise<NodeModules[Name]> =>
  import(/* webpackIgnore: true */ /* @vite-ignore */ name) as Promise<NodeModules[Name]>;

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
  /** The public key of the server's certificate, for a Node client. A browser cannot see it. */
  certificateKey: string | undefined;

  constructor(private readonly socket: WebSocket | NodeSocket) {
    const events = socket as WebSocket;
    events.binaryType = 'arraybuffer';
    this.opened = new Promise((resolve, reject) => {
      const end = (reason: string): void => {
        this.inbox.end(transportFailure(reason));
        reject(transportFailure(reason));
      };
      events.addEventListener('open', () => resolve());
      events.addEventListener('close', () => end('the connection closed'));
      events.addEventListener('error', (event) =>
        end((event as Partial<ErrorEvent>).message || 'the connection failed'),
      );
      events.addEventListener('message', ({ data }) => {
        if (typeof data === 'string') this.close('text came in place of bytes');
        else this.inbox.put(new Uint8Array(data as ArrayBuffer));
      });
      if (socket.readyState === socket.OPEN) resolve();
    });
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
    this.inbox.end(transportFailure(reason));
    this.socket.close();
  }
}

/** Gives a function that starts a connection. */
export async function loadDialer(): Promise<(url: string) => Link> {
  if (!isNode) return (url) => new Link(new WebSocket(url));
  const { WebSocket: Socket } = await importForNode('ws');
  return (url) => {
    // No authority is trusted: the handshake checks the certificate's key against the pinned one.
    const socket = new Socket(url, {
      ...SOCKET_OPTIONS,
      ...TLS_OPTIONS,
      rejectUnauthorized: false,
    });
    const link = new Link(socket);
    socket.once('upgrade', (response) => {
      const key = (response.socket as TLSSocket).getPeerX509Certificate()?.publicKey;
      link.certificateKey = key?.export({ type: 'spki', format: 'der' }).toString('base64') ?? '';
    });
    return link;
  };
}

export interface Listener {
  port: number;
  close(): void;
}

export async function listenAt(
  address: { port: number; host: string },
  identity: string,
  { idleMilliseconds, peerCount }: { idleMilliseconds: number; peerCount: number },
  accept: (link: Link) => void,
): Promise<Listener> {
  const [{ WebSocketServer }, { createServer }] = await Promise.all([
    importForNode('ws'),
    importForNode('node:https'),
  ]);
  const server = createServer(
    { ...TLS_OPTIONS, key: identity, cert: identity, handshakeTimeout: idleMilliseconds },
    (_, response) => response.writeHead(426, { Connection: 'close' }).end(),
  );
  server.maxConnections = peerCount + SPARE_CONNECTIONS;
  server.timeout = idleMilliseconds;
  // A stranger's open connection must not keep the process alive. The server itself does.
  server.on('connection', (socket: TLSSocket) => socket.unref());
  const upgrader = new WebSocketServer({ ...SOCKET_OPTIONS, noServer: true });
  server.on('upgrade', (request, socket, head) => {
    upgrader.handleUpgrade(request, socket, head, (upgraded) => accept(new Link(upgraded)));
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
