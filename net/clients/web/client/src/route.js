// The way to a clicked point, for an avatar that may be swimming, flying or riding.
import { surfaceAt } from './fixtures.js';

/**
 * @import { Vec3 } from './bytes.js'
 * @import { Stay } from './stay.js'
 * @import { Terrain } from './terrain.js'
 */

/** Metres beyond the end of a path at which water is looked for, and how far below its bank that may be. */
const [BANK, DROP] = [1.5, 2];
/** Metres over the water within which a point means the water. */
const AFLOAT = 0.1;

/** The ground under a point. The nearest may be an island's top. @param {Terrain} terrain @param {Vec3} point */
function bedOf(terrain, point) {
  const y = terrain.storeys(point).findLast((floor) => floor <= point.y + AFLOAT) ?? point.y;
  return terrain.locate({ ...point, y }, Infinity);
}

/** The corners to go to in turn. @param {Stay} stay @param {Vec3} point @returns {Vec3[]} */
export function route({ terrain, prediction, fixtures }, point) {
  if (!terrain || !prediction) return [];
  const { mode, spot } = prediction;
  if (mode === 'flying' || mode === 'riding' || mode === 'climbing') return [{ ...point }];

  const from =
    mode === null
      ? spot
      : mode === 'standing'
        ? terrain.locate(spot.position, Infinity)
        : bedOf(terrain, spot.position);
  const goal = surfaceAt(fixtures, point, AFLOAT) === null ? terrain.locate(point, Infinity) : bedOf(terrain, point);
  if (!from || !goal) return [];
  const { corners, complete } = terrain.path(from, goal);
  if (complete) return corners;

  // A steep bank parts the navmesh, but a swimmer can drop from it and jump on to it.
  const end = corners.at(-1) ?? from.position;
  const [x, z] = [goal.position.x - end.x, goal.position.z - end.z];
  const share = Math.min(BANK / Math.hypot(x, z), 1);
  const beyond = { x: end.x + x * share, y: end.y, z: end.z + z * share };
  const surface = surfaceAt(fixtures, beyond, DROP) ?? surfaceAt(fixtures, end);
  return surface !== null && goal.position.y < surface + DROP ? [...corners, goal.position] : corners;
}
