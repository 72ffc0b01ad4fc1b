// A transport between threads.
import { invalid, isPlainObject, tagOf } from '../../base/arguments.js';
import { guardMethods, refuseSurplus } from '../../base/surplus.js';
import { Mailbox, peerIn, transportFailure, type Transport } from './transport.js';

/** One end of a `MessageChannel`, in a browser or in Node. */
export interface Port {
  /** Sends to the other end. */
  postMessage(message: unknown): void;
  /** Begins to deliver messages. */
  start(): void;
  /** Disconnects the two ends. */
  close(): void;
}

/** A transport over one `MessagePort` for each peer. Whoever holds a port's other end is trusted to be that peer. */
export function portTransport(ports: Readonly<Record<string, Port>>): Transport {
  refuseSurplus('portTransport', arguments, 1);
  if (!isPlainObject(ports))
    throw invalid('portTransport', 'the ports', "a plain object with each peer's", ports);
  const entries = Object.entries(ports) as [string, MessagePort][];
  for (const [name, port] of entries) {
    if (typeof port?.start !== 'function' || typeof port.addEventListener !== 'function')
      throw invalid('portTransport', `the port for '${name}'`, 'a MessagePort', port);
  }
  const peers = new Map(
    entries.map(([name, port]) => {
      const inbox = new Mailbox();
      const end = (reason: string) => inbox.end(transportFailure(`'${name}' ${reason}`));
      port.addEventListener('message', ({ data }) => {
        if (tagOf(data) === 'Uint8Array') inbox.put(data as Uint8Array);
        else end(data === null ? 'closed its port' : 'sent something other than bytes');
      });
      port.addEventListener('messageerror', () => end('sent a message that cannot be read'));
      port.addEventListener('close', () => end('closed its port'));
      port.start();
      return [name, { port, inbox }];
    }),
  );
  return guardMethods<Transport>({
    // eslint-disable-next-line @typescript-eslint/require-await -- its errors are rejections
    async send(to, bytes) {
      const { port, inbox } = peerIn('portTransport', peers, to);
      if (inbox.ending) throw inbox.ending;
      // Posting a view would post its whole buffer.
      const copy = new Uint8Array(bytes);
      port.postMessage(copy, [copy.buffer]);
    },
    receive: async (from) => peerIn('portTransport', peers, from).inbox.take(),
    close() {
      for (const { port, inbox } of peers.values()) {
        inbox.end(transportFailure('the transport is closed'));
        // Not every browser tells the other end that a port has closed.
        port.postMessage(null);
        port.close();
      }
    },
  });
}
