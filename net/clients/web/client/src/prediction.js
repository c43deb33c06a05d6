// The avatar moves at once, by the server's own routine, and is corrected when the server disagrees.
import { distance } from './motion.js';

/**
 * @import { Vec3 } from './bytes.js'
 * @import { Spot, Terrain } from './terrain/terrain.js'
 * @typedef {{position: Vec3, polygon: number, seq: number, epoch: number, queued: number}} Footing
 * @typedef {{seq: number, epoch: number, heading: number, pace: number}} Move
 */

/** Steps that the server queues. It drops further ones. */
const QUEUE = 32;
/** Steps that may wait at the server. Each is a tick of lag, and one absorbs jitter. */
const RESERVE = 1;
/** The queue is judged by its shortest over this many footings, so that jitter skips no step. */
const PATIENCE = 10;
/** One step in this many is skipped until the queue is short again, so the avatar slows and never stops. */
const SKIP_EVERY = 3;
/** Ticks after which steps that the server has received, and neither taken nor queued, are given up. */
const LOST_TICKS = 60;

/** @param {number} seq @param {number} than */
const isNewer = (seq, than) => (seq - than) << 16 > 0;

/** The metres that one step covers. @param {number} speed @param {number} pace @param {number} tickHz */
export function stride(speed, pace, tickHz) {
  return Math.fround(Math.fround(speed * pace) / Math.fround(255 * tickHz));
}

/** Keeps the server's queue of steps short. */
class Backlog {
  /** @type {number[]} */
  #seen = [];
  #toSkip = 0;
  #sinceSkip = 0;
  /** Until this step has reached the server, its queue does not show the last skip. @type {number | null} */
  #shownBy = null;

  /** @param {Footing} footing */
  watch({ seq, queued }) {
    if (this.#toSkip > 0 || (this.#shownBy !== null && isNewer(this.#shownBy, seq + queued))) return;
    this.#shownBy = null;
    if (this.#seen.push(queued) === PATIENCE) this.#toSkip = Math.max(Math.min(...this.#seen.splice(0)) - RESERVE, 0);
  }

  /** @param {number} next */
  skips(next) {
    if (++this.#sinceSkip < SKIP_EVERY || this.#toSkip === 0) return false;
    this.#toSkip--;
    this.#sinceSkip = 0;
    this.#shownBy = next;
    return true;
  }
}

/** Where the avatar will be once the server has taken the steps sent so far. */
export class Prediction {
  /** The metres by which the last state packet moved the predicted place. */
  correction = 0;
  /** The unconfirmed steps, each with where it leads. @type {{move: Move, spot: Spot}[]} */
  #pending = [];
  #backlog = new Backlog();
  /** The tick since which the server has had every step and done nothing with them. @type {number | null} */
  #ignoredSince = null;
  #seq;
  #tickHz;
  #terrain;

  /** @param {Footing} footing @param {number} speed @param {number} tickHz @param {Terrain | null} terrain */
  constructor(footing, speed, tickHz, terrain) {
    /** The server's last word. */
    this.footing = footing;
    /** Metres a second. */
    this.speed = speed;
    this.#seq = (footing.seq + footing.queued) & 0xffff;
    this.#tickHz = tickHz;
    this.#terrain = terrain;
  }

  /** The predicted place. Without the terrain it is the server's last. @returns {Spot} */
  get spot() {
    return this.#pending.at(-1)?.spot ?? this.footing;
  }

  /** Steps that the server has not taken yet, as far as is known. */
  get unconfirmed() {
    return this.#pending.length;
  }

  /** @param {Terrain} terrain */
  setTerrain(terrain) {
    this.#terrain = terrain;
    this.#replay();
  }

  /** Takes a step, unless too many are unconfirmed or wait at the server. @param {number} heading @param {number} pace */
  step(heading, pace) {
    const seq = (this.#seq + 1) & 0xffff;
    if (this.#backlog.skips(seq) || this.#pending.length >= QUEUE) return null;
    this.#seq = seq;
    const move = { seq, epoch: this.footing.epoch, heading, pace };
    this.#pending.push({ move, spot: this.#after(this.spot, move) });
    return move;
  }

  /**
   * @param {number} tick @param {Footing} footing @param {number} speed
   * @param {boolean} delivered The server has received every step.
   */
  reconcile(tick, footing, speed, delivered) {
    const before = this.spot.position;
    const idle = delivered && footing.queued === 0 && footing.seq === this.footing.seq;
    this.#ignoredSince = idle ? (this.#ignoredSince ?? tick) : null;
    const voided = footing.epoch !== this.footing.epoch || tick - (this.#ignoredSince ?? tick) >= LOST_TICKS;
    this.#pending = voided ? [] : this.#pending.filter(({ move }) => isNewer(move.seq, footing.seq));
    if (isNewer(footing.seq, this.#seq)) this.#seq = footing.seq;
    this.footing = footing;
    this.speed = speed;
    this.#replay();
    this.#backlog.watch(footing);
    this.correction = distance(before, this.spot.position);
  }

  #replay() {
    /** @type {Spot} */
    let spot = this.footing;
    for (const step of this.#pending) step.spot = spot = this.#after(spot, step.move);
  }

  /** @param {Spot} from @param {Move} move */
  #after(from, { heading, pace }) {
    return this.#terrain?.step(from, heading, stride(this.speed, pace, this.#tickHz)) ?? from;
  }
}
