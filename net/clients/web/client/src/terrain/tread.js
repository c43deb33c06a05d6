// Treads: the convex, planar pieces of ground that a spot names. One is the part of a polygon over one triangle,
// or the whole of a level polygon.
import { add, cross, dot, dot32, f, length, lerp, rounded, scale, side, sub, sub32 } from './plane.js';

/**
 * @import { Vec3 } from '../bytes.js'
 * @import { Polygon } from './format.js'
 * @import { Point } from './plane.js'
 * @typedef {{origin: Point, y: number, slope: Point, fences: Point[] | null}} Tread Without fences it holds no point.
 */

const FENCES = 5;
/** Metres by which fences stand inside the true outline. */
const INSET = 1e-4;

/** @param {Polygon} polygon @param {number} y @returns {Tread} */
export function levelTread({ edges }, y) {
  return {
    ...fence(
      edges.map((edge) => edge.start),
      edges[0].start,
    ),
    y,
    slope: { x: 0, z: 0 },
  };
}

/** @param {Polygon} polygon @param {Vec3[]} triangle @returns {Tread} */
export function slopedTread({ edges }, [a, b, c]) {
  const [ab, ac] = [sub(b, a), sub(c, a)];
  /** @type {Point[]} */
  let outline = cross(ab, ac) > 0 ? [a, b, c] : [a, c, b];
  for (const edge of edges) {
    const clipped = outline.flatMap((from, index, whole) => {
      const to = whole[(index + 1) % whole.length];
      const [here, there] = [side(edge, from), side(edge, to)];
      return [...(here > 0 ? [from] : []), ...(here > 0 !== there > 0 ? [lerp(from, to, here / (here - there))] : [])];
    });
    outline = clipped.slice(0, edges.length + 3);
  }
  const { origin, fences } = fence(outline, a);
  const [toB, toC] = [b.y - a.y, c.y - a.y];
  const slope = scale({ x: toB * ac.z - toC * ab.z, z: toC * ab.x - toB * ac.x }, 1 / cross(ab, ac));
  return { origin, fences, y: f(a.y + dot(slope, sub(origin, a))), slope: rounded(slope) };
}

/** Whether a point is surely on the tread. Near its outline the answer is no. @param {Tread} tread @param {Point} at */
export function holds({ origin, fences }, at) {
  const offset = sub32(at, origin);
  return fences !== null && fences.every((normal) => dot32(normal, offset) < 1);
}

/** @param {Tread} tread @param {Point} at */
export function heightOn({ origin, y, slope }, at) {
  return f(y + dot32(slope, sub32(at, origin)));
}

/** An origin and fences inside a convex outline. @param {Point[]} outline @param {Point} fallback */
function fence(outline, fallback) {
  // Cutting a corner off leaves the rest inside. The smallest go, and any too blunt to trust.
  while (outline.length >= 3) {
    const ears = outline.map((corner, index) => {
      const before = outline[(index + outline.length - 1) % outline.length];
      return cross(sub(corner, before), sub(outline[(index + 1) % outline.length], before));
    });
    const smallest = Math.min(...ears);
    if (outline.length <= FENCES && smallest >= 1e-6) break;
    outline.splice(
      ears.findIndex((ear) => Object.is(ear, smallest)),
      1,
    );
  }
  if (outline.length < 3) return { origin: fallback, fences: null };
  const origin = rounded(scale(outline.reduce(add, { x: 0, z: 0 }), 1 / outline.length));
  const fences = [];
  for (const [index, start] of outline.entries()) {
    const edge = sub(outline[(index + 1) % outline.length], start);
    const along = scale(edge, 1 / length(edge));
    const room = cross(along, sub(origin, start)) - INSET;
    if (room < INSET) return { origin, fences: null };
    fences.push(rounded(scale({ x: along.z, z: -along.x }, 1 / room)));
  }
  return { origin, fences };
}
