// Places and directions. A heading or a facing is 65,536ths of a turn from +z towards +x.
import { answer, core } from './core.js';

/**
 * @import { Vec3 } from './bytes.js'
 * @typedef {{x: number, z: number}} Point
 * @typedef {{x: number, y: number, z: number, facing: number}} Pose
 */

/** @param {Vec3} a @param {Vec3} b */
export function distance(a, b) {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2);
}

/** The unit vector of a heading. Quarter turns are exact. @param {number} heading @returns {Point} */
export function directionOf(heading) {
  const reader = answer(core().direction_of(heading));
  return { x: reader.f32(), z: reader.f32() };
}

/** The heading nearest to a direction of any length. @param {number} x @param {number} z */
export function headingOf(x, z) {
  return core().heading_of(x, z);
}
