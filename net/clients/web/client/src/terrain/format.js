// The baked format, which docs/maps.md describes.
import { Malformed, Reader } from '../bytes.js';

/**
 * @import { Vec3 } from '../bytes.js'
 * @import { Point } from './plane.js'
 * @typedef {{start: Point, end: Point, across: number}} Edge `across` is the neighbouring polygon, or WALL.
 * @typedef {{level: number, edges: Edge[], ground: number[]}} Polygon It is convex, and stands on the `ground` triangles.
 * @typedef {{vertices: Float32Array, triangles: Uint32Array}} Mesh Three numbers for each vertex and each triangle.
 * @typedef {{halfWidth: number, depth: number}} Cracks
 */

export const WALL = 0xffff_ffff;
const VERSION = 1;
const CHECKSUM_BYTES = 8;

/** The checksum is not read: the hash by which a terrain is fetched covers it. @param {Uint8Array} bytes */
export function readBaked(bytes) {
  if (String.fromCharCode(...bytes.subarray(1, 8)) !== 'terrain') throw new Malformed('it is not a baked terrain');
  if (bytes[0] !== VERSION) {
    throw new Malformed(`the terrain's format is version ${bytes[0]}, and this client reads version ${VERSION}`);
  }
  const reader = new Reader(bytes.subarray(8, -CHECKSUM_BYTES));
  /** @param {number} count @param {string} what */
  const index = (count, what, value = reader.varint()) => {
    if (value >= count) throw new Malformed(`the terrain names a ${what} that does not exist`);
    return value;
  };
  const triples = () => {
    const length = reader.varint() * 3;
    if (length > reader.left) throw new Malformed('the terrain is cut short');
    return { length };
  };
  const vertices = Float32Array.from(triples(), () => reader.f32());
  const triangles = Uint32Array.from(triples(), () => index(vertices.length / 3, 'vertex'));
  const cracks = { halfWidth: reader.f32(), depth: reader.f32() };
  const polygons = reader.list(() => {
    // Its tile matters only to the server's searches.
    reader.varint(16);
    reader.varint(16);
    const level = reader.f32();
    const corners = reader.list(() => ({ start: { x: reader.f32(), z: reader.f32() }, across: reader.varint() }));
    if (corners.length < 3) throw new Malformed('a polygon of the terrain has too few corners');
    const edges = corners.map((corner, at) => ({ ...corner, end: corners[(at + 1) % corners.length].start }));
    return { level, edges, ground: reader.list(() => index(triangles.length / 3, 'triangle')) };
  });
  reader.end();
  for (const { edges } of polygons) {
    for (const { across } of edges) if (across !== WALL) index(polygons.length, 'polygon', across);
  }
  return { mesh: { vertices, triangles }, cracks, polygons };
}

/** @param {Mesh} mesh @param {number} triangle @returns {Vec3[]} */
export function cornersOf({ vertices, triangles }, triangle) {
  return Array.from(triangles.subarray(triangle * 3, triangle * 3 + 3), (vertex) => ({
    x: vertices[vertex * 3],
    y: vertices[vertex * 3 + 1],
    z: vertices[vertex * 3 + 2],
  }));
}
