// Between the world and the canvas's pixels.
import { EYE } from '../ground/raster.js';

/** @import { Vec3 } from '../../client/src/index.js' */

/** Metres of screen from top to bottom at each step of zoom. */
const ZOOMS = [11, 14, 18, 24, 32, 43, 58];
/** More pixels than this for each CSS pixel cost frames and show nothing. */
const MOST_DENSITY = 2;
/** Milliseconds in which it makes up two thirds of a change of height, so that a jump lifts the figure and not the world. */
const RISE_MS = 350;
/** Metres of height by which it lags at most. */
const SLACK = 3;

export class Camera {
  /** Pixels a metre, and for each CSS pixel. */
  scale = 1;
  density = 1;
  /** The canvas's corner and size, in whole pixels, so that pictures are copied and not resampled. */
  left = 0;
  top = 0;
  width = 1;
  height = 1;
  #zoom = 2;
  #level = 0;
  #followedAt = -Infinity;

  /** @param {number} steps Positive is further away. */
  zoom(steps) {
    this.#zoom = Math.min(Math.max(this.#zoom + steps, 0), ZOOMS.length - 1);
  }

  /** The way in the world that a way on the screen leads. @param {number} right @param {number} down */
  steer(right, down) {
    return { x: right, z: down };
  }

  /** Fits the canvas to the window, and centres it. @param {HTMLCanvasElement} canvas @param {Vec3} avatar @param {number} now */
  follow(canvas, avatar, now) {
    const lag = Math.min(Math.max(this.#level - avatar.y, -SLACK), SLACK);
    [this.#level, this.#followedAt] = [avatar.y + lag * Math.exp((this.#followedAt - now) / RISE_MS), now];
    const at = { ...avatar, y: this.#level };
    this.density = Math.min(devicePixelRatio, MOST_DENSITY);
    [this.width, this.height] = [innerWidth, innerHeight].map((size) => Math.max(Math.round(size * this.density), 1));
    if (canvas.width !== this.width) canvas.width = this.width;
    if (canvas.height !== this.height) canvas.height = this.height;
    this.scale = Math.max(Math.round(Math.min(this.height, this.width * 1.2) / ZOOMS[Math.round(this.#zoom)]), 4);
    this.left += this.x(at) - (this.width >> 1);
    this.top += this.y(at) - (this.height >> 1);
  }

  /** @param {Vec3} at */
  x(at) {
    return Math.round(at.x * this.scale) - this.left;
  }

  /** @param {Vec3} at */
  y(at) {
    return Math.round((at.z * EYE.squash - at.y * EYE.rise) * this.scale) - this.top;
  }

  /** The pixel some metres over a point, and the pixels a metre there. @param {Vec3} at @param {number} metres */
  above(at, metres) {
    return { x: this.x(at), y: this.y(at) - metres * this.scale, scale: this.scale };
  }

  /** Whether anything within some metres of a point may be on screen. @param {Vec3} at @param {number} metres */
  sees(at, metres) {
    const [x, y, margin] = [this.x(at), this.y(at), metres * this.scale];
    return x > -margin && x < this.width + margin && y > -margin && y < this.height + margin;
  }

  /** The point of a height that a pixel shows. @param {number} x @param {number} y @param {number} height */
  point(x, y, height) {
    return {
      x: (x + this.left) / this.scale,
      y: height,
      z: ((y + this.top) / this.scale + height * EYE.rise) / EYE.squash,
    };
  }
}
