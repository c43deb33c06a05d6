// Smooth motion from updates that come every tick or every few seconds.
//
// Each update starts a glide from where the entity is shown to where it now is, timed to end a little after the next
// update is due. A fixed delay would have to suit the rarest updates, and guessing ahead walks through walls.

/** @typedef {{x: number, y: number, z: number, facing: number}} Pose Facing is 65,536ths of a turn from +z to +x. */

/** Anything faster, in metres a tick, was a teleport and is shown as one. */
const TELEPORT = 2;
/** An entity that comes near has a lag to make up, and does so at this many times its own speed. */
const CATCH_UP = 2.5;
/** Metres a tick: one that has stopped still makes up its lag. */
const LEAST_SPEED = 0.1;
/** A glide lasts this many of the gaps between updates, so that a late one finds it still moving. */
const SLACK = 1.25;
/** An entity may itself move only once in this many ticks, as a strolling mob does. */
const STRIDE = 4;

/** @param {{x: number, y: number, z: number}} a @param {{x: number, y: number, z: number}} b */
export function distance(a, b) {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2);
}

export class Glide {
  /** @param {Pose} pose @param {number} tick */
  constructor(pose, tick) {
    this.from = { ...pose };
    this.to = pose;
    this.began = tick;
    this.ticks = 1;
  }

  /**
   * Takes an update, after which the next is due in `period` ticks. The move cannot have waited longer than `lap`.
   * @param {Pose} pose @param {number} tick @param {number} period @param {number} lap
   */
  aim(pose, tick, period, lap) {
    const moved = distance(pose, this.to);
    if (moved === 0 && pose.facing === this.to.facing) return;
    // After a rest the gap says nothing of the speed. The margin is for lost packets.
    const gap = Math.min(Math.max(tick - this.began, 1), 2 * lap + 5);
    if (moved > TELEPORT * gap) Object.assign(this.from, pose);
    else this.at(tick, this.from);
    const catchingUp = distance(pose, this.from) / (Math.max(moved / gap, LEAST_SPEED) * CATCH_UP);
    this.ticks = Math.max(Math.max(period, Math.min(gap, STRIDE)) * SLACK + 1, catchingUp);
    this.to = pose;
    this.began = tick;
  }

  /** Writes the pose of a tick, which may have a fraction. @param {number} tick @param {Pose} out */
  at(tick, out) {
    const { from, to } = this;
    const part = Math.min(Math.max((tick - this.began) / this.ticks, 0), 1);
    out.x = from.x + (to.x - from.x) * part;
    out.y = from.y + (to.y - from.y) * part;
    out.z = from.z + (to.z - from.z) * part;
    out.facing = (from.facing + Math.trunc((((to.facing - from.facing) << 16) >> 16) * part)) & 0xffff;
    return out;
  }
}
