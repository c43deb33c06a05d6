// Where an entity is drawn: it runs after its guess, along the ground, and so never jumps or passes a wall.

/**
 * @import { Vec3 } from './bytes.js'
 * @import { Motion, Pose } from './motion.js'
 * @import { Spot, Terrain } from './terrain/terrain.js'
 * @typedef {{motion: Motion, tick: number, teleports: number}} Told What the packets have said of an entity's place.
 */

/** The share of its distance from the guess that it makes up in a tick. */
const PULL = 0.6;
/** It makes up no more in a tick than so many metres, or than this share if that is more. */
const MOST_PULL = { metres: 0.2, share: 0.15 };
/** Metres that are made up at once, so that it comes to rest. */
const CLOSE = 0.01;
/** Metres by which an exact place may miss the ground that its entity stands on. */
const MISS = { sideways: 0.05, height: 0.5 };
/** Metres from its guess, by the way that it would have to go, past which it is put there. */
const FAR = 30;
/** Polygons that the search for such a way may look at. */
const SEARCH = 400;
/** After so many ticks in which it was not drawn, it begins again at its guess. */
const UNSEEN_TICKS = 32;

/** The guesses of this tick and the next, for whichever follower is stepping. */
const [now, next] = [0, 1].map(() => ({ x: 0, y: 0, z: 0, facing: 0 }));

/** @param {number} x @param {number} z */
const norm = (x, z) => Math.sqrt(x * x + z * z);
/** @param {Vec3} a @param {Vec3} b */
const apart = (a, b) => norm(a.x - b.x, a.z - b.z);
/** @param {number} from @param {number} to */
const turnOf = (from, to) => ((to - from) << 16) >> 16;

/** @param {number} metres */
function pull(metres) {
  return metres < CLOSE ? metres : Math.min(metres * PULL, Math.max(MOST_PULL.metres, metres * MOST_PULL.share));
}

/** Whether an entity that was told to be there may stand on the spot. @param {Spot} spot @param {Vec3} place @param {number} rounding */
function isAt({ position }, place, rounding) {
  return (
    apart(position, place) <= MISS.sideways + 0.75 * rounding &&
    Math.abs(position.y - place.y) <= MISS.height + 0.5 * rounding
  );
}

/** @param {Terrain} terrain @param {Spot} from @param {Vec3} to */
function walk(terrain, from, to) {
  return terrain.slide(from, { x: to.x - from.position.x, z: to.z - from.position.z });
}

/** @param {Terrain} terrain @param {Vec3} place @param {number} rounding */
function groundAt(terrain, place, rounding) {
  const spot = terrain.locate(place, MISS.sideways + MISS.height + rounding);
  return spot && isAt(spot, place, rounding) ? spot : null;
}

/** The way between two spots, unless it is longer than `most`. @param {Terrain} terrain @param {Spot} from @param {Spot} to @param {number} most */
function way(terrain, from, to, most) {
  const { corners, complete } = terrain.path(from, to, SEARCH);
  const length = corners.reduce((sum, corner, at) => sum + apart(corner, corners[at - 1] ?? from.position), 0);
  return complete && length <= most ? { corners, length } : null;
}

/**
 * The ground that stands for a guess. The server judges guesses as if there were no walls, so one that has clipped a
 * doorpost goes through the door, and only one that has no short way round is stopped.
 * @param {Terrain} terrain @param {Spot} told @param {Vec3} guess
 */
function goalOf(terrain, told, guess) {
  const walked = walk(terrain, told, guess);
  const missed = apart(walked.position, guess);
  const beyond = missed > CLOSE && terrain.locate({ ...guess, y: walked.position.y }, Math.max(missed, 1));
  return beyond && way(terrain, walked, beyond, 2 * missed + 2) ? beyond : walked;
}

export class Follower {
  /** Its poses in this tick and in the next. */
  #tick = -Infinity;
  #from = { ...now };
  #to = { ...now };
  /** What it was told when it last looked for the ground. @type {Told | null} */
  #told = null;
  /**
   * The spots under it and under the place that it was told, and whether a straight walk may not lead to its guess.
   * There is none without terrain, and for a missile.
   * @type {{here: Spot, told: Spot, astray: boolean} | null}
   */
  #ground = null;

  /**
   * Writes the pose of a tick, which may have a fraction. It is smooth while the ticks go forward.
   * @param {Told} told @param {Terrain | null} terrain @param {number} time @param {Pose} out
   */
  draw(told, terrain, time, out) {
    const tick = Math.floor(time);
    if (told.teleports !== this.#told?.teleports || Math.abs(tick - this.#tick) > UNSEEN_TICKS)
      this.#begin(told, terrain, tick);
    while (tick > this.#tick) this.#step(told, terrain);
    const [from, to, part] = [this.#from, this.#to, tick === this.#tick ? time - tick : 0];
    out.x = from.x + (to.x - from.x) * part;
    out.y = from.y + (to.y - from.y) * part;
    out.z = from.z + (to.z - from.z) * part;
    out.facing = (from.facing + Math.trunc(turnOf(from.facing, to.facing) * part)) & 0xffff;
    return out;
  }

  /** @param {Told} told @param {Terrain | null} terrain @param {number} tick */
  #begin(told, terrain, tick) {
    const { motion } = told;
    motion.guess(tick - told.tick, this.#to);
    const spot = terrain && groundAt(terrain, motion.pose, motion.rounding);
    this.#ground = spot && { here: goalOf(terrain, spot, this.#to), told: spot, astray: false };
    Object.assign(this.#to, this.#ground?.here.position);
    [this.#tick, this.#told] = [tick - 1, told];
    this.#step(told, terrain);
  }

  /** @param {Told} told @param {Terrain | null} terrain */
  #step(told, terrain) {
    const { motion } = told;
    if (told !== this.#told) this.#ground = terrain && this.#findGround(terrain, motion);
    const [from, to, ground] = [this.#to, this.#from, this.#ground];
    this.#from = from;
    this.#to = to;
    this.#told = told;
    this.#tick++;
    motion.guess(this.#tick - told.tick, now);
    motion.guess(this.#tick + 1 - told.tick, next);
    to.facing = (next.facing - Math.trunc(turnOf(from.facing, next.facing) / 3)) & 0xffff;
    const off = ground ? apart(now, from) : norm(apart(now, from), now.y - from.y);
    const share = off > 0 ? pull(off) / off : 0;
    const x = next.x - now.x + (now.x - from.x) * share;
    const z = next.z - now.z + (now.z - from.z) * share;
    let place = /** @type {Vec3} */ (next);
    if (ground && terrain) {
      const { position } = ground.here;
      const went = x === 0 && z === 0 ? ground.here : terrain.slide(ground.here, { x, z });
      const blocked = norm(went.position.x - position.x - x, went.position.z - position.z - z) > CLOSE;
      if (ground.astray || blocked || off > FAR) goRound(terrain, ground, next, apart(next, now));
      else ground.here = went;
      // One that rests a little over or under the ground is drawn there.
      if (!motion.still || motion.teleport === null || ground.astray || off >= CLOSE) place = ground.here.position;
    } else if (off >= CLOSE && off <= FAR) {
      place = { x: from.x + x, y: from.y + next.y - now.y + (now.y - from.y) * share, z: from.z + z };
    }
    to.x = place.x;
    to.y = place.y;
    to.z = place.z;
  }

  /**
   * A rounded place may lie beyond a thin wall, so the ground that a walk leads to is believed first.
   * @param {Terrain} terrain @param {Motion} motion
   */
  #findGround(terrain, { pose, rounding }) {
    const here = this.#ground?.here ?? groundAt(terrain, this.#to, rounding);
    if (!here) return null;
    const walked = walk(terrain, here, pose);
    const astray = !isAt(walked, pose, rounding);
    const told = astray ? groundAt(terrain, pose, rounding) : walked;
    return told && { here, told, astray };
  }
}

/** @param {Terrain} terrain @param {{here: Spot, told: Spot, astray: boolean}} ground @param {Vec3} guess @param {number} stride */
function goRound(terrain, ground, guess, stride) {
  const goal = goalOf(terrain, ground.told, guess);
  const found = way(terrain, ground.here, goal, FAR);
  ground.astray = found !== null && found.corners.length > 1;
  if (!found) {
    ground.here = goal;
    return;
  }
  let left = stride + pull(Math.max(found.length - stride, 0));
  for (const corner of found.corners) {
    const { position } = ground.here;
    const leg = apart(corner, position);
    const share = leg > left ? left / leg : 1;
    ground.here = terrain.slide(ground.here, {
      x: (corner.x - position.x) * share,
      z: (corner.z - position.z) * share,
    });
    left = Math.max(left - leg, 0);
  }
}
