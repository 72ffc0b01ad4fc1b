// One run's dealings with all its peers: how they open, how they fail, and how they agree to end.
import { Line, brokenBy, RUN_BYTES, type Setting } from './line.js';
import { randomBytes } from '../transport/randomness.js';
import { Mailbox, type Transport } from '../transport/transport.js';

const NOTICE_MILLISECONDS = 250;
// So that a peer which fails whenever it starts is not waited for without end.
const MOST_RECONNECTIONS = 100;
/** The greeting and the keys. */
export const OPENING_ROUNDS = 2;

/** What the two ends of a line say to each other. */
export interface Script {
  /** The size of each payload that the peer sends in a run. */
  sizes: readonly number[];
  greeting: Uint8Array;
  /** Throws if the peer's greeting is wrong, and otherwise gives the peer's timeout. */
  checkGreeting(payload: Uint8Array): number;
  keys: Uint8Array;
}

/** A peer that connects again starts afresh, as a new one of these. */
class Peer {
  readonly inbox = new Mailbox();
  isConnected = false;
  /** How many opening payloads it has been sent. */
  told = 0;
  /** The opening payloads that it has sent. */
  readonly opening: Uint8Array[] = [];
  /** It reads nothing more of this run. */
  hasLastFarewell = false;

  constructor(readonly line: Line) {}
}

export class Conversation {
  readonly #setting: Setting;
  readonly #peers = new Map<string, Peer>();
  readonly #stopper = new AbortController();
  readonly #waits = new Set<(error: unknown) => void>();
  #isOpen = false;
  #isCommitted = false;

  constructor(
    transport: Transport,
    peers: readonly string[],
    parties: readonly string[],
    readonly timeout: number,
  ) {
    const run = randomBytes(RUN_BYTES);
    this.#setting = { transport, run, parties, timeout, fail: (error) => this.fail(error) };
    for (const name of peers) this.#peers.set(name, new Peer(new Line(name, this.#setting)));
  }

  /** Aborted by the first failure, which is its reason. */
  get failure(): AbortSignal {
    return this.#stopper.signal;
  }

  fail(error: unknown): void {
    this.#stopper.abort(error);
    for (const { line } of this.#peers.values()) line.abandon();
    for (const reject of this.#waits) reject(this.failure.reason);
  }

  /** Fails, unless it is too late to keep the others from giving their outputs. */
  abort(error: unknown): void {
    if (!this.#isCommitted) this.fail(error);
  }

  /** Greets every peer, sends keys once all have greeted, and resolves to the keys that each sent. */
  open(scriptFor: (peer: string) => Script): Promise<Map<string, Uint8Array>> {
    this.failure.throwIfAborted();
    const scripts = new Map([...this.#peers.keys()].map((name) => [name, scriptFor(name)]));
    return this.#unlessFailed(
      new Promise((resolve) => {
        const advance = (): void => {
          if (!this.#sendOpenings(scripts)) return;
          this.#isOpen = true;
          resolve(new Map([...this.#peers].map(([name, { opening }]) => [name, opening[1]])));
        };
        for (const [name, script] of scripts)
          this.#attend(name, script, advance).catch((error) => this.fail(error));
        advance();
      }),
    );
  }

  receive(from: string): Promise<Uint8Array> {
    return this.#unlessFailed(this.#peer(from).inbox.take());
  }

  send(to: string, payload: Uint8Array): Promise<void> {
    return this.#unlessFailed(this.#peer(to).line.send(payload));
  }

  /**
   * Exchanges farewells, each of which waits for the one before from every peer. `reach` rounds
   * of them take word from any party to every other. The first `reach` say that all have finished,
   * and the second that none had aborted by then. So a party that is told `Aborted` knows that
   * nobody gives outputs.
   */
  async close(reach: number): Promise<void> {
    for (let round = 1; round <= 2 * reach; round++) {
      this.failure.throwIfAborted();
      this.#isCommitted = round > reach;
      const isLast = round === 2 * reach;
      const exchange = async ([name, peer]: [string, Peer]): Promise<void> => {
        // A heartbeat after the last farewell would be left for the transport's next run.
        if (isLast) peer.line.stopBeating();
        await this.send(name, new Uint8Array(0));
        peer.hasLastFarewell = isLast;
        await this.receive(name);
      };
      await Promise.all([...this.#peers].map(exchange));
    }
  }

  /** Tells the peers that this party has failed, if that is quick, and closes the transport. */
  async giveUp(): Promise<void> {
    const listening = [...this.#peers.values()].filter((peer) => !peer.hasLastFarewell);
    let timer;
    await Promise.race([
      Promise.allSettled(listening.map(({ line }) => line.sendNotice(this.failure.reason))),
      new Promise((resolve) => (timer = setTimeout(resolve, NOTICE_MILLISECONDS))),
    ]);
    clearTimeout(timer);
    // The run's own error is the one to report.
    (async () => this.#setting.transport.close())().catch(() => undefined);
  }

  #peer(name: string): Peer {
    return this.#peers.get(name) as Peer;
  }

  /**
   * Whether a peer may connect again and be sent the same keys. Had it used them, then whoever got
   * that message would refuse it here, and so it could never use them on other inputs.
   */
  #mayReconnect(peer: Peer): boolean {
    const hasBegunProgram = this.#isOpen || peer.line.received > OPENING_ROUNDS;
    return this.#setting.transport.waitForPeer !== undefined && !hasBegunProgram;
  }

  /** Sends each peer what is due to it, and says whether the opening is complete. */
  #sendOpenings(scripts: ReadonlyMap<string, Script>): boolean {
    const heard = Math.min(...[...this.#peers.values()].map(({ opening }) => opening.length));
    for (const [name, { greeting, keys }] of scripts) {
      const peer = this.#peer(name);
      if (!peer.isConnected) continue;
      for (const payload of [greeting, keys].slice(peer.told, heard + 1)) {
        peer.told++;
        peer.line.send(payload).catch((error) => {
          if (peer === this.#peer(name) && !this.#mayReconnect(peer)) this.fail(error);
        });
      }
    }
    return heard >= OPENING_ROUNDS;
  }

  /** Follows a peer from its connecting to its last farewell. */
  async #attend(name: string, script: Script, advance: () => void): Promise<void> {
    for (let reconnections = 0; ; reconnections++) {
      const peer = this.#peer(name);
      try {
        await this.#setting.transport.waitForPeer?.(name);
      } catch (cause) {
        throw brokenBy(name, 'reach', cause);
      }
      this.failure.throwIfAborted();
      try {
        return await this.#listen(peer, script, advance);
      } catch (error) {
        const isRestart = peer.line.isBroken && this.#mayReconnect(peer);
        if (!isRestart || reconnections === MOST_RECONNECTIONS) throw error;
      }
      this.#peers.set(name, new Peer(new Line(name, this.#setting)));
      // Nothing that was meant for the old connection may go over the new one.
      peer.line.stop();
      await this.#unlessFailed(peer.line.drained).finally(() => peer.line.abandon());
    }
  }

  /** Reads ahead, so that a peer's failure or silence ends the run even while it waits for another. */
  async #listen(peer: Peer, script: Script, advance: () => void): Promise<void> {
    const { line, opening } = peer;
    peer.isConnected = true;
    line.startWatching();
    advance();
    for (const bytes of script.sizes.slice(0, OPENING_ROUNDS)) {
      const payload = await line.read(bytes);
      if (opening.length === 0) line.startBeating(script.checkGreeting(payload));
      opening.push(payload);
      advance();
    }
    for (const bytes of script.sizes.slice(OPENING_ROUNDS)) peer.inbox.put(await line.read(bytes));
    line.stopWatching();
  }

  #unlessFailed<T>(work: Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#waits.add(reject);
      work.then(resolve, reject).finally(() => this.#waits.delete(reject));
      if (this.failure.aborted) reject(this.failure.reason as Error);
    });
  }
}
