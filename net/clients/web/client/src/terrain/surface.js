// Lines across the navmesh. They go from polygon to polygon through shared edges, so they cannot cross a wall.
import { WALL } from './format.js';
import { add, cross, dot, lerp, same, scale, shareAlong, side, sub, unit } from './plane.js';

/**
 * @import { Edge, Polygon } from './format.js'
 * @import { Point } from './plane.js'
 * @typedef {{polygon: number, at: Point, wall: Edge | null, share: number}} Trace `share` of the line was left.
 */

const MAX_SLIDE_WALLS = 32;
const MAX_FAN = 64;

/** @param {Polygon} polygon @param {Point} at */
export function contains({ edges }, at) {
  return edges.every((edge) => side(edge, at) >= 0);
}

/** The point of a polygon that is nearest to another. @param {Polygon} polygon @param {Point} at */
export function nearest({ edges }, at) {
  let [least, best] = [Infinity, at];
  for (const { start, end } of edges.filter((edge) => side(edge, at) < 0)) {
    const onEdge = lerp(start, end, shareAlong(at, start, end));
    const squared = dot(sub(onEdge, at), sub(onEdge, at));
    if (squared < least) [least, best] = [squared, onEdge];
  }
  return best;
}

/**
 * Follows the line from `start`, which is in `polygon`, to `end` or the first wall.
 * @param {Polygon[]} polygons @param {number} polygon @param {Point} start @param {Point} end @returns {Trace}
 */
export function trace(polygons, polygon, start, end) {
  const line = sub(end, start);
  for (let entered = 0; entered <= polygons.length; entered++) {
    let [least, exit] = [0, /** @type {Edge | null} */ (null)];
    for (const edge of polygons[polygon].edges) {
      if (!(side(edge, end) < 0)) continue;
      const miss = Math.max(cross(line, sub(edge.start, start)), cross(line, sub(start, edge.end)), 0);
      if (!exit || miss < least || (miss === least && exit.across === WALL)) [least, exit] = [miss, edge];
    }
    if (!exit) return { polygon, at: end, wall: null, share: 0 };
    if (exit.across === WALL) {
      const room = Math.max(side(exit, start), 0);
      const share = unit(room / (room - side(exit, end)));
      const at = lerp(exit.start, exit.end, shareAlong(lerp(start, end, share), exit.start, exit.end));
      return { polygon, at, wall: exit, share: 1 - share };
    }
    polygon = exit.across;
  }
  return { polygon, at: nearest(polygons[polygon], start), wall: null, share: 0 };
}

/**
 * Like `trace`, but spends what is left of the move along the walls that it meets.
 * @param {Polygon[]} polygons @param {number} from @param {Point} start @param {Point} end
 */
export function slide(polygons, from, start, end) {
  let rest = sub(end, start);
  let { polygon, at, wall, share } = trace(polygons, from, start, end);
  for (let walls = 0; wall && walls < MAX_SLIDE_WALLS; walls++) {
    rest = scale(rest, share);
    const span = sub(wall.end, wall.start);
    const [here, along] = [shareAlong(at, wall.start, wall.end), dot(rest, span) / dot(span, span)];
    if (here + along >= 0 && here + along <= 1) return { polygon, at: lerp(wall.start, wall.end, here + along) };
    const forwards = along > 0;
    at = forwards ? wall.end : wall.start;
    rest = scale(rest, 1 - unit(forwards ? (1 - here) / along : -here / along));
    const beyond = roundCorner(polygons, polygon, at, forwards, add(at, rest));
    if (!beyond) break;
    if (beyond.wall) [polygon, wall, share] = [beyond.polygon, beyond.wall, 1];
    else ({ polygon, at, wall, share } = trace(polygons, beyond.polygon, at, add(at, rest)));
  }
  return { polygon, at };
}

/**
 * Turns through the polygons that meet at the end of a wall, looking for a way towards `aim`: open ground or the
 * next wall. A nook has neither.
 * @param {Polygon[]} polygons @param {number} polygon @param {Point} corner @param {boolean} forwards @param {Point} aim
 */
function roundCorner(polygons, polygon, corner, forwards, aim) {
  for (let turns = 0; turns < MAX_FAN; turns++) {
    const { edges } = polygons[polygon];
    const leaving = edges.find((edge) => same(edge.start, corner));
    const arriving = edges.find((edge) => same(edge.end, corner));
    if (!leaving || !arriving) break;
    if (side(leaving, aim) >= 0 && side(arriving, aim) >= 0) return { polygon, wall: null };
    const [next, farEnd] = forwards ? [leaving, leaving.end] : [arriving, arriving.start];
    if (next.across === WALL) return dot(sub(farEnd, corner), sub(aim, corner)) > 0 ? { polygon, wall: next } : null;
    polygon = next.across;
  }
  return null;
}
