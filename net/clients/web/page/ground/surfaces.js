// A baked terrain has no materials, so they are guessed from its shape.
import { EYE } from './raster.js';

/** @import { Mesh } from './raster.js' */

export const [LAND, FLOOR, CAP, WALL, UNDERSIDE, WATER] = [0, 1, 2, 3, 4, 5];

/** Faces whose normals rise less than this are walls. */
const STEEP = 0.35;
/** Square metres up to which a floor with no underside is taken for the top of a block. */
const PLATFORM = 50;
/** Metres that every side of a floor goes down for it to be the top of a rock. */
const ROCK = 4.5;
/** Square metres from which a floor with no sides is a part of the land that the mesh has not joined to it. */
const FIELD = 400;
const LIGHT = [-0.52, 0.8, -0.3];

/** @param {number[]} normal */
const lightOf = ([x, y, z]) => 0.3 + (0.88 * (x * LIGHT[0] + y * LIGHT[1] + z * LIGHT[2])) / Math.hypot(x, y, z);

/**
 * The largest connected sheet that faces up is the land. Other tops are floors if they can be stood on, or else
 * the caps of walls. A floor with tall sides all round is land too, on top of a rock.
 * @param {Mesh} mesh @param {Uint8Array} walkable
 */
export function classify({ vertices, triangles }, walkable) {
  const count = triangles.length / 3;
  const kinds = new Uint8Array(count);
  const normals = new Float32Array(count * 3);
  const lows = new Float32Array(count);
  const welded = weld(vertices);
  const sheets = Uint32Array.from(kinds, (_, triangle) => triangle);
  /** @param {number} triangle */
  const sheetOf = (triangle) => {
    while (sheets[triangle] !== triangle) triangle = sheets[triangle] = sheets[sheets[triangle]];
    return triangle;
  };

  /** @type {Map<number, number>} */
  const edges = new Map();
  /** @param {number} from @param {number} to */
  const edge = (from, to) => Math.min(from, to) * vertices.length + Math.max(from, to);
  /** @param {number} triangle */
  const cornersOf = (triangle) =>
    Array.from(triangles.subarray(triangle * 3, triangle * 3 + 3), (vertex) => welded[vertex]);
  for (let triangle = 0; triangle < count; triangle++) {
    const corners = cornersOf(triangle);
    const [a, b, c] = corners.map((vertex) => vertices.subarray(vertex * 3, vertex * 3 + 3));
    const normal = [1, 2, 0].map((i) => {
      const k = (i + 1) % 3;
      return (b[i] - a[i]) * (c[k] - a[k]) - (b[k] - a[k]) * (c[i] - a[i]);
    });
    normals.set(normal, triangle * 3);
    lows[triangle] = Math.min(a[1], b[1], c[1]);
    if (normal[1] <= STEEP * Math.hypot(...normal)) {
      kinds[triangle] = normal[1] * EYE.squash + normal[2] * EYE.rise > 0 ? WALL : UNDERSIDE;
      continue;
    }
    for (const [index, from] of corners.entries()) {
      const key = edge(from, corners[(index + 1) % 3]);
      sheets[sheetOf(triangle)] = sheetOf(edges.get(key) ?? triangle);
      edges.set(key, triangle);
    }
  }

  const [areas, stood] = [new Float32Array(count), new Uint8Array(count)];
  for (let triangle = 0; triangle < count; triangle++) {
    if (kinds[triangle] >= WALL) continue;
    areas[sheetOf(triangle)] += normals[triangle * 3 + 1];
    stood[sheetOf(triangle)] |= walkable[triangle];
  }
  const largest = areas.reduce((most, area) => Math.max(most, area), 0);
  // For each sheet, the least that a side of it goes down; and for each vertex of a side, that sheet.
  const [drops, under] = [new Float32Array(count), new Int32Array(welded.length).fill(-1)];
  for (let triangle = 0; triangle < count; triangle++) {
    const corners = kinds[triangle] >= WALL ? cornersOf(triangle) : [];
    for (const [index, from] of corners.entries()) {
      const to = corners[(index + 1) % 3];
      const top = edges.get(edge(from, to));
      const drop = Math.max(vertices[from * 3 + 1], vertices[to * 3 + 1]) - lows[triangle];
      if (top === undefined || drop === 0) continue;
      drops[sheetOf(top)] = Math.min(drops[sheetOf(top)] || Infinity, drop);
      for (const corner of corners) under[corner] = sheetOf(top);
    }
  }
  /** @param {number} sheet */
  const isRock = (sheet) => drops[sheet] >= ROCK && stood[sheet] === 1 && areas[sheet] <= largest / 3;
  const rocks = kinds.map((kind, triangle) =>
    Number(kind < WALL ? isRock(sheetOf(triangle)) : cornersOf(triangle).every((corner) => isRock(under[corner]))),
  );

  const smooth = new Float32Array(vertices.length);
  for (let triangle = 0; triangle < count; triangle++) {
    const sheet = sheetOf(triangle);
    const isLand = areas[sheet] > largest / 3 || rocks[triangle] || (drops[sheet] === 0 && areas[sheet] / 2 > FIELD);
    if (kinds[triangle] < WALL) kinds[triangle] = isLand ? LAND : stood[sheet] ? FLOOR : CAP;
    for (let part = 0; part < 9 && kinds[triangle] === LAND; part++) {
      smooth[welded[triangles[triangle * 3 + Math.floor(part / 3)]] * 3 + (part % 3)] +=
        normals[triangle * 3 + (part % 3)];
    }
  }

  const lights = Float32Array.from(triangles, (vertex, corner) => {
    const triangle = Math.floor(corner / 3);
    const [from, at] = kinds[triangle] === LAND ? [smooth, welded[vertex] * 3] : [normals, triangle * 3];
    return kinds[triangle] >= WALL
      ? 0.8 + 0.25 * lightOf([...from.subarray(at, at + 3)])
      : lightOf([...from.subarray(at, at + 3)]);
  });
  // Where the cut passes under a wall's cap or a small platform, it opens a solid. Under a wide floor is a room.
  const solids = kinds.map((kind, triangle) => {
    const level = normals[triangle * 3] === 0 && normals[triangle * 3 + 2] === 0;
    return Number(
      kind === WALL ||
        (kind === LAND && rocks[triangle] === 1) ||
        (kind === CAP && level) ||
        (kind === FLOOR && areas[sheetOf(triangle)] / 2 < PLATFORM),
    );
  });
  return { kinds, lights, lows, solids, rocks };
}

/** For each vertex, the first that is at the same place. @param {Float32Array} vertices */
function weld(vertices) {
  /** @type {Map<string, number>} */
  const firsts = new Map();
  return Uint32Array.from({ length: vertices.length / 3 }, (_, vertex) => {
    const key = vertices.subarray(vertex * 3, vertex * 3 + 3).join();
    if (!firsts.has(key)) firsts.set(key, vertex);
    return firsts.get(key) ?? vertex;
  });
}
