// One run's messages with its peers: numbered, checked for size, and waited for only so long.
//
// A message is eight random bytes that name the sender's run, its number as a u32, then its piece
// of a payload. Both ends know every payload's size from the program.
import { tagOf } from '../arguments.js';
import { allocating, messageOf, OpError, type ErrorCode } from '../errors.js';
import { randomBytes } from './randomness.js';
import { Mailbox, transportFailure, type Transport } from './transport.js';

const HEADER_BYTES = 12;
const PIECE_BYTES = 2 ** 24;
export const LARGEST_MESSAGE = HEADER_BYTES + PIECE_BYTES;

// The number of a notice that the sender has given up. Its one byte says no more than this.
const GIVING_UP = 0xffffffff;
const REASONS: readonly [ErrorCode, string][] = [
  ['TransportFailed', 'it failed or was stopped'],
  ['ProgramMismatch', 'the parties have different programs'],
  ['Timeout', 'it waited too long for a message'],
];
const NOTICE_MILLISECONDS = 250;

const piecesOf = (bytes: number): number => Math.max(1, Math.ceil(bytes / PIECE_BYTES));

/** What a transport carries for a payload of this size. */
export const framedBytesOf = (bytes: number): number => bytes + piecesOf(bytes) * HEADER_BYTES;

function brokenBy(complaint: string, cause: unknown): OpError {
  const code = cause instanceof OpError && cause.code === 'Timeout' ? 'Timeout' : 'TransportFailed';
  return new OpError(code, `run: ${complaint}: ${messageOf(cause)}`, { cause });
}

export interface Expected {
  bytes: number;
  /** Throws if the payload is wrong. */
  check?: (payload: Uint8Array) => void;
}

class Peer {
  readonly inbox = new Mailbox();
  sent = 0;
  received = 0;
  run: bigint | undefined;

  constructor(readonly name: string) {}
}

export class Conversation {
  readonly #peers: Map<string, Peer>;
  readonly #run = randomBytes(8);
  readonly #stopper = new AbortController();
  readonly #waits = new Set<(error: unknown) => void>();

  constructor(
    private readonly transport: Transport,
    peers: readonly string[],
    private readonly timeout: number,
  ) {
    this.#peers = new Map(peers.map((name) => [name, new Peer(name)]));
  }

  /** Aborted by the first failure, which is its reason. */
  get failure(): AbortSignal {
    return this.#stopper.signal;
  }

  fail(error: unknown): void {
    this.#stopper.abort(error);
    for (const reject of this.#waits) reject(this.failure.reason);
  }

  /** Reads ahead, so that a peer's failure ends the run even while it waits for another. */
  listen(from: string, expected: readonly Expected[]): void {
    const peer = this.#peers.get(from) as Peer;
    const readAll = async (): Promise<void> => {
      for (const { bytes, check } of expected) {
        const payload = await this.#readPayload(peer, bytes);
        check?.(payload);
        peer.inbox.put(payload);
      }
    };
    readAll().catch((error) => this.fail(error));
  }

  receive(from: string): Promise<Uint8Array> {
    return this.#within((this.#peers.get(from) as Peer).inbox.take(), `'${from}' sent nothing`);
  }

  async send(to: string, payload: Uint8Array): Promise<void> {
    const peer = this.#peers.get(to) as Peer;
    for (let piece = 0; piece < piecesOf(payload.length); piece++) {
      this.failure.throwIfAborted();
      const start = piece * PIECE_BYTES;
      const message = this.#frame(peer.sent++, payload.subarray(start, start + PIECE_BYTES));
      await this.#within(this.#post(to, message), `'${to}' accepted nothing`);
    }
  }

  /** Tells the peers that this party has failed, if that is quick, and closes the transport. */
  async giveUp(): Promise<void> {
    const { code } = this.failure.reason as Partial<OpError>;
    const reason = Math.max(
      REASONS.findIndex(([known]) => known === code),
      0,
    );
    const tell = async (to: string) =>
      this.transport.send(to, this.#frame(GIVING_UP, Uint8Array.of(reason)));
    let timer;
    await Promise.race([
      Promise.allSettled([...this.#peers.keys()].map(tell)),
      new Promise((resolve) => (timer = setTimeout(resolve, NOTICE_MILLISECONDS))),
    ]);
    clearTimeout(timer);
    // The run's own error is the one to report.
    (async () => this.transport.close())().catch(() => undefined);
  }

  #frame(number: number, piece: Uint8Array): Uint8Array {
    const message = new Uint8Array(HEADER_BYTES + piece.length);
    message.set(this.#run);
    new DataView(message.buffer).setUint32(8, number, true);
    message.set(piece, HEADER_BYTES);
    return message;
  }

  async #post(to: string, message: Uint8Array): Promise<void> {
    try {
      await this.transport.send(to, message);
    } catch (cause) {
      // A peer that has gone may have said why, so what has already arrived is read first.
      await new Promise((resolve) => setTimeout(resolve));
      throw brokenBy(`cannot send to '${to}'`, cause);
    }
  }

  #within<T>(work: Promise<T>, complaint: string): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const timer = setTimeout(() => {
        this.fail(new OpError('Timeout', `run: ${complaint} for ${this.timeout} ms`));
      }, this.timeout);
      const settle =
        <V>(finish: (value: V) => void) =>
        (value: V) => {
          clearTimeout(timer);
          this.#waits.delete(onFailure);
          finish(value);
        };
      const onFailure = settle(reject);
      this.#waits.add(onFailure);
      work.then(settle(resolve), onFailure);
      if (this.failure.aborted) onFailure(this.failure.reason);
    });
  }

  async #readPayload(peer: Peer, bytes: number): Promise<Uint8Array> {
    if (bytes <= PIECE_BYTES) return this.#readPiece(peer, bytes);
    let payload: Uint8Array | undefined;
    for (let at = 0; at < bytes; at += PIECE_BYTES) {
      const piece = await this.#readPiece(peer, Math.min(PIECE_BYTES, bytes - at));
      (payload ??= allocating('run', bytes, () => new Uint8Array(bytes))).set(piece, at);
    }
    return payload as Uint8Array;
  }

  async #readPiece(peer: Peer, bytes: number): Promise<Uint8Array> {
    let message: Uint8Array;
    try {
      message = await this.transport.receive(peer.name);
    } catch (cause) {
      throw brokenBy(`cannot hear from '${peer.name}'`, cause);
    }
    const number = peer.received++;
    const wrong = (fault: string) =>
      transportFailure(`run: message ${number} from '${peer.name}' ${fault}`);
    if (tagOf(message) !== 'Uint8Array') throw wrong('is not a Uint8Array');
    const wrongSize = () => wrong(`has ${message.length} bytes, not ${HEADER_BYTES + bytes}`);
    if (message.length < HEADER_BYTES) throw wrongSize();

    const header = new DataView(message.buffer, message.byteOffset, HEADER_BYTES);
    const stated = header.getUint32(8, true);
    if (stated === GIVING_UP) {
      const [code, reason] = REASONS[message[HEADER_BYTES]] ?? REASONS[0];
      throw new OpError(code, `run: '${peer.name}' ended the run: ${reason}`);
    }
    if (stated !== number) throw wrong(`is numbered ${stated}, so one was repeated or lost`);
    const run = header.getBigUint64(0);
    if (run !== (peer.run ??= run)) throw wrong('belongs to another run');
    if (message.length !== HEADER_BYTES + bytes) throw wrongSize();
    return message.subarray(HEADER_BYTES);
  }
}
