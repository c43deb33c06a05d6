// A baked map: where an avatar can walk, and how high the ground is there.
import { SEARCH_BUDGET } from '../limits.js';
import { isFacet } from './facet.js';
import { cornersOf, readBaked } from './format.js';
import { directionOf } from './heading.js';
import { Patch, boxOf, isLevel } from './patch.js';
import { findPath } from './path.js';
import { f, length, rounded, scale, sub } from './plane.js';
import { contains, nearest, slide } from './surface.js';
import { heightOn, holds } from './tread.js';

/**
 * @import { Vec3 } from '../bytes.js'
 * @import { Point } from './plane.js'
 * @typedef {{position: Vec3, polygon: number}} Spot A place on the ground. Its `polygon` tells storeys apart.
 */

/** Metres of one move. Anything longer leaves every map. */
const MAX_MOVE = 32_000;
/** Metres within which a spot whose polygon does not exist is found again. */
const ANCHOR_REACH = 2;

const single = new Float32Array(1);
const singleBits = new Int32Array(single.buffer);

/** Adds in single precision, rounding towards the start, so that no heading gains speed. @param {Point} start @param {Point} delta */
function advance(start, delta) {
  /** @param {number} from @param {number} by */
  const along = (from, by) => {
    single[0] = from + by;
    if (single[0] !== 0 && Math.abs(single[0] - from) > Math.abs(by))
      singleBits[0] += by > 0 === single[0] > 0 ? -1 : 1;
    return single[0];
  };
  return { x: along(start.x, delta.x), z: along(start.z, delta.z) };
}

/** Adding zero turns -0 into 0. @param {Point} at @param {number} y @param {number} tread @returns {Spot} */
const spotOf = (at, y, tread) => ({ position: { x: at.x + 0, y: y + 0, z: at.z + 0 }, polygon: tread });

export class Terrain {
  /** Laid when first stood on, since a player sees little of a large map. @type {Map<number, Patch>} */
  #patches = new Map();
  /** Each polygon's first tread. A spot's `polygon` is a tread. @type {number[]} */
  #firstTreads = [];
  /** Each tread's polygon. @type {number[]} */
  #owners = [];
  #polygons;
  #boxes;
  #cracks;

  /** @param {Uint8Array} bytes The baked format. */
  constructor(bytes) {
    const { mesh, cracks, polygons } = readBaked(bytes);
    /** The level's triangles, to draw. */
    this.mesh = mesh;
    /** For each triangle, 1 if it can be stood on. */
    this.walkable = new Uint8Array(mesh.triangles.length / 3);
    this.#cracks = cracks;
    this.#polygons = polygons;
    this.#boxes = polygons.map(({ edges }) => boxOf(edges.map((edge) => edge.start)));
    for (const [id, { ground }] of polygons.entries()) {
      const triangles = this.#groundOf(id);
      this.#firstTreads.push(this.#owners.length);
      for (let count = isLevel(triangles) ? 1 : triangles.length; count > 0; count--) this.#owners.push(id);
      for (const triangle of ground) this.walkable[triangle] = 1;
    }
  }

  /**
   * Moves along a heading, sliding along walls. It gives the same bits as the server's step.
   * @param {Spot} from @param {number} heading @param {number} metres @returns {Spot}
   */
  step(from, heading, metres) {
    if (!(metres > 0 && Number.isFinite(f(metres)))) return from;
    return this.slide(from, rounded(scale(directionOf(heading), Math.min(f(metres), MAX_MOVE))));
  }

  /** Moves by so much in x and z, sliding along walls. @param {Spot} from @param {Point} delta @returns {Spot} */
  slide(from, delta) {
    const anchored = this.#anchor(from);
    if (!anchored) return from;
    const [start, polygon] = [anchored.position, this.#owners[anchored.polygon]];
    const end = advance(start, delta);
    const tread = this.#patch(polygon).treads[anchored.polygon - this.#firstTreads[polygon]];
    if (holds(tread, end)) return spotOf(end, heightOn(tread, end), anchored.polygon);
    if (contains(this.#polygons[polygon], end)) return this.#spot(polygon, end);

    const slid = slide(this.#polygons, polygon, start, end);
    const moved = sub(slid.at, start);
    const [got, limit] = [length(moved), length(delta)];
    return this.#spot(slid.polygon, advance(start, got > limit ? scale(moved, limit / got) : moved));
  }

  /** The nearest spot within `reach` metres of a point. @param {Vec3} point @param {number} reach */
  locate(point, reach) {
    /** @type {{polygon: number, gap: number}[]} */
    const gaps = [];
    this.#boxes.forEach(([low, high], polygon) => {
      const x = Math.max(low.x - point.x, point.x - high.x, 0);
      const gap = x > reach ? x : Math.hypot(x, Math.max(low.z - point.z, point.z - high.z, 0));
      if (gap <= reach) gaps.push({ polygon, gap });
    });
    let [least, best] = [Infinity, /** @type {Spot | null} */ (null)];
    for (const { polygon, gap } of gaps.sort((a, b) => a.gap - b.gap)) {
      if (2 * gap > least) break;
      const spot = this.#spot(polygon, rounded(nearest(this.#polygons[polygon], point)));
      const [aside, above] = [length(sub(spot.position, point)), spot.position.y - point.y];
      // Sideways counts double, so that a point above a hillside drops straight down.
      const rank = Math.hypot(2 * aside, above);
      if (rank < least && Math.hypot(aside, above) <= reach) [least, best] = [rank, spot];
    }
    return best;
  }

  /** The heights of the ground on every storey at a point, lowest first. @param {Point} at */
  storeys(at) {
    const heights = this.#boxes.flatMap(([low, high], polygon) => {
      const near = at.x >= low.x && at.x <= high.x && at.z >= low.z && at.z <= high.z;
      return near && contains(this.#polygons[polygon], at) ? [this.#patch(polygon).top(rounded(at)).y] : [];
    });
    // A point on an edge is in two polygons of one storey.
    return heights.sort((a, b) => a - b).filter((y, index) => index === 0 || y - heights[index - 1] > 1);
  }

  /**
   * A way to a goal: go straight to each corner in turn. An incomplete one leads as near as was found.
   * @param {Spot} from @param {Spot} to @param {number} [budget] The polygons that it may look at.
   * @returns {{corners: Vec3[], complete: boolean}}
   */
  path(from, to, budget = SEARCH_BUDGET) {
    const [start, goal] = [this.#anchor(from), this.#anchor(to)];
    if (!start || !goal) return { corners: [], complete: false };
    /** @param {Spot} spot */
    const place = (spot) => ({ polygon: this.#owners[spot.polygon], at: spot.position });
    const { corners, complete } = findPath(this.#polygons, place(start), place(goal), budget);
    return { corners: corners.map(({ polygon, at }) => this.#spot(polygon, rounded(at)).position), complete };
  }

  /** @param {Spot} spot */
  #anchor(spot) {
    return spot.polygon < this.#owners.length ? spot : this.locate(spot.position, ANCHOR_REACH);
  }

  /** @param {number} polygon */
  #groundOf(polygon) {
    return this.#polygons[polygon].ground.map((triangle) => cornersOf(this.mesh, triangle)).filter(isFacet);
  }

  /** @param {number} polygon */
  #patch(polygon) {
    const patch =
      this.#patches.get(polygon) ?? new Patch(this.#polygons[polygon], this.#groundOf(polygon), this.#cracks);
    this.#patches.set(polygon, patch);
    return patch;
  }

  /** @param {number} polygon @param {Point} at */
  #spot(polygon, at) {
    const { y, tread } = this.#patch(polygon).top(at);
    return spotOf(at, y, this.#firstTreads[polygon] + tread);
  }
}
