// A ground triangle, prepared to map a point to barycentric weights and those to a height.
import { dot32, f, sub32 } from './plane.js';

/**
 * @import { Vec3 } from '../bytes.js'
 * @import { Point } from './plane.js'
 */

/** How far outside a triangle, in weights, a point still counts as on it. */
export const SEAM = f(1e-4);

/** Twice a triangle's signed area, seen from above. @param {Vec3[]} corners */
function areaOf([a, b, c]) {
  const [ab, ac] = [sub32(b, a), sub32(c, a)];
  return f(f(ab.x * ac.z) - f(ab.z * ac.x));
}

/** Whether a triangle is not edge-on. @param {Vec3[]} corners */
export function isFacet(corners) {
  return Math.abs(areaOf(corners)) > f(1e-12);
}

export class Facet {
  #gradients;
  #rise;

  /** @param {Vec3[]} corners */
  constructor(corners) {
    const [a, b, c] = corners;
    const [ab, ac, area] = [sub32(b, a), sub32(c, a), areaOf(corners)];
    const toU = { x: f(ac.z / area), z: f(-ac.x / area) };
    const toV = { x: f(-ab.z / area), z: f(ab.x / area) };
    this.corners = corners;
    this.#gradients = [toU, toV, { x: f(-toU.x - toV.x), z: f(-toU.z - toV.z) }];
    this.#rise = { x: f(b.y - a.y), z: f(c.y - a.y) };
  }

  /** The weights of the second, third and first corner. @param {Point} at */
  weights(at) {
    const offset = sub32(at, this.corners[0]);
    const [u, v] = [dot32(offset, this.#gradients[0]), dot32(offset, this.#gradients[1])];
    return [u, v, f(f(1 - u) - v)];
  }

  /** @param {number[]} weights */
  height([u, v]) {
    return f(this.corners[0].y + dot32({ x: u, z: v }, this.#rise));
  }

  /** Whether all of another is beyond one of this one's edges. @param {Facet} other */
  excludes(other) {
    const weights = other.corners.map((corner) => this.weights(corner));
    return [0, 1, 2].some((edge) => weights.every((corner) => corner[edge] <= SEAM));
  }

  /** How far outside a point is, in metres, and the height of the rim there. @param {Point} at */
  rim(at) {
    const weights = this.weights(at);
    const outside = this.#gradients.map((slope, edge) => f(-weights[edge] / f(Math.sqrt(dot32(slope, slope)))));
    const onRim = weights.map((weight) => Math.max(weight, 0));
    const sum = f(f(onRim[0] + onRim[1]) + onRim[2]);
    return { distance: Math.max(...outside), height: this.height(onRim.map((weight) => f(weight / sum))) };
  }

  /** @param {Point} centre @param {number} halfSide */
  touches(centre, halfSide) {
    const weights = this.weights(centre);
    return this.#gradients.every(
      ({ x, z }, edge) => f(weights[edge] + f(f(Math.abs(x) + Math.abs(z)) * halfSide)) >= -SEAM,
    );
  }
}
