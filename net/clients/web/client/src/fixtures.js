// What content places on a terrain: doors, bridges, water, ladders and lifts.
import { answer, core } from './core.js';
import { directionOf } from './geometry.js';

/**
 * @import { Vec3 } from './bytes.js'
 * @import { Point } from './geometry.js'
 * @import { Replica } from './replica.js'
 *
 * @typedef {object} Fixture An upright box. A lift's is its deck at its first stop.
 * @property {string} resource Such as `door.gate`.
 * @property {(typeof KINDS)[number]} kind
 * @property {Vec3} at The middle of its floor.
 * @property {Vec3} size Its width, height and depth.
 * @property {number} facing Where its depth points, as a heading.
 * @property {Point} ahead The same as a unit vector.
 */

/** In the order of the core's numbers. */
const KINDS = /** @type {const} */ (['door', 'bridge', 'water', 'ladder', 'lift']);

/** @param {Replica} replica @returns {Fixture[]} */
export function readFixtures(replica) {
  const reader = answer(core().view_fixtures(replica.number));
  const all = reader.list(() => ({
    resource: reader.text(),
    kind: KINDS[reader.u8()],
    at: reader.vec3(),
    size: reader.vec3(),
    facing: reader.varint(),
  }));
  return all.map((fixture) => ({ ...fixture, ahead: directionOf(fixture.facing) }));
}

/** Whether a point is in a box, as seen from above. @param {Pick<Fixture, 'at' | 'size' | 'ahead'>} box @param {Point} point */
export function covers({ at, size, ahead }, point) {
  const x = point.x - at.x,
    z = point.z - at.z;
  return Math.abs(x * ahead.z - z * ahead.x) <= size.x / 2 && Math.abs(x * ahead.x + z * ahead.z) <= size.z / 2;
}

/**
 * The height of the water that a point is in, or null.
 * @param {Fixture[]} fixtures @param {Vec3} point @param {number} [above] Metres over the surface that count too.
 */
export function surfaceAt(fixtures, point, above = 0) {
  let highest = null;
  for (const fixture of fixtures) {
    const top = fixture.at.y + fixture.size.y;
    if (fixture.kind === 'water' && point.y >= fixture.at.y && point.y <= top + above && covers(fixture, point))
      highest = Math.max(highest ?? top, top);
  }
  return highest;
}
