// A baked map: where an avatar can walk, and how high the ground is there.
import { adopt, answer, core, give } from './core.js';

/**
 * @import { Reader, Vec3 } from './bytes.js'
 * @import { Point } from './geometry.js'
 * @typedef {{position: Vec3, polygon: number}} Spot A place on the ground. Its `polygon` tells storeys apart.
 * @typedef {{vertices: Float32Array, triangles: Uint32Array}} Mesh Three numbers for each vertex and each triangle.
 */

/** @param {Reader} reader @returns {Spot} */
export const readSpot = (reader) => ({ position: reader.vec3(), polygon: reader.varint() });
/** @param {Spot} spot */
const numbers = ({ position: { x, y, z }, polygon }) => [x, y, z, polygon];

export class Terrain {
  /** @type {{mesh: Mesh, walkable: Uint8Array} | undefined} */
  #drawing;

  /** @param {Uint8Array} bytes The baked format. */
  constructor(bytes) {
    give(bytes);
    /** Its number in the core. @readonly */
    this.number = adopt(this, 'terrain_free', answer(core().terrain_new()));
  }

  /** The level's triangles, to draw. */
  get mesh() {
    return this.#unpack().mesh;
  }

  /** For each triangle, 1 if it can be stood on. */
  get walkable() {
    return this.#unpack().walkable;
  }

  /**
   * Moves along a heading, sliding along walls. It gives the same bits as the server's step.
   * @param {Spot} from @param {number} heading @param {number} metres
   */
  step(from, heading, metres) {
    return readSpot(answer(core().terrain_step(this.number, ...numbers(from), heading, metres)));
  }

  /** Moves by so much in x and z, sliding along walls. @param {Spot} from @param {Point} delta */
  slide(from, { x, z }) {
    return readSpot(answer(core().terrain_slide(this.number, ...numbers(from), x, z)));
  }

  /** The nearest spot within `reach` metres of a point. @param {Vec3} point @param {number} reach */
  locate({ x, y, z }, reach) {
    const reader = answer(core().terrain_locate(this.number, x, y, z, reach));
    return reader.option(() => readSpot(reader));
  }

  /** The heights of the ground on every storey at a point, lowest first. @param {Point} at */
  storeys({ x, z }) {
    const reader = answer(core().terrain_storeys(this.number, x, z));
    return reader.list(() => reader.f32());
  }

  /**
   * A way to a goal: go straight to each corner in turn. An incomplete one leads as near as can be walked.
   * @param {Spot} from @param {Spot} to @returns {{corners: Vec3[], complete: boolean}}
   */
  path(from, to) {
    const reader = answer(core().terrain_path(this.number, ...numbers(from), ...numbers(to)));
    return { corners: reader.list(() => reader.vec3()), complete: reader.bool() };
  }

  #unpack() {
    if (this.#drawing) return this.#drawing;
    const reader = answer(core().terrain_mesh(this.number));
    const next = () => reader.bytes().slice();
    const mesh = { vertices: new Float32Array(next().buffer), triangles: new Uint32Array(next().buffer) };
    return (this.#drawing = { mesh, walkable: next() });
  }
}
