// Draws a mesh's triangles into a depth buffer. It runs in the painter's worker, so any machine can afford it.

/**
 * @typedef {{vertices: Float32Array, triangles: Uint32Array}} Mesh
 * @typedef {object} Lens A point is seen at u = x + y * lean and v = z * squash - y * rise. The higher one is in front.
 * @property {number} lean
 * @property {number} squash
 * @property {number} rise
 * @typedef {{u: number, v: number, scale: number, width: number, height: number}} Pane Its corner in metres, and pixels.
 */

/** The player looks down from the south. @type {Lens} */
export const EYE = { lean: 0, squash: 0.85, rise: 0.6 };
/** The sun stands in the west, a little to the north. @type {Lens} */
export const SUN = { lean: 0.45, squash: 1, rise: -0.22 };

/** @type {Lens} */
export const ZENITH = { lean: 0, squash: 1, rise: 0 };

/** For each pixel: a height, the triangle at it (-1 for none), and that triangle's light there. */
export class Layer {
  /** @param {number} pixels @param {number} y */
  constructor(pixels, y) {
    this.y = new Float32Array(pixels).fill(y);
    this.triangle = new Int32Array(pixels).fill(-1);
    this.light = new Float32Array(pixels);
  }
}

/**
 * Finds what is highest below a cut, and what is lowest above it.
 * @param {Mesh} mesh @param {Float32Array} lights For each corner of each triangle.
 * @param {Lens} lens @param {Pane} pane @param {number} cut
 */
export function rasterise({ vertices, triangles }, lights, lens, pane, cut) {
  const { width, height, scale } = pane;
  const below = new Layer(width * height, -Infinity);
  const above = new Layer(cut === Infinity ? 0 : width * height, Infinity);
  /** @param {number} at */
  const column = (at) => (vertices[at] + vertices[at + 1] * lens.lean - pane.u) * scale - 0.5;
  /** @param {number} at */
  const row = (at) => (vertices[at + 2] * lens.squash - vertices[at + 1] * lens.rise - pane.v) * scale - 0.5;

  for (let corner = 0; corner < triangles.length; corner += 3) {
    const a = triangles[corner] * 3,
      b = triangles[corner + 1] * 3,
      c = triangles[corner + 2] * 3;
    const ax = column(a),
      bx = column(b),
      cx = column(c);
    const left = Math.max(Math.ceil(Math.min(ax, bx, cx)), 0),
      right = Math.min(Math.max(ax, bx, cx), width - 1);
    if (left > right) continue;
    const ay = row(a),
      by = row(b),
      cy = row(c);
    const top = Math.max(Math.ceil(Math.min(ay, by, cy)), 0),
      bottom = Math.min(Math.max(ay, by, cy), height - 1);
    const area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
    if (Math.abs(area) < 1e-6) continue;

    const floor = vertices[a + 1],
      toB = vertices[b + 1] - floor,
      toC = vertices[c + 1] - floor;
    const light = lights[corner],
      lightB = lights[corner + 1] - light,
      lightC = lights[corner + 2] - light;
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const u = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area;
        const v = ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / area;
        if (u < -1e-6 || v < -1e-6 || u + v > 1 + 1e-6) continue;
        const pixel = y * width + x,
          level = floor + u * toB + v * toC;
        const layer = level <= cut ? below : above;
        // Of two faces in one plane the later wins everywhere, so that they do not speckle.
        if (level <= cut ? level < below.y[pixel] - 1e-3 : level > above.y[pixel]) continue;
        layer.y[pixel] = level;
        layer.triangle[pixel] = corner / 3;
        layer.light[pixel] = light + u * lightB + v * lightC;
      }
    }
  }
  return { below, above };
}
