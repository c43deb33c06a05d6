// The server's tick, told from pings.

/** The answer with the shortest round trip among this many is believed, since it waited least in queues. */
const SAMPLES = 8;

export class Clock {
  /** @type {{roundTrip: number, origin: number}[]} */
  #samples = [];
  /** Our time, in milliseconds, at the server's tick 0. */
  #origin;
  #tickMs;

  /** @param {number} tickHz @param {number} tick The server's, at about `now`. @param {number} now */
  constructor(tickHz, tick, now) {
    this.#tickMs = 1000 / tickHz;
    this.#origin = now - tick * this.#tickMs;
  }

  /** The ticks that the map runs a second. They are fewer than its scene says while it is overloaded. */
  get hz() {
    return 1000 / this.#tickMs;
  }

  /** @param {number} now @param {number} hz */
  setHz(now, hz) {
    if (1000 / hz === this.#tickMs) return;
    const tick = this.tick(now);
    this.#tickMs = 1000 / hz;
    this.#origin = now - tick * this.#tickMs;
    this.#samples = [];
  }

  /** The server's tick at this moment, with its fraction. */
  tick(now = performance.now()) {
    return (now - this.#origin) / this.#tickMs;
  }

  /**
   * Takes the answer to a ping: `tick` was `age` milliseconds old when the server answered.
   * @param {number} now @param {number} roundTrip @param {number} tick @param {number} age
   */
  sample(now, roundTrip, tick, age) {
    const origin = now - roundTrip / 2 - age - tick * this.#tickMs;
    // An answer is off by half its round trip at most. Samples that it rules out are from before the map lost time.
    const agreeing = this.#samples.filter(
      (old) => Math.abs(old.origin - origin) <= (old.roundTrip + roundTrip) / 2 + this.#tickMs,
    );
    this.#samples = [...agreeing, { roundTrip, origin }].slice(-SAMPLES);
    this.#origin = this.#samples.reduce((best, next) => (next.roundTrip <= best.roundTrip ? next : best)).origin;
  }
}
