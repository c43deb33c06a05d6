// Tufts of grass and flowers round the player, on land that has the look `grass`.
import * as THREE from 'three';
import { surfaceAt } from '../../client/src/index.js';
import { LAND } from '../ground/surfaces.js';
import { bareness, hash, noise } from '../ground/textures.js';

/**
 * @import { Fixture, Vec3 } from '../../client/src/index.js'
 * @import { Rays } from './rays.js'
 */

/** Metres to the furthest, between two, and that the player goes before they are planted again. */
const [REACH, APART, STEP] = [30, 0.9, 4];
const MOST = Math.ceil(((2 * REACH) / APART + 2) ** 2);
const PETALS = ['#f7f3e3', '#f6d64a', '#e98bb5', '#9db8f5'].map((colour) => new THREE.Color(colour));
const GREENS = ['#5a9a44', '#86b952'].map((colour) => new THREE.Color(colour));

/** Triangles that are lit as the ground is, from both sides. @param {number[]} corners */
function sprigs(corners) {
  const geometry = new THREE.BufferGeometry().setAttribute('position', new THREE.Float32BufferAttribute(corners, 3));
  const up = corners.map((_, index) => Number(index % 3 === 1));
  geometry.setAttribute('normal', new THREE.Float32BufferAttribute(up, 3));
  geometry.setIndex(
    Array.from({ length: corners.length / 9 }, (_, at) => [0, 1, 2, 2, 1, 0].map((i) => at * 3 + i)).flat(),
  );
  const mesh = new THREE.InstancedMesh(geometry, new THREE.MeshLambertMaterial(), MOST);
  mesh.setColorAt(0, GREENS[0]);
  return Object.assign(mesh, { count: 0, frustumCulled: false, receiveShadow: true, renderOrder: 2 });
}

/** @param {number} count @param {(sin: number, cos: number, index: number) => number[]} triangle */
const fan = (count, triangle) =>
  Array.from({ length: count }, (_, at) =>
    triangle(Math.sin((at * 6.28) / count), Math.cos((at * 6.28) / count), at),
  ).flat();

export class Tufts {
  group = new THREE.Group();
  #blades = sprigs(
    fan(4, (s, c, at) => [
      0.04 * (s + c),
      0,
      0.04 * (c - s),
      0.04 * (s - c),
      0,
      0.04 * (c + s),
      0.16 * s,
      0.22 + 0.04 * at,
      0.16 * c,
    ]),
  );
  #flowers = sprigs(
    fan(5, (s, c) => [
      0,
      0.24,
      0,
      0.07 * s + 0.04 * c,
      0.29,
      0.07 * c - 0.04 * s,
      0.07 * s - 0.04 * c,
      0.29,
      0.07 * c + 0.04 * s,
    ]),
  );
  #centre = new THREE.Vector3(Infinity, 0, 0);
  #rays;
  #kinds;
  #fixtures;

  /** @param {Rays} rays @param {Uint8Array} kinds Of each triangle. @param {Fixture[]} fixtures */
  constructor(rays, kinds, fixtures) {
    this.#rays = rays;
    this.#kinds = kinds;
    this.#fixtures = fixtures;
    this.group.add(this.#blades, this.#flowers);
  }

  /** @param {Vec3} player */
  follow(player) {
    if (this.#centre.distanceTo(player) < STEP) return;
    this.#centre.copy(player);
    const [blades, flowers, tuft, green] = [this.#blades, this.#flowers, new THREE.Object3D(), new THREE.Color()];
    blades.count = flowers.count = 0;
    for (let column = Math.floor((player.x - REACH) / APART); column * APART < player.x + REACH; column++) {
      for (let row = Math.floor((player.z - REACH) / APART); row * APART < player.z + REACH; row++) {
        const [x, z, luck] = [
          (column + hash(column, row)) * APART,
          (row + hash(row, column)) * APART,
          hash(column + 9, row),
        ];
        // They shrink towards the edge, so that none appears at once.
        const size = Math.min((REACH - Math.hypot(x - player.x, z - player.z)) / 10, 1);
        if (size <= 0 || luck > noise(x / 4, z / 4) || bareness(x, z) > 0.1) continue;
        const y = this.#rays.floor({ x, y: player.y + 20, z }, 40);
        if (y === null || this.#kinds[this.#rays.triangle] !== LAND || surfaceAt(this.#fixtures, { x, y, z }) !== null)
          continue;
        tuft.position.set(x, y, z);
        tuft.rotation.y = luck * 90;
        tuft.scale.setScalar(size * (0.7 + 0.6 * hash(column, row + 5)));
        tuft.updateMatrix();
        blades.setColorAt(blades.count, green.lerpColors(GREENS[0], GREENS[1], noise(x / 7, z / 7)));
        blades.setMatrixAt(blades.count++, tuft.matrix);
        if (luck > 0.09) continue;
        flowers.setColorAt(flowers.count, PETALS[Math.floor(noise(x / 5, z / 5 + 40) * PETALS.length)]);
        flowers.setMatrixAt(flowers.count++, tuft.matrix);
      }
    }
    for (const { instanceMatrix, instanceColor } of [blades, flowers]) {
      instanceMatrix.needsUpdate = true;
      if (instanceColor) instanceColor.needsUpdate = true;
    }
  }
}
