// The true height of the ground under one polygon, from a grid over its own triangles.
import { Facet, SEAM } from './facet.js';
import { f, sub32 } from './plane.js';
import { heightOn, levelTread, slopedTread } from './tread.js';

/**
 * @import { Vec3 } from '../bytes.js'
 * @import { Cracks, Polygon } from './format.js'
 * @import { Point } from './plane.js'
 * @import { Tread } from './tread.js'
 * @typedef {{y: number, tread: number}} Footfall The tread is counted within the patch.
 */

const CELLS_PER_FACET = 2;
const MAX_CELLS_COVERED = 32;
const MAX_COMPARED = 24;

/** Whether these triangles make one level tread. @param {Vec3[][]} triangles */
export function isLevel(triangles) {
  return triangles.every((corners) => corners.every(({ y }) => y === triangles[0][0].y));
}

/** The lowest and the highest corner of the box round some points. @param {Point[]} points */
export function boxOf(points) {
  const [xs, zs] = [points.map(({ x }) => x), points.map(({ z }) => z)];
  return [Math.min, Math.max].map((pick) => ({ x: pick(...xs), z: pick(...zs) }));
}

export class Patch {
  /** @type {Tread[]} */
  treads;
  /** @type {Facet[]} */
  #facets = [];
  /** The facets in each cell. A level patch has no cells. @type {number[][]} */
  #cells = [];
  /** The treads that other ground covers by more than a step somewhere. @type {Set<number>} */
  #buried = new Set();
  #origin = { x: 0, z: 0 };
  #perMetre = 0;
  #columns = 0;
  #rows = 0;
  #level;
  #cracks;

  /** @param {Polygon} polygon @param {Vec3[][]} triangles @param {Cracks} cracks */
  constructor(polygon, triangles, cracks) {
    this.#cracks = cracks;
    this.#level = polygon.level;
    if (isLevel(triangles)) {
      this.#level = triangles[0]?.[0].y ?? polygon.level;
      this.treads = [levelTread(polygon, this.#level)];
      return;
    }
    this.treads = triangles.map((corners) => slopedTread(polygon, corners));
    this.#facets = triangles.map((corners) => new Facet(corners));
    this.#layGrid(polygon);
    for (const members of this.#cells) for (const index of members) this.#findOverlaps(index, members);
  }

  /** @param {Polygon} polygon */
  #layGrid(polygon) {
    const [min, max] = boxOf(polygon.edges.map((edge) => edge.start));
    const [width, depth] = Object.values(sub32(max, min)).map((size) => Math.max(size, f(0.01)));
    const wanted = CELLS_PER_FACET * this.#facets.length;
    const boxes = this.#facets.map((facet) => boxOf(facet.corners));
    let side = Math.max(f(Math.sqrt(f(f(width * depth) / wanted))), f(Math.max(width, depth) / Math.min(wanted, 1024)));
    this.#origin = min;
    for (; ; side = f(side * 1.5)) {
      this.#perMetre = f(1 / side);
      [this.#columns, this.#rows] = [width, depth].map((size) => Math.trunc(f(size / side)) + 1);
      const covered = boxes.reduce((sum, [low, high]) => sum + this.#cellsBetween(low, high).length, 0);
      if (covered <= MAX_CELLS_COVERED * boxes.length) break;
    }
    this.#cells = Array.from({ length: this.#columns * this.#rows }, () => []);
    for (const [index, [low, high]] of boxes.entries()) {
      for (const cell of this.#cellsBetween(low, high)) {
        const [column, row] = [cell % this.#columns, Math.trunc(cell / this.#columns)];
        const centre = { x: f(min.x + f((column + 0.5) * side)), z: f(min.z + f((row + 0.5) * side)) };
        if (this.#facets[index].touches(centre, f(side * 0.5 + f(0.005)))) this.#cells[cell].push(index);
      }
    }
  }

  /** @param {number} index @param {number[]} members */
  #findOverlaps(index, members) {
    const [facet, crowded] = [this.#facets[index], members.length > MAX_COMPARED];
    const others = crowded ? [] : members.filter((other) => other !== index).map((other) => this.#facets[other]);
    const overlapping = others.filter((other) => !facet.excludes(other) && !other.excludes(facet));
    /** @param {Vec3} at */
    const covers = (at) => f(at.y - facet.height(facet.weights(at))) > this.#cracks.depth;
    if (crowded || overlapping.length > 0) this.treads[index].fences = null;
    if (crowded || overlapping.some((other) => other.corners.some(covers))) this.#buried.add(index);
  }

  /** @param {Point} low @param {Point} high */
  #cellsBetween(low, high) {
    /** @param {number} offset @param {number} count */
    const along = (offset, count) => Math.min(Math.max(Math.trunc(f(f(offset) * this.#perMetre)), 0), count - 1);
    const [left, right] = [low, high].map(({ x }) => along(x - this.#origin.x, this.#columns));
    const [first, last] = [low, high].map(({ z }) => along(z - this.#origin.z, this.#rows));
    const cells = [];
    for (let row = first; row <= last; row++) {
      for (let column = left; column <= right; column++) cells.push(row * this.#columns + column);
    }
    return cells;
  }

  /** The topmost ground at a point. @param {Point} at @returns {Footfall} */
  top(at) {
    const fallback = { y: this.#level, tread: 0 };
    if (this.#cells.length === 0) return fallback;
    let [highest, tread] = [-Infinity, 0];
    for (const index of this.#cells[this.#cellsBetween(at, at)[0]]) {
      const weights = this.#facets[index].weights(at);
      const height = this.#facets[index].height(weights);
      if (Math.min(...weights) >= -SEAM && height > highest) [highest, tread] = [height, index];
    }
    const y = heightOn(this.treads[tread], at);
    const { halfWidth, depth } = this.#cracks;
    // Voxels bridge cracks narrower than themselves. Over one, the nearest rim counts.
    if (!Number.isFinite(highest + y)) {
      return this.#nearestRim(at, Math.max(halfWidth, f(1 / this.#perMetre)), -Infinity) ?? fallback;
    }
    return (this.#buried.has(tread) ? this.#nearestRim(at, halfWidth, f(y + depth)) : null) ?? { y, tread };
  }

  /** The nearest ground within `reach` that is higher than `floor`. @param {Point} at @param {number} reach @param {number} floor */
  #nearestRim(at, reach, floor) {
    const [low, high] = [-reach, reach].map((by) => ({ x: f(at.x + by), z: f(at.z + by) }));
    let [least, best] = [reach, /** @type {Footfall | null} */ (null)];
    for (const tread of this.#cellsBetween(low, high).flatMap((cell) => this.#cells[cell])) {
      const { distance, height } = this.#facets[tread].rim(at);
      if (distance < least && height > floor && Number.isFinite(height))
        [least, best] = [distance, { y: height, tread }];
    }
    return best;
  }
}
