// A third-person camera. It circles the avatar, and comes closer when a wall is in the way.
import { MathUtils, PerspectiveCamera, Vector3 } from 'three';

/**
 * @import { Vec3 } from '../../client/src/index.js'
 * @typedef {(from: Vec3, way: Vec3, most: number) => number} Cast Metres to the first obstacle, or `most`.
 */

/** Metres from the avatar, and by how much a step of zoom multiplies them. */
const BOOM = { least: 2, usual: 9, most: 40, step: 1.25 };
/** Radians over the horizon. */
const PITCH = { least: -0.5, usual: 0.36, most: 1.45 };
/** Metres over the feet that it looks at, and that it keeps from walls. */
const [HEAD, CLEARANCE] = [1.7, 0.3];
/** Metres of room under which it tries a steeper angle. */
const CRAMPED = 2.5;
/** A ray goes to each corner of the lens too, or an edge would cut into the picture. */
const CORNERS = [[0, 0], [-1, -1], [-1, 1], [1, -1], [1, 1]]; // prettier-ignore
/** Milliseconds in which it makes up two thirds of a change of height, and of the way back out from a wall. */
const [RISE_MS, RETURN_MS] = [140, 350];
/** More pixels than this for each CSS pixel cost frames and show nothing. */
const MOST_DENSITY = 2;

export class FollowCamera {
  lens = new PerspectiveCamera(52, 1, 0.15, 1200);
  /** Radians about the vertical. At 0 it looks north, as the map does. */
  yaw = 0;
  pitch = PITCH.usual;
  /** Metres from the avatar: those asked for, and those that the walls leave. */
  wanted = BOOM.usual;
  boom = BOOM.usual;
  /** Pixels of the labels' canvas for each CSS pixel, and its size. */
  density = 1;
  width = 1;
  height = 1;
  #level = 0;
  #tilt = 0;
  #followedAt = -Infinity;
  #point = new Vector3();

  /** @param {number} steps Positive is further away. */
  zoom(steps) {
    this.wanted = MathUtils.clamp(this.wanted * BOOM.step ** steps, BOOM.least, BOOM.most);
  }

  /** In radians. @param {number} right @param {number} down */
  turn(right, down) {
    this.yaw -= right;
    this.pitch = MathUtils.clamp(this.pitch + down, PITCH.least, PITCH.most);
  }

  /** The way in the world that a way on the screen leads. @param {number} right @param {number} down */
  steer(right, down) {
    const [sin, cos] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    return { x: right * cos + down * sin, z: down * cos - right * sin };
  }

  /** @param {Vec3} avatar @param {Cast} cast @param {number} now */
  follow(avatar, cast, now) {
    const [{ lens }, elapsed] = [this, now - this.#followedAt];
    this.#followedAt = now;
    this.density = Math.min(devicePixelRatio, MOST_DENSITY);
    [this.width, this.height] = [innerWidth, innerHeight].map((size) => Math.max(Math.round(size * this.density), 1));
    lens.aspect = this.width / this.height;
    // A phone that is held upright would see only a slit.
    lens.fov = lens.aspect < 1 ? 70 : 52;
    lens.updateProjectionMatrix();

    this.#level = avatar.y + MathUtils.clamp(this.#level - avatar.y, -1, 1) * Math.exp(-elapsed / RISE_MS);
    const knees = new Vector3(avatar.x, avatar.y + 0.5, avatar.z);
    const rise = cast(knees, lens.up, this.#level + HEAD - knees.y + CLEARANCE) - CLEARANCE;
    const head = knees.setY(knees.y + Math.max(rise, 0));

    // With its back to a wall it looks down from higher up, or it would see only the avatar's head.
    const pitches = [0, 0.3, 0.6, 0.9].map((more) => Math.min(this.pitch + more, PITCH.most));
    // One who looks up is not overruled because of the ground.
    const roomy = (this.pitch > 0 ? pitches : []).find(
      (pitch) => this.#room(head, pitch, cast) >= Math.min(this.wanted, CRAMPED) - 0.01,
    );
    const tilt = (roomy ?? this.pitch) - this.pitch;
    this.#tilt = tilt + (this.#tilt - tilt) * Math.exp(-elapsed / RETURN_MS);
    const free = this.#room(head, Math.min(this.pitch + this.#tilt, PITCH.most), cast);
    this.boom = Math.min(free, free + (this.boom - free) * Math.exp(-elapsed / RETURN_MS));
    lens.position.set(0, 0, this.boom).applyEuler(lens.rotation).add(head);
    lens.updateMatrixWorld();
  }

  /** Turns the lens to a pitch, and gives the metres that it can go back. @param {Vec3} head @param {number} pitch @param {Cast} cast */
  #room(head, pitch, cast) {
    const rotation = this.lens.rotation.set(-pitch, this.yaw, 0, 'YXZ');
    let free = this.wanted;
    for (const [x, y] of CORNERS) {
      const way = this.#point
        .set(x * CLEARANCE, y * CLEARANCE, this.wanted)
        .normalize()
        .applyEuler(rotation);
      free = Math.min(free, cast(head, way, this.wanted + CLEARANCE) - CLEARANCE);
    }
    return Math.max(free, 0);
  }

  /** The pixel some metres over a point, and the pixels a metre there. Null behind the camera. @param {Vec3} at @param {number} metres */
  above(at, metres) {
    const { x, y, z } = this.#point.set(at.x, at.y + metres, at.z).applyMatrix4(this.lens.matrixWorldInverse);
    if (-z < this.lens.near) return null;
    const scale = (this.lens.projectionMatrix.elements[5] * this.height) / 2 / -z;
    return { x: this.width / 2 + x * scale, y: this.height / 2 - y * scale, scale };
  }

  /** The unit vector from the camera through a pixel. @param {number} x @param {number} y */
  way(x, y) {
    const through = new Vector3((2 * x) / this.width - 1, 1 - (2 * y) / this.height, 0.5).unproject(this.lens);
    return through.sub(this.lens.position).normalize();
  }

  /** The point of a height that a pixel shows, or one far off that way. @param {number} x @param {number} y @param {number} height @returns {Vec3} */
  point(x, y, height) {
    const [from, way, far] = [this.lens.position, this.way(x, y), this.boom + 30];
    const metres = (height - from.y) / way.y;
    const along = metres > 0 ? Math.min(metres, far) : far;
    return { x: from.x + way.x * along, y: height, z: from.z + way.z * along };
  }
}
