// The colour of each kind of surface at a point. A texture writes to `colour`, since it runs for every pixel.

/**
 * @typedef {(x: number, y: number, z: number) => void} Texture
 * @typedef {{land: Texture, indoors: Texture, floor: Texture, cap: Texture, wall: Texture, plants: boolean}} Theme
 */

export const colour = new Float32Array(3);

/** A number from 0 to 1 for a pair of integers. @param {number} a @param {number} b */
export function hash(a, b) {
  let mixed = Math.imul(a, 0x2c1b3c6d) ^ Math.imul(b + 0x51ed, 0x297a2d39);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x6f4f2a45);
  return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
}

/** @param {number} x @param {number} z */
export function noise(x, z) {
  const column = Math.floor(x),
    row = Math.floor(z);
  const u = ease(x - column),
    v = ease(z - row);
  const near = hash(column, row) * (1 - u) + hash(column + 1, row) * u;
  return near * (1 - v) + (hash(column, row + 1) * (1 - u) + hash(column + 1, row + 1) * u) * v;
}

/** @param {number} share */
function ease(share) {
  return share <= 0 ? 0 : share >= 1 ? 1 : share * share * (3 - 2 * share);
}

/** Moves the colour towards another. @param {number} rgb @param {number} share */
export function blend(rgb, share = 1) {
  colour[0] += ((rgb >> 16) - colour[0]) * share;
  colour[1] += (((rgb >> 8) & 255) - colour[1]) * share;
  colour[2] += ((rgb & 255) - colour[2]) * share;
}

/** How bare the grass is worn, from 0 to 1. @param {number} x @param {number} z */
export function bareness(x, z) {
  return ease(
    (noise(x / 9 + 3.3, z / 9 + 7.1) + 0.16 * noise(x * 1.1, z * 1.1) + 0.05 * noise(x * 5, z * 5) - 0.91) * 14,
  );
}

/** @type {Texture} */
function grass(x, y, z) {
  const grain = noise(x * 7, z * 4);
  blend(0x4c8a3f);
  blend(0x77ad4b, ease(noise(x / 7, z / 7) * 0.75 + noise(x / 1.7, z / 1.7) * 0.3));
  blend(0xb5c46a, ease(y / 10) * 0.8);
  blend(0xb39a68, bareness(x, z) * 0.92);
  blend(0x24451f, grain * 0.12);
  // Contour lines tell the height, which light alone hides from above.
  const off = Math.abs(y - Math.round(y));
  if (off < 0.014 && Math.abs(y) > 0.5) blend(0x2c4d22, 0.26);
}

/**
 * Rows of blocks, each with its own tint, a lit top edge and a dark joint.
 * @param {number} along @param {number} across @param {number} length @param {number} depth
 * @param {number} dark @param {number} pale
 */
function masonry(along, across, length, depth, dark, pale) {
  const row = Math.floor(across / depth);
  const shifted = along / length + hash(row, 7);
  const column = Math.floor(shifted);
  const u = (shifted - column) * length,
    v = across - row * depth;
  blend(dark);
  blend(pale, hash(column, row) * 0.7 + noise(along * 3, across * 3) * 0.3);
  if (v < 0.12) blend(0xffffff, 0.09);
  blend(0x15121a, 0.42 * (1 - ease(Math.min(u, v, length - u, depth - v) / 0.05)));
}

/** @type {Texture} */
function paving(x, _, z) {
  masonry(x, z, 1.5, 1, 0xa39884, 0xc4b9a1);
  const ring = Math.hypot(x, z) % 12;
  if (ring > 5 && ring < 6) blend(0x9c5a45, 0.4);
  blend(0x6d8a4c, ease(noise(x / 3, z / 3) * 3 - 2.2) * 0.35);
}

/** @type {Texture} */
function slabs(x, _, z) {
  masonry(x, z, 1.6, 1.25, 0x3b3d4e, 0x555669);
  blend(0x3d5c4c, ease(noise(x / 2.5, z / 2.5) * 3 - 1.8) * 0.5);
  blend(0x12101c, noise(x / 7, z / 7) * 0.35);
}

/** Sand or snow, rippled by the wind. @param {number} dark @param {number} pale @returns {Texture} */
const drifts = (dark, pale) => (x, _, z) => {
  blend(dark);
  blend(pale, noise(x / 6, z / 6) * 0.7 + 0.15 + 0.15 * Math.sin(z * 5 + noise(x / 2, z / 2) * 9));
};

/** Layers of stone, with cracks across them. @param {number} along @param {number} across */
export function rock(along, across) {
  const layer = across * 1.3 + noise(along / 3, across / 2) * 1.6;
  const crack = along * 0.6 + hash(Math.floor(layer), 3) * 9 + noise(along, across * 2) * 0.4;
  blend(0x6f665c);
  blend(0x9c9080, hash(Math.floor(crack), Math.floor(layer)) * 0.6 + noise(along * 4, across * 5) * 0.3);
  blend(0x241f22, 0.5 * (1 - ease(Math.min(layer - Math.floor(layer), crack - Math.floor(crack)) / 0.09)));
}

/** Water over what `colour` holds. @param {number} x @param {number} z @param {number} depth Metres. */
export function water(x, z, depth) {
  blend(0x4fb0c9, 0.4 + 0.5 * ease(depth / 1.4));
  blend(0x1d5391, ease(depth / 5) * 0.9);
  const swell = noise(x / 1.6, z * 1.6) + 0.3 * noise(x * 1.5, z * 4);
  blend(0xd6f3ff, 0.3 * ease((swell - 0.98) * 12));
  blend(0xffffff, 0.7 * (1 - ease(depth / (0.05 + 0.08 * swell))));
}

/** @type {Omit<Theme, 'land' | 'plants'>} */
const TOWN = {
  indoors: (x, _, z) => masonry(x, z, 1.2, 1, 0x8f8372, 0xb0a48e),
  floor: (x, _, z) => masonry(x, z, 2.6, 0.42, 0x94653a, 0xb98952),
  cap: (x, _, z) => masonry(x, z + 0.02, 1.1, 1.04, 0xb3ad9d, 0xcfc9b8),
  wall: (x, y, z) => masonry(x + z, -y, 0.95, 0.62, 0x76726b, 0x9d978a),
};

/** By a map's `look.ground`. @type {Record<string, Theme>} */
export const THEMES = {
  grass: { ...TOWN, land: grass, plants: true },
  sand: { ...TOWN, land: drifts(0xcdb076, 0xe6d09c), plants: false },
  snow: { ...TOWN, land: drifts(0xc5d3e6, 0xf4f8fc), plants: false },
  paving: { ...TOWN, land: paving, plants: false },
  stone: {
    land: slabs,
    indoors: slabs,
    floor: (x, _, z) => masonry(x, z, 1, 1, 0x504a66, 0x6b6484),
    cap: (x, _, z) => masonry(x, z + 0.02, 1.1, 1.04, 0x6c6b80, 0x84839a),
    wall: (x, y, z) => masonry(x + z, -y, 0.95, 0.62, 0x2f2d40, 0x4b485f),
    plants: false,
  },
};
