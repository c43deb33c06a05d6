// Casts rays at a terrain's triangles, through a tree of boxes.

/** @import { Fixture, Vec3 } from '../../client/src/index.js' */

/** Triangles in a leaf. */
const LEAF = 6;
export const DOWN = { x: 0, y: -1, z: 0 };

export class Rays {
  /** The triangle that the last ray met, or -1. */
  triangle = -1;
  #vertices;
  #triangles;
  #order;
  /** Six numbers for each node. @type {number[]} */
  #boxes = [];
  /** For each node, its range of `order`, and its second child or 0. The first child comes right after it. @type {number[]} */
  #nodes = [];

  /** @param {{vertices: Float32Array, triangles: Uint32Array}} mesh */
  constructor({ vertices, triangles }) {
    this.#vertices = vertices;
    this.#triangles = triangles;
    this.#order = new Uint32Array(triangles.length / 3).map((_, index) => index);
    const middles = new Float32Array(triangles.length);
    for (let corner = 0; corner < triangles.length; corner++) {
      for (let axis = 0; axis < 3; axis++)
        middles[corner - (corner % 3) + axis] += vertices[triangles[corner] * 3 + axis] / 3;
    }
    this.#split(0, this.#order.length, middles, 0);
  }

  /** @param {number} from @param {number} to @param {Float32Array} middles @param {number} depth */
  #split(from, to, middles, depth) {
    const [order, node] = [this.#order, this.#nodes.length / 3];
    const box = [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];
    for (let index = from * 3; index < to * 3; index++) {
      const vertex = this.#triangles[order[Math.floor(index / 3)] * 3 + (index % 3)] * 3;
      for (let axis = 0; axis < 3; axis++) {
        box[axis] = Math.min(box[axis], this.#vertices[vertex + axis] - 1e-3);
        box[axis + 3] = Math.max(box[axis + 3], this.#vertices[vertex + axis] + 1e-3);
      }
    }
    this.#boxes.push(...box);
    this.#nodes.push(from, to, 0);
    if (to - from <= LEAF) return;
    const sides = [0, 1, 2].map((axis) => box[axis + 3] - box[axis]);
    const axis = sides.indexOf(Math.max(...sides));
    let [mean, cut] = [0, from];
    for (let index = from; index < to; index++) mean += middles[order[index] * 3 + axis] / (to - from);
    for (let index = from; index < to; index++) {
      if (middles[order[index] * 3 + axis] < mean) [order[cut++], order[index]] = [order[index], order[cut]];
    }
    if (cut === from || cut === to || depth > 40) cut = (from + to) >> 1;
    this.#split(from, cut, middles, depth + 1);
    this.#nodes[node * 3 + 2] = this.#nodes.length / 3;
    this.#split(cut, to, middles, depth + 1);
  }

  /** Metres to the first face, from either side, or `most`. @param {Vec3} from @param {Vec3} way A unit vector. @param {number} most */
  cast(from, way, most) {
    const [boxes, nodes, stack] = [this.#boxes, this.#nodes, [0]];
    const origin = [from.x, from.y, from.z];
    const inverse = [1 / (way.x || 1e-20), 1 / (way.y || 1e-20), 1 / (way.z || 1e-20)];
    this.triangle = -1;
    for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
      let enters = 0,
        leaves = most;
      for (let axis = 0; axis < 3; axis++) {
        const low = (boxes[node * 6 + axis] - origin[axis]) * inverse[axis],
          high = (boxes[node * 6 + axis + 3] - origin[axis]) * inverse[axis];
        enters = Math.max(enters, Math.min(low, high));
        leaves = Math.min(leaves, Math.max(low, high));
      }
      if (enters > leaves) continue;
      if (nodes[node * 3 + 2]) {
        stack.push(node + 1, nodes[node * 3 + 2]);
        continue;
      }
      for (let index = nodes[node * 3]; index < nodes[node * 3 + 1]; index++) {
        const metres = this.#meet(this.#order[index], from, way);
        if (metres >= 0 && metres < most) [most, this.triangle] = [metres, this.#order[index]];
      }
    }
    return most;
  }

  /** The height of the first face under a point, within some metres. @param {Vec3} at @param {number} metres */
  floor(at, metres) {
    const drop = this.cast(at, DOWN, metres);
    return drop < metres ? at.y - drop : null;
  }

  /** Metres along a ray to a triangle, or -1. @param {number} triangle @param {Vec3} from @param {Vec3} way */
  #meet(triangle, from, { x, y, z }) {
    const v = this.#vertices,
      a = this.#triangles[triangle * 3] * 3,
      b = this.#triangles[triangle * 3 + 1] * 3,
      c = this.#triangles[triangle * 3 + 2] * 3;
    const bx = v[b] - v[a], by = v[b + 1] - v[a + 1], bz = v[b + 2] - v[a + 2]; // prettier-ignore
    const cx = v[c] - v[a], cy = v[c + 1] - v[a + 1], cz = v[c + 2] - v[a + 2]; // prettier-ignore
    const fx = from.x - v[a], fy = from.y - v[a + 1], fz = from.z - v[a + 2]; // prettier-ignore
    const px = y * cz - z * cy, py = z * cx - x * cz, pz = x * cy - y * cx; // prettier-ignore
    const qx = fy * bz - fz * by, qy = fz * bx - fx * bz, qz = fx * by - fy * bx; // prettier-ignore
    const volume = bx * px + by * py + bz * pz;
    const toB = (fx * px + fy * py + fz * pz) / volume,
      toC = (x * qx + y * qy + z * qz) / volume;
    // A little over each edge, or a ray would slip between two triangles.
    return toB >= -1e-6 && toC >= -1e-6 && toB + toC <= 1 + 1e-6 ? (cx * qx + cy * qy + cz * qz) / volume : -1;
  }
}

/** Metres along a ray to an upright box that it starts outside, or Infinity. @param {Fixture} box @param {Vec3} from @param {Vec3} way */
export function castAtBox({ at, size, ahead }, from, way) {
  /** @param {number} x @param {number} y @param {number} z */
  const local = (x, y, z) => [x * ahead.z - z * ahead.x, y, x * ahead.x + z * ahead.z];
  const [origin, along] = [local(from.x - at.x, from.y - at.y - size.y / 2, from.z - at.z), local(way.x, way.y, way.z)];
  const spans = [size.x, size.y, size.z].map((side, axis) =>
    [-side / 2, side / 2].map((face) => (face - origin[axis]) / (along[axis] || 1e-20)),
  );
  const enters = Math.max(...spans.map((span) => Math.min(...span)));
  return enters >= 0 && spans.every((span) => Math.max(...span) >= enters) ? enters : Infinity;
}
