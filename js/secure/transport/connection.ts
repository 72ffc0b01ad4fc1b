// Getting a link to one peer, and another if that breaks. A failed attempt costs only its own link,
// and is remembered for the timeout to report.
import { messageOf, OpError } from '../../base/errors.js';
import { Countdown } from './countdown.js';
import { greetListener, pronounce, type Credentials } from './handshake.js';
import type { Link } from './sockets.js';
import { transportFailure } from './transport.js';

const REDIAL_MILLISECONDS = 200;
export const HANDSHAKE_MILLISECONDS = 10_000;
// The newcomer's handshake waits for the probe.
const PROBE_MILLISECONDS = HANDSHAKE_MILLISECONDS / 2;

/** What a transport's connections share. */
export interface Switchboard {
  readonly credentials: Credentials;
  readonly timeout: number;
  /** Why the last dialer that claimed no peer's name was turned away. */
  readonly lastStranger: string | undefined;
  dial(url: string): Link;
  /** Runs a step of a link's handshake, and closes the link if it fails or takes too long. */
  vet<T>(link: Link, step: () => Promise<T>): Promise<T>;
}

interface Wait {
  link: Promise<Link>;
  resolve(link: Link): void;
  reject(error: Error): void;
  limit: Countdown;
}

export class Connection {
  /** The last link on which the peer proved itself. */
  #newest: Link | undefined;
  #inUse: Promise<Link> | undefined;
  #wait: Wait | undefined;
  /** The latest of each kind, so that a failure to dial does not hide a wrong key. */
  readonly #obstacles = new Map<'loss' | 'dialing' | 'listener' | 'dialer', string>();
  #isDialing = false;
  #isGreeting = false;
  #isClosed = false;

  constructor(
    private readonly name: string,
    private readonly url: string | undefined,
    readonly fingerprint: string,
    private readonly switchboard: Switchboard,
  ) {}

  /** Looks for the peer before anybody asks for it. */
  start(): void {
    this.#nextLink().catch(() => undefined);
  }

  /** It stays the same until `renew`, so that no message is lost unnoticed between two links. */
  linkInUse(): Promise<Link> {
    return (this.#inUse ??= this.#nextLink());
  }

  async renew(): Promise<void> {
    const used = this.linkInUse();
    const link = await used;
    // A broken link with no successor is read to its end, since the peer may have said why it left.
    if (link === this.#newest && !link.inbox.isSpent) return;
    if (this.#inUse === used) this.#inUse = undefined;
    await this.linkInUse();
  }

  /** Answers a dialer that has proved to be this peer, and says whether its link was kept. */
  async admit(link: Link): Promise<boolean> {
    if (this.#newest?.isOpen) await this.#newest.probe(PROBE_MILLISECONDS);
    // When two peers dial each other at once, both keep the link that the first by name dialed.
    const prefersOwn = this.#isGreeting && this.switchboard.credentials.name < this.name;
    const isBusy = prefersOwn || this.#newest?.isOpen === true;
    pronounce(link, isBusy ? 'busy' : 'accepted');
    if (isBusy) link.close();
    else this.#adopt(link);
    return !isBusy;
  }

  noteRefusal(error: unknown): void {
    this.#obstacles.set('dialer', `a dialer with its name was turned away: ${messageOf(error)}`);
  }

  close(): void {
    this.#isClosed = true;
    this.#endWait()?.reject(transportFailure('the transport is closed'));
  }

  #nextLink(): Promise<Link> {
    if (this.#isClosed) return Promise.reject(transportFailure('the transport is closed'));
    if (this.#newest && !this.#newest.inbox.isSpent) return Promise.resolve(this.#newest);
    if (this.#wait) return this.#wait.link;
    const limit = new Countdown(this.switchboard.timeout, () =>
      this.#endWait()?.reject(this.#timeoutError()),
    );
    let settlers!: Pick<Wait, 'resolve' | 'reject'>;
    const link = new Promise<Link>((resolve, reject) => (settlers = { resolve, reject }));
    this.#wait = { link, limit, ...settlers };
    if (this.url !== undefined && !this.#isDialing) void this.#keepDialing(this.url);
    return link;
  }

  #endWait(): Wait | undefined {
    const wait = this.#wait;
    wait?.limit.stop();
    this.#wait = undefined;
    return wait;
  }

  #timeoutError(): OpError {
    const { timeout, lastStranger } = this.switchboard;
    const reasons = [...this.#obstacles.values()];
    if (lastStranger !== undefined) reasons.push(`a stranger was turned away: ${lastStranger}`);
    const complaint = `'${this.name}' did not connect${this.#newest ? ' again' : ''} within ${timeout} ms`;
    const why = reasons.length > 0 ? ` (${reasons.join('; ')})` : '';
    return new OpError('Timeout', complaint + why);
  }

  #adopt(link: Link): void {
    this.#newest?.close('the peer connected again');
    this.#newest = link;
    this.#obstacles.clear();
    this.#endWait()?.resolve(link);
    void link.ended.then((reason) => {
      if (link !== this.#newest) return;
      this.#obstacles.set('loss', `it had connected, but ${reason}`);
      // A peer that leaves after its link was used has most likely just finished.
      if (!this.#inUse) this.start();
    });
  }

  async #keepDialing(url: string): Promise<void> {
    this.#isDialing = true;
    this.#obstacles.set('dialing', `${url}: no answer`);
    while (this.#wait) {
      await this.#dialOnce(url);
      if (this.#wait) await new Promise((resolve) => setTimeout(resolve, REDIAL_MILLISECONDS));
    }
    this.#isDialing = false;
  }

  async #dialOnce(url: string): Promise<void> {
    const { switchboard, name, fingerprint } = this;
    try {
      const link = switchboard.dial(url);
      await switchboard.vet(link, () => link.opened);
      if (this.#newest?.isOpen) return link.close();
      this.#obstacles.delete('dialing');
      this.#isGreeting = true;
      await switchboard.vet(link, () =>
        greetListener(link, switchboard.credentials, name, fingerprint),
      );
      this.#adopt(link);
    } catch (error) {
      this.#obstacles.set(this.#isGreeting ? 'listener' : 'dialing', `${url}: ${messageOf(error)}`);
    } finally {
      this.#isGreeting = false;
    }
  }
}
