// What a crowd has many of, each sort in one draw call: shadows under feet, and the glow of missiles.
import * as THREE from 'three';
import { LIFTED, ON_GROUND } from './marks.js';

/** @import { Vec3 } from '../../client/src/index.js' */

/** Of each sort at once. */
const MOST = 4096;

class Specks {
  #geometry = new THREE.InstancedBufferGeometry();
  /** A place and a radius; a colour and an opacity. */
  #data = new THREE.InstancedInterleavedBuffer(new Float32Array(MOST * 8), 8).setUsage(THREE.DynamicDrawUsage);

  /** @param {string} placing Sets `gl_Position`. @param {string} colouring @param {THREE.ShaderMaterialParameters} options @param {number} renderOrder */
  constructor(placing, colouring, options, renderOrder) {
    const square = new THREE.PlaneGeometry(2, 2);
    this.#geometry.setIndex(square.index).setAttribute('position', square.attributes.position);
    this.#geometry.setAttribute('spot', new THREE.InterleavedBufferAttribute(this.#data, 4, 0));
    this.#geometry.setAttribute('paint', new THREE.InterleavedBufferAttribute(this.#data, 4, 4));
    const material = new THREE.ShaderMaterial({
      vertexShader: `attribute vec4 spot, paint; varying vec2 at; varying vec4 tint; ${LIFTED}
        void main() { at = position.xy; tint = paint; ${placing} }`,
      fragmentShader: `varying vec2 at; varying vec4 tint;
        void main() { float away = length(at); ${colouring}
        #include <colorspace_fragment>
        }`,
      ...options,
    });
    this.mesh = Object.assign(new THREE.Mesh(this.#geometry, material), { frustumCulled: false, renderOrder });
    this.clear();
  }

  clear() {
    this.#geometry.instanceCount = 0;
    this.#data.needsUpdate = true;
  }

  /** @param {Vec3} at @param {number} radius @param {THREE.Color} colour @param {number} opacity */
  add({ x, y, z }, radius, { r, g, b }, opacity) {
    if (this.#geometry.instanceCount < MOST)
      this.#data.array.set([x, y, z, radius, r, g, b, opacity], 8 * this.#geometry.instanceCount++);
  }
}

export const shadows = () =>
  new Specks(
    'gl_Position = lifted(viewMatrix * vec4(spot.xyz + vec3(at.x, 0.04, at.y) * spot.w, 1.0));',
    'gl_FragColor = vec4(tint.rgb, tint.a * (1.0 - smoothstep(0.45, 1.0, away)));',
    ON_GROUND,
    1,
  );

export const glows = () =>
  new Specks(
    'gl_Position = projectionMatrix * (viewMatrix * vec4(spot.xyz, 1.0) + vec4(at * spot.w, 0.0, 0.0));',
    'gl_FragColor = vec4(tint.rgb + tint.a * (1.0 - smoothstep(0.0, 0.4, away)), tint.a * (1.0 - smoothstep(0.3, 1.0, away)));',
    { transparent: true, depthWrite: false },
    4,
  );
