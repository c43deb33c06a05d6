// Builds a figure from balls, boxes and rods, each fixed to one bone.
import * as THREE from 'three';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';

/** @typedef {number[]} Triple */

/** In place of a colour: one that differs from one figure of a crowd to the next. */
export const [CLOTH, SKIN, HAIR] = ['cloth', 'skin', 'hair'];
/** A colour that shines in the dark. @param {string} colour */
export const glowing = (colour) => `*${colour}`;
export const GLOWS = 4;
/** Metres across under which a shape is left out of a far figure. */
const SPECK = 0.17;

export class Clay {
  /** By name. The first is the root. @type {Map<string, THREE.Object3D>} */
  bones = new Map([['root', new THREE.Object3D()]]);
  /** Where each turns. @type {Map<string, THREE.Vector3>} */
  pivots = new Map([['root', new THREE.Vector3()]]);
  /** @type {THREE.BufferGeometry[]} */
  #shapes = [];
  #bone = 0;
  #fine;

  /** @param {boolean} fine Or for far off. @param {number} unit Metres in one of its numbers. */
  constructor(fine, unit) {
    this.#fine = fine;
    this.unit = unit;
  }

  /** Adds a bone, to which the next shapes are fixed. @param {string} name @param {Triple} pivot */
  bone(name, pivot, parent = 'root') {
    const [bone, at] = [new THREE.Object3D(), new THREE.Vector3(...pivot).multiplyScalar(this.unit)];
    bone.userData.rest = at.clone().sub(this.pivots.get(parent) ?? at);
    this.bones.get(parent)?.add(bone);
    this.#bone = this.bones.size;
    this.bones.set(name, bone);
    this.pivots.set(name, at);
    return this;
  }

  /** @param {string} colour @param {Triple} at @param {Triple | number} radii @param {Triple} [turn] @param {number} [share] Of it, from the top. */
  ball(colour, at, radii, turn, share = 1) {
    const size = typeof radii === 'number' ? [radii, radii, radii] : radii;
    const isLarge = Math.max(...size) * this.unit > 0.15;
    const [around, down] = !this.#fine ? (isLarge ? [6, 3] : [4, 2]) : isLarge ? [14, 9] : [7, 5];
    const shape = new THREE.SphereGeometry(
      1,
      around,
      Math.max(Math.ceil(down * share), 2),
      0,
      2 * Math.PI,
      0,
      share * Math.PI,
    );
    return this.#add(shape, colour, at, size, turn, 2 * Math.max(...size));
  }

  /** A lump with flat faces. @param {string} colour @param {Triple} at @param {Triple} radii @param {Triple} [turn] */
  stone(colour, at, radii, turn) {
    const shape = this.#fine ? new THREE.DodecahedronGeometry() : new THREE.IcosahedronGeometry();
    shape.setIndex([...Array(shape.attributes.position.count).keys()]);
    return this.#add(shape, colour, at, radii, turn, 2 * Math.max(...radii));
  }

  /** @param {string} colour @param {Triple} at @param {Triple} size @param {Triple} [turn] */
  box(colour, at, size, turn) {
    return this.#add(new THREE.BoxGeometry(), colour, at, size, turn, Math.max(...size));
  }

  /** A cylinder or a cone. @param {string} colour @param {Triple} from @param {Triple} to @param {number} radius At `from`. */
  rod(colour, from, to, radius, tip = radius) {
    const [way, thick] = [new THREE.Vector3(...to).sub(new THREE.Vector3(...from)), Math.max(radius, tip) * this.unit];
    const [length, sides] = [way.length(), this.#fine ? (thick > 0.12 ? 14 : 7) : thick > 0.12 ? 6 : 3];
    const shape = new THREE.CylinderGeometry(tip, radius, length, sides, 1, !this.#fine && thick < 0.35).translate(
      0,
      length / 2,
      0,
    );
    shape.applyQuaternion(new THREE.Quaternion().setFromUnitVectors(THREE.Object3D.DEFAULT_UP, way.normalize()));
    return this.#add(shape, colour, from, [1, 1, 1], undefined, Math.max(length, thick > 0.35 ? Infinity : 0));
  }

  /** An upright ring, or the upper part of one. @param {string} colour @param {Triple} at @param {number} radius @param {number} thick @param {Triple} [turn] */
  ring(colour, at, radius, thick, turn, share = 1) {
    const shape = new THREE.TorusGeometry(radius, thick, this.#fine ? 6 : 3, this.#fine ? 14 : 5, 2 * Math.PI * share);
    return this.#add(shape.rotateZ(Math.PI * (0.5 - share)), colour, at, [1, 1, 1], turn, 4 * thick);
  }

  /** @param {THREE.BufferGeometry} shape @param {string} colour @param {Triple} at @param {Triple} size @param {Triple | undefined} turn @param {number} across */
  #add(shape, colour, [x, y, z], size, turn = [0, 0, 0], across) {
    const { unit } = this;
    if (!this.#fine && across * unit < SPECK) return this;
    shape
      .scale(size[0], size[1], size[2])
      .applyQuaternion(new THREE.Quaternion().setFromEuler(new THREE.Euler(turn[0], turn[1], turn[2])));
    shape.translate(x, y, z).scale(unit, unit, unit).deleteAttribute('uv');
    const dye = colour.startsWith('*') ? GLOWS : [CLOTH, SKIN, HAIR].indexOf(colour) + 1;
    const paint = new THREE.Color(dye === 0 || dye === GLOWS ? colour.replace('*', '') : '#fff').toArray();
    for (const [name, values] of Object.entries({
      color: paint,
      dye: [dye],
      joints: [this.#bone, 0, 0, 0],
      weights: [1, 0, 0, 0],
    })) {
      const all = new Float32Array(shape.attributes.position.count * values.length).map(
        (_, at) => values[at % values.length],
      );
      shape.setAttribute(name, new THREE.BufferAttribute(all, values.length));
    }
    this.#shapes.push(shape);
    return this;
  }

  geometry() {
    return mergeGeometries(this.#shapes);
  }
}
