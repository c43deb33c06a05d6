// All the figures of one rig at one level of detail: a draw call for each of its materials.
import * as THREE from 'three';

/** @import { Part } from './rig.js' */

/** Numbers for each instance. */
const SIZES = { instanceMatrix: 16, playing: 3, style: 2 };

export class Batch {
  group = new THREE.Group();
  /** Of one figure. */
  triangles = 0;
  #count = 0;
  #room = 0;
  /** @type {Record<string, THREE.InstancedBufferAttribute>} */
  #buffers = {};
  #meshes;

  /** @param {Part[]} parts */
  constructor(parts) {
    this.#meshes = parts.map(({ geometry, material }) => {
      this.triangles += (geometry.index?.count ?? 0) / 3;
      const mesh = new THREE.InstancedMesh(geometry, material, 0);
      return Object.assign(mesh, { frustumCulled: false, receiveShadow: true, renderOrder: 2 });
    });
    this.group.add(...this.#meshes);
  }

  /** @param {THREE.Matrix4} matrix @param {number[]} playing @param {number} variant @param {number} opacity */
  add(matrix, playing, variant, opacity) {
    if (this.#count === this.#room) this.#grow();
    const [buffers, at] = [this.#buffers, this.#count++];
    matrix.toArray(buffers.instanceMatrix.array, at * 16);
    buffers.playing.array.set(playing, at * 3);
    buffers.style.setXY(at, variant, opacity);
  }

  /** Shows those that were added since the last call. */
  flush() {
    this.group.visible = this.#count > 0;
    for (const mesh of this.#meshes) mesh.count = this.#count;
    for (const buffer of this.#count > 0 ? Object.values(this.#buffers) : []) buffer.needsUpdate = true;
    this.#count = 0;
  }

  #grow() {
    this.#room = Math.max(this.#room * 4, 16);
    for (const [name, size] of Object.entries(SIZES)) {
      const values = new Float32Array(this.#room * size);
      values.set(this.#buffers[name]?.array ?? []);
      this.#buffers[name] = new THREE.InstancedBufferAttribute(values, size).setUsage(THREE.DynamicDrawUsage);
    }
    for (const mesh of this.#meshes) {
      // This frees the old buffers. What is still needed is sent again.
      mesh.dispose();
      mesh.geometry.dispose();
      mesh.instanceMatrix = this.#buffers.instanceMatrix;
      mesh.geometry.setAttribute('playing', this.#buffers.playing).setAttribute('style', this.#buffers.style);
    }
  }
}
