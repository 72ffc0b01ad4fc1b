// A time limit that does not hold this thread's own pauses against a peer.

const TICKS = 10;

/**
 * A plain timer fires as soon as a busy or suspended thread wakes, before it has read what arrived
 * meanwhile. Here such a pause is one tick, however long it was.
 */
export class Countdown {
  readonly #timer: ReturnType<typeof setInterval>;
  #ticksLeft = TICKS;

  constructor(milliseconds: number, expire: () => void) {
    const tick = (): void => {
      if (--this.#ticksLeft > 0) return;
      this.stop();
      expire();
    };
    this.#timer = setInterval(tick, Math.ceil(milliseconds / TICKS));
  }

  restart(): void {
    // The tick under way is not a whole one.
    this.#ticksLeft = TICKS + 1;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
