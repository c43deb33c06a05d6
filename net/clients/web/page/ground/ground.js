// The painted map: square pieces that a worker makes as they come near, and one picture of it all.
import { EYE } from './raster.js';

/**
 * @import { Fixture, Scene, Terrain, Vec3 } from '../../client/src/index.js'
 * @import { Camera } from '../world/camera.js'
 * @import { Order, Painting } from './painter.js'
 */

/** Pixels along a piece's side. */
const PIECE = 256;
/** Pieces that are kept, unless the screen needs more. */
const KEPT = 120;
/** Orders with the worker at once. A longer queue would paint ground that the player has left. */
const ORDERS = 3;
/** Pixels along the longer side of the picture of the whole map. */
const OVERVIEW = 720;
/** Metres above the feet at which a covering storey is cut away. */
const HEAD = 2.2;
/** Metres round the player that are looked at for cover. */
const NEAR = 6;
/** Metres above the feet from which what stands south of the player is a cliff, and hides too much to be left. */
const CLIFF = 6;
const AROUND = [
  [NEAR, 0],
  [NEAR / 2, 0],
  [0, NEAR / 2],
  [0, NEAR],
].flatMap(([x, z]) => [
  [x, z],
  [-x, -z],
]);

/** The page's policy allows a script's address only from here. */
const workerAddress = (() => {
  const address = new URL('painter.js', import.meta.url).href;
  const { trustedTypes } = /** @type {any} */ (globalThis);
  return trustedTypes?.createPolicy('painter', { createScriptURL: () => address }).createScriptURL('') ?? address;
})();

export class Ground {
  /** @type {Painting | null} */
  overview = null;
  /** The height above which nothing is shown, so that a player under a roof can be seen. */
  cut = Infinity;
  /** Least recently shown first. @type {Map<string, Painting>} */
  #pieces = new Map();
  /** @type {Set<string>} */
  #ordered = new Set();
  #worker = new Worker(workerAddress, { type: 'module' });

  /** @param {Terrain} terrain @param {Scene} scene @param {Fixture[]} fixtures @param {string} look The map's `look.ground`. */
  constructor(terrain, { map, bounds: [low, high] }, fixtures, look) {
    this.terrain = terrain;
    this.map = map;
    this.look = look;
    const waters = fixtures.filter((fixture) => fixture.kind === 'water');
    this.#worker.postMessage({ mesh: terrain.mesh, walkable: terrain.walkable, look, waters });
    this.#worker.addEventListener('message', (/** @type {MessageEvent<Painting>} */ { data }) => {
      this.#ordered.delete(data.key);
      this.#pieces.get(data.key)?.image.close();
      if (data.key === 'overview') this.overview = data;
      else this.#pieces.set(data.key, data);
    });
    const v = low.z * EYE.squash - high.y * EYE.rise;
    const size = [high.x - low.x, high.z * EYE.squash - low.y * EYE.rise - v];
    const scale = OVERVIEW / Math.max(...size);
    const [width, height] = size.map((metres) => Math.max(Math.ceil(metres * scale), 1));
    this.#order({ key: 'overview', pane: { u: low.x, v, scale, width, height }, cut: Infinity });
  }

  /** Whether the worker has nothing left to paint. */
  get settled() {
    return this.#ordered.size === 0;
  }

  close() {
    this.#worker.terminate();
    for (const { image } of this.#pieces.values()) image.close();
  }

  /**
   * Cuts away what is over the player's head, or over ground close by: a door in a side wall shows no other way.
   * @param {Vec3} at
   */
  uncover(at) {
    const around = AROUND.map(([x, z]) => ({ x: at.x + x, z: at.z + z }));
    const places = [at, ...around.filter((place) => this.terrain.storeys(place).some((y) => Math.abs(y - at.y) < 0.7))];
    const south = [1, NEAR / 2, NEAR].map((z) => ({ x: at.x, z: at.z + z }));
    const isRoofed = this.#covers(places, at.y + HEAD) && this.#covers(this.#reachable(at, places), at.y + HEAD);
    const isCovered = isRoofed || this.#covers(south, at.y + CLIFF);
    this.cut = isCovered ? Math.round((at.y + HEAD) * 2) / 2 : Infinity;
  }

  /** A mesh's ground may go on inside a rock, which is no roof. @param {Vec3} at @param {{x: number, z: number}[]} places */
  #reachable(at, places) {
    const from = this.terrain.locate(at, NEAR);
    return places.filter((place) => {
      const to = this.terrain.locate({ ...place, y: at.y }, 1);
      return place === at || !from || !to || this.terrain.path(from, to).complete;
    });
  }

  /** The highest ground close by that one who is in the air has come up to. @param {Vec3} at */
  storeyReached(at) {
    const floors = [[0, 0], ...AROUND].flatMap(([x, z]) => this.terrain.storeys({ x: at.x + x, z: at.z + z }));
    const reached = floors.filter((y) => y <= at.y + HEAD);
    return reached.length > 0 ? Math.max(...reached) : at.y;
  }

  /** Whether anything is above a height at any of some places. @param {{x: number, z: number}[]} places @param {number} height */
  #covers(places, height) {
    const { vertices: v, triangles } = this.terrain.mesh;
    const middle = places[0].x;
    for (let corner = 0; corner < triangles.length; corner += 3) {
      const a = triangles[corner] * 3,
        b = triangles[corner + 1] * 3,
        c = triangles[corner + 2] * 3;
      if (Math.min(v[a], v[b], v[c]) > middle + NEAR || Math.max(v[a], v[b], v[c]) < middle - NEAR) continue;
      const bx = v[b] - v[a],
        bz = v[b + 2] - v[a + 2],
        cx = v[c] - v[a],
        cz = v[c + 2] - v[a + 2];
      for (const { x, z } of places) {
        const toB = ((x - v[a]) * cz - (z - v[a + 2]) * cx) / (bx * cz - bz * cx);
        const toC = (bx * (z - v[a + 2]) - bz * (x - v[a])) / (bx * cz - bz * cx);
        const y = v[a + 1] + toB * (v[b + 1] - v[a + 1]) + toC * (v[c + 1] - v[a + 1]);
        if (toB >= 0 && toC >= 0 && toB + toC <= 1 && y > height) return true;
      }
    }
    return false;
  }

  /** The height of what is shown at a point of the screen, or -Infinity. @param {Camera} camera @param {number} x @param {number} y */
  heightAt(camera, x, y) {
    const [across, down] = [Math.floor(x + camera.left), Math.floor(y + camera.top)];
    const piece = this.#pieces.get(`${camera.scale},${Math.floor(across / PIECE)},${Math.floor(down / PIECE)}`);
    return piece?.heights[(down & (PIECE - 1)) * PIECE + (across & (PIECE - 1))] ?? -Infinity;
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera */
  draw(context, camera) {
    const { left, top, width, height, scale } = camera;
    const wanted = [];
    let count = 0;
    // One ring beyond the screen is painted ahead.
    for (let row = Math.floor(top / PIECE) - 1; row <= (top + height) / PIECE + 1; row++) {
      for (let column = Math.floor(left / PIECE) - 1; column <= (left + width) / PIECE + 1; column++, count++) {
        const [key, x, y] = [`${scale},${column},${row}`, column * PIECE - left, row * PIECE - top];
        const pane = { u: (column * PIECE) / scale, v: (row * PIECE) / scale, scale, width: PIECE, height: PIECE };
        const piece = this.#pieces.get(key);
        const away = Math.hypot(x + (PIECE - width) / 2, y + (PIECE - height) / 2);
        if (piece?.cut !== this.cut && !this.#ordered.has(key)) wanted.push({ key, pane, cut: this.cut, away });
        if (piece) {
          this.#pieces.delete(key);
          this.#pieces.set(key, piece);
          context.drawImage(piece.image, x, y);
        } else if (this.overview) {
          const { image, pane: whole } = this.overview;
          const side = (PIECE * whole.scale) / scale;
          context.drawImage(
            image,
            (pane.u - whole.u) * whole.scale,
            (pane.v - whole.v) * whole.scale,
            side,
            side,
            x,
            y,
            PIECE,
            PIECE,
          );
        }
      }
    }
    wanted.sort((a, b) => a.away - b.away);
    for (const order of wanted.slice(0, Math.max(ORDERS - this.#ordered.size, 0))) this.#order(order);
    for (const [key, { image }] of this.#pieces) {
      if (this.#pieces.size <= Math.max(KEPT, count * 1.5)) break;
      image.close();
      this.#pieces.delete(key);
    }
  }

  /** @param {Order} order */
  #order(order) {
    this.#ordered.add(order.key);
    this.#worker.postMessage(order);
  }
}
