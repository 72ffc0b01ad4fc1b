// One run's messages to and from one peer, over one connection: numbered, checked for size, and
// interspersed with heartbeats.
//
// A message is eight random bytes that name the sender's run, its number as a u32, then its piece
// of a payload. Both ends know every payload's size from the program.
import { tagOf } from '../../base/arguments.js';
import { allocating, messageOf, OpError } from '../../base/errors.js';
import { Countdown } from '../transport/countdown.js';
import { blame, noticeOf, readNotice } from './notices.js';
import { transportFailure, type Transport } from '../transport/transport.js';

export const RUN_BYTES = 8;
const HEADER_BYTES = RUN_BYTES + 4;
// Nothing is heard of a piece until it is whole, so a large one on a slow link would seem silence.
const PIECE_BYTES = 2 ** 20;

// Two numbers mark messages that are outside the sequence.
const NOTICE = 0xffffffff;
// It holds the next message's number. Otherwise a lost message would be waited for without end.
const HEARTBEAT = 0xfffffffe;
const HEARTBEAT_BYTES = 4;
const BEATS_PER_TIMEOUT = 4;

const piecesOf = (bytes: number): number => Math.max(1, Math.ceil(bytes / PIECE_BYTES));

/** What a transport carries for a payload of this size. */
export const framedBytesOf = (bytes: number): number => bytes + piecesOf(bytes) * HEADER_BYTES;

/** What a transport's own error means for the run. */
export function brokenBy(peer: string, attempt: string, cause: unknown): OpError {
  const message = `run: cannot ${attempt} '${peer}': ${messageOf(cause)}`;
  return cause instanceof OpError && cause.code === 'Timeout'
    ? blame(peer, 'absent', new OpError('Timeout', message, { cause }))
    : blame(peer, 'lost', transportFailure(message, cause));
}

/** What all the lines of a run share. */
export interface Setting {
  transport: Transport;
  run: Uint8Array;
  parties: readonly string[];
  timeout: number;
  fail(error: unknown): void;
}

export class Line {
  /** Whether the transport has failed to receive, as opposed to bringing something wrong. */
  isBroken = false;
  /** How many messages have come, apart from heartbeats. */
  received = 0;
  #sent = 0;
  #peerRun: bigint | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #isStopped = false;
  #silence: Countdown | undefined;
  /** Runs while the transport is taking a message. */
  #stall: Countdown | undefined;
  #pulse: { timer: ReturnType<typeof setInterval>; interval: number; last: number } | undefined;

  constructor(
    readonly peer: string,
    private readonly setting: Setting,
  ) {}

  /** Settles once the transport has taken or refused all that it was given. */
  get drained(): Promise<unknown> {
    return this.#queue;
  }

  startWatching(): void {
    this.#silence = this.#limit('sent nothing');
  }

  stopWatching(): void {
    this.#silence?.stop();
  }

  /** The timer is fixed, so that heartbeats tell nothing of the work between them. */
  startBeating(peerTimeout: number): void {
    if (this.#isStopped) return;
    const interval = peerTimeout / BEATS_PER_TIMEOUT;
    const timer = setInterval(() => this.#beat(), interval);
    this.#pulse = { timer, interval, last: performance.now() };
  }

  stopBeating(): void {
    clearInterval(this.#pulse?.timer);
    this.#pulse = undefined;
  }

  /** Drops whatever has not yet gone to the transport. */
  stop(): void {
    this.#isStopped = true;
    this.stopWatching();
    this.stopBeating();
  }

  /** Also gives up on the message that the transport is taking. */
  abandon(): void {
    this.stop();
    this.#stall?.stop();
  }

  send(payload: Uint8Array): Promise<void> {
    return this.#inTurn(async () => {
      for (let piece = 0; piece < piecesOf(payload.length); piece++) {
        const start = piece * PIECE_BYTES;
        await this.#post(this.#sent++, payload.subarray(start, start + PIECE_BYTES));
      }
    });
  }

  /** It does not wait its turn, since a message before it may be stuck. */
  async sendNotice(error: unknown): Promise<void> {
    await this.setting.transport.send(this.peer, this.#frame(NOTICE, noticeOf(error)));
  }

  async read(bytes: number): Promise<Uint8Array> {
    if (bytes <= PIECE_BYTES) return this.#readPiece(bytes);
    let payload: Uint8Array | undefined;
    for (let at = 0; at < bytes; at += PIECE_BYTES) {
      const piece = await this.#readPiece(Math.min(PIECE_BYTES, bytes - at));
      (payload ??= allocating('run', bytes, () => new Uint8Array(bytes))).set(piece, at);
    }
    return payload as Uint8Array;
  }

  #limit(complaint: string): Countdown {
    const { peer, setting } = this;
    return new Countdown(setting.timeout, () => {
      const message = `run: '${peer}' ${complaint} for ${setting.timeout} ms`;
      setting.fail(blame(peer, 'silent', new OpError('Timeout', message)));
    });
  }

  /** One send at a time, since a transport need not keep the order of those that overlap. */
  #inTurn(task: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(task);
    this.#queue = done.catch(() => undefined);
    return done;
  }

  #beat(): void {
    if (!this.#pulse || this.#stall) return;
    this.#pulse.last = performance.now();
    const beat = () => this.#post(HEARTBEAT, new Uint8Array(Uint32Array.of(this.#sent).buffer));
    // A broken connection is for the reader to judge.
    this.#inTurn(beat).catch(() => undefined);
  }

  #frame(number: number, piece: Uint8Array): Uint8Array {
    const message = new Uint8Array(HEADER_BYTES + piece.length);
    message.set(this.setting.run);
    new DataView(message.buffer).setUint32(RUN_BYTES, number, true);
    message.set(piece, HEADER_BYTES);
    return message;
  }

  async #post(number: number, piece: Uint8Array): Promise<void> {
    if (this.#isStopped) throw transportFailure(`run: the line to '${this.peer}' has ended`);
    const message = this.#frame(number, piece);
    this.#stall = this.#limit('accepted nothing');
    try {
      await this.setting.transport.send(this.peer, message);
    } catch (cause) {
      // A peer that has gone may have said why, so what has already arrived is read first.
      await new Promise((resolve) => setTimeout(resolve));
      throw brokenBy(this.peer, 'send to', cause);
    } finally {
      this.#stall.stop();
      this.#stall = undefined;
    }
  }

  async #hear(): Promise<Uint8Array> {
    if (this.#isStopped) throw transportFailure(`run: the line to '${this.peer}' has ended`);
    try {
      return await this.setting.transport.receive(this.peer);
    } catch (cause) {
      this.isBroken = true;
      throw brokenBy(this.peer, 'hear from', cause);
    } finally {
      this.#silence?.restart();
    }
  }

  async #readPiece(bytes: number): Promise<Uint8Array> {
    const number = this.received;
    const wrong = (fault: string) =>
      transportFailure(`run: message ${number} from '${this.peer}' ${fault}`);
    for (;;) {
      const message = await this.#hear();
      if (tagOf(message) !== 'Uint8Array') throw wrong('is not a Uint8Array');
      const wrongSize = () => wrong(`has ${message.length} bytes, not ${HEADER_BYTES + bytes}`);
      if (message.length < HEADER_BYTES) throw wrongSize();

      const view = new DataView(message.buffer, message.byteOffset, message.length);
      const piece = message.subarray(HEADER_BYTES);
      const marked = view.getUint32(RUN_BYTES, true);
      if (marked === NOTICE) throw readNotice(this.peer, piece, this.setting.parties);
      const isHeartbeat = marked === HEARTBEAT && piece.length === HEARTBEAT_BYTES;
      const stated = isHeartbeat ? view.getUint32(HEADER_BYTES, true) : marked;
      if (stated !== number) throw wrong(`is numbered ${stated}, so one was repeated or lost`);
      const run = view.getBigUint64(0);
      if (run !== (this.#peerRun ??= run)) throw wrong('belongs to another run');
      if (!isHeartbeat) {
        if (piece.length !== bytes) throw wrongSize();
        this.received++;
        return piece;
      }
      // A hidden tab's timers may fire once a minute, but its messages still wake it.
      const pulse = this.#pulse;
      if (pulse && performance.now() - pulse.last > 1.5 * pulse.interval) this.#beat();
    }
  }
}
