// Turns held keys and clicked goals into one step a tick, and those into a smooth pose for every frame.
import { distance, headingOf } from './geometry.js';
import { actionNumber, stride } from './prediction.js';
import { route } from './route.js';

/**
 * @import { Vec3 } from './bytes.js'
 * @import { Client } from './client.js'
 * @import { Pose } from './geometry.js'
 * @import { Action, Mode, Prediction } from './prediction.js'
 * @import { Stay } from './stay.js'
 */

/** Milliseconds of a stalled frame that are made up for. More steps at once would only queue at the server. */
const CATCH_UP_MS = 250;
/** Milliseconds in which a correction fades to a third. */
const FADE_MS = 90;
/** Metres of correction that are a teleport, and are not faded. */
const TELEPORT = 4;
/** Metres within which a corner of a path is reached. */
const ARRIVED = 0.02;
/** Steps in a row that get nowhere, after which a path is given up. */
const STUCK = 15;
/** Such steps after which a swimmer on a path rises, and so jumps on to the bank. */
const AT_BANK = 2;
const AXES = /** @type {const} */ (['x', 'y', 'z']);

export class Walker {
  /** The corners that are left of the path being walked. @type {Vec3[]} */
  path = [];
  /** Where to draw the avatar, after `update`. @type {Pose} */
  pose = { x: 0, y: 0, z: 0, facing: 0 };

  /** @type {number | null} */
  #held = null;
  /** For the next step alone. @type {Action | null} */
  #pressed = null;
  /** For every step. @type {Action | null} */
  #heldAction = null;
  /** Where the path was asked to lead. */
  #goal = { x: 0, y: 0, z: 0 };
  /** The mode that the path is for. @type {Mode | null} */
  #plannedIn = null;
  /** @type {Stay | null} */
  #stay = null;
  /** The predicted place after the last update, and the last step's share of it. */
  #place = { x: 0, y: 0, z: 0 };
  #lastStep = { x: 0, y: 0, z: 0 };
  #error = { x: 0, y: 0, z: 0 };
  #epoch = 0;
  #stuck = 0;
  /** Ticks since the last step. */
  #due = 1;
  #updatedAt = 0;
  #client;

  /** @param {Pick<Client, 'stay' | 'step'>} client */
  constructor(client) {
    this.#client = client;
  }

  /** Walks in a direction, of any length, until it is given as zero. It ends a path. @param {number} x @param {number} z */
  hold(x, z) {
    this.#held = x === 0 && z === 0 ? null : headingOf(x, z);
    if (this.#held !== null) this.path = [];
  }

  /** Does something in the next step. @param {Action} action */
  press(action) {
    actionNumber(action);
    this.#pressed = action;
  }

  /** Does something in every step, until it is given as null. @param {Action | null} action */
  holdAction(action) {
    actionNumber(action);
    this.#heldAction = action;
  }

  /**
   * Walks or swims to the ground nearest to a point, or as near to it as a path leads. In flight, on a ladder and on a
   * lift it goes straight.
   * @param {Vec3} point
   */
  goTo(point) {
    const { stay } = this.#client;
    this.path = stay ? route(stay, point) : [];
    [this.#goal, this.#plannedIn, this.#stuck] = [{ ...point }, stay?.prediction?.mode ?? null, 0];
  }

  stop() {
    this.#held = this.#pressed = this.#heldAction = null;
    this.path = [];
  }

  /** Call it once a frame. Returns the pose to draw, or null while the avatar's place is unknown. */
  update(now = performance.now()) {
    const { stay } = this.#client;
    const elapsed = Math.min(Math.max(now - this.#updatedAt, 0), CATCH_UP_MS);
    this.#updatedAt = now;
    if (!stay?.prediction)
      return stay?.replica.entities.get(stay.avatar)?.poseAt(stay.drawTick(now), this.pose) ?? null;

    const { prediction } = stay;
    const corrected = prediction.spot.position;
    const jumped = stay !== this.#stay || distance(corrected, this.#place) > TELEPORT;
    if (stay !== this.#stay || prediction.footing.epoch !== this.#epoch) this.path = [];
    [this.#stay, this.#epoch] = [stay, prediction.footing.epoch];
    const kept = jumped ? 0 : Math.exp(-elapsed / FADE_MS);
    for (const axis of AXES) this.#error[axis] = (this.#error[axis] + this.#place[axis] - corrected[axis]) * kept;

    for (this.#due += (elapsed * stay.clock.hz) / 1000; this.#due >= 1; this.#due--) {
      const from = prediction.spot.position;
      const wanted = stay.terrain && this.#wish(prediction, stay.scene.tickHz);
      const stepped = wanted && this.#client.step(wanted.heading, wanted.pace, wanted.action);
      const to = prediction.spot.position;
      for (const axis of AXES) this.#lastStep[axis] = to[axis] - from[axis];
      if (!stepped) continue;
      this.pose.facing = wanted.heading;
      this.#pressed = null;
      this.#stuck = Math.hypot(to.x - from.x, to.z - from.z) < 1e-3 ? this.#stuck + 1 : 0;
      if (this.#stuck > STUCK) this.path = [];
    }
    this.#place = prediction.spot.position;
    for (const axis of AXES) {
      this.pose[axis] = this.#place[axis] - this.#lastStep[axis] * (1 - this.#due) + this.#error[axis];
    }
    return this.pose;
  }

  /** The next step, if one is needed. @param {Prediction} prediction @param {number} tickHz */
  #wish({ spot, speed, mode, restless }, tickHz) {
    const isSettled = mode === null || mode === 'swimming' || mode === 'flying';
    if (this.path.length > 0 && isSettled && mode !== this.#plannedIn) this.goTo(this.#goal);
    // A jump or a dodge leaves the path, so it is planned again after one.
    if (restless) this.#plannedIn = mode;

    const way = speed > 0 ? this.#steer(spot.position, stride(speed, 255, tickHz)) : null;
    const isAtBank = mode === 'swimming' && this.path.length > 0 && this.#stuck >= AT_BANK;
    const action = this.#pressed ?? this.#heldAction ?? (isAtBank ? 'up' : null);
    return way || action || restless ? { heading: this.pose.facing, pace: 0, ...way, action } : null;
  }

  /** @param {Vec3} from @param {number} full Metres of a step at full pace. */
  #steer(from, full) {
    if (this.#held !== null) return { heading: this.#held, pace: 255 };
    for (; this.path.length > 0; this.path.shift()) {
      const [x, z] = [this.path[0].x - from.x, this.path[0].z - from.z];
      const left = Math.hypot(x, z);
      if (left > ARRIVED) return { heading: headingOf(x, z), pace: Math.min(Math.ceil((255 * left) / full), 255) };
    }
    return null;
  }
}
