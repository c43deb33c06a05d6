// The sky, the haze and the lights, by a map's `look.sky`.
import * as THREE from 'three';
import { NOISE } from './noise.js';

/** @import { Vec3 } from '../../client/src/index.js' */

/** Colours, each light with its strength, the way to the sun, and the metres at which haze begins and hides all. */
const DAY = {
  zenith: '#3b7fd9', horizon: '#c4dff2', cloud: '#ffffff', hills: '#6f9ab8', sun: '#fff1d6', ambient: '#d2e4ff', bounce: '#a39c80',
  sunlight: 2.1, skylight: 1.55, torch: 0, way: [-0.55, 0.72, 0.42], haze: [50, 420],
}; // prettier-ignore
/** @type {Record<string, typeof DAY>} */
const SKIES = {
  day: DAY,
  dusk: {
    zenith: '#2f3c7a', horizon: '#f2a878', cloud: '#ffc2a0', hills: '#6b5578', sun: '#ffb877', ambient: '#b4aee0', bounce: '#8a6a60',
    sunlight: 2.3, skylight: 1.3, torch: 0, way: [-0.85, 0.36, 0.38], haze: [40, 340],
  },
  night: {
    zenith: '#070b20', horizon: '#1f2c50', cloud: '#39446a', hills: '#0e1530', sun: '#b4c8ff', ambient: '#7f92d6', bounce: '#3a3c55',
    sunlight: 0.7, skylight: 1.2, torch: 5, way: [0.45, 0.7, 0.55], haze: [25, 220],
  },
  cave: {
    zenith: '#0b0a12', horizon: '#0b0a12', cloud: '#0b0a12', hills: '#0b0a12', sun: '#000000', ambient: '#b4b2e0', bounce: '#7a6c80',
    sunlight: 0, skylight: 1.7, torch: 11, way: [0, 1, 0], haze: [18, 85],
  },
}; // prettier-ignore
/** Metres round the player in which the level casts shadows, and that the player goes before they are drawn again. */
const SHADOWS = { reach: 64, step: 12, pixels: 2048 };

const DOME = /* glsl */ `
uniform vec3 zenith, horizon, cloud, hills, sun, toSun;
uniform float seconds;
varying vec3 seen;
${NOISE}
void main() {
  vec3 way = normalize(seen);
  vec3 colour = mix(horizon, zenith, pow(clamp(way.y * 1.5, 0.0, 1.0), 0.6));
  float glare = max(dot(way, toSun), 0.0);
  colour += sun * (0.12 * pow(glare, 24.0) + smoothstep(0.9988, 0.9992, glare));
  vec2 at = way.xz / (max(way.y, 0.0) + 0.14) * 1.4 + seconds * 0.012;
  float cover = noise(at) * 0.6 + noise(at * 2.3) * 0.27 + noise(at * 5.9) * 0.13;
  colour = mix(colour, cloud, 0.85 * smoothstep(0.55, 0.72, cover) * smoothstep(0.0, 0.12, way.y));
  vec2 bearing = normalize(way.xz + 1e-6);
  for (float range = 0.0; range < 2.0; range++) {
    vec2 along = bearing * (3.0 + range) + range * 17.0;
    float ridge = (0.11 - 0.05 * range) * (noise(along) + 0.35 * noise(along * 3.1) + 0.1 * noise(along * 9.0));
    vec3 slope = mix(horizon, hills, (0.55 + 0.45 * range) * smoothstep(-0.03, 0.05, way.y));
    colour = mix(slope, colour, smoothstep(ridge - 0.001, ridge + 0.001, way.y));
  }
  gl_FragColor = vec4(colour, 1.0);
  #include <colorspace_fragment>
}`;

export class Sky {
  group = new THREE.Group();
  fog = new THREE.Fog(0);
  /** What metals reflect. */
  reflection = new THREE.DataTexture(new Uint8Array(64 * 32 * 4), 64, 32);
  #sun = new THREE.DirectionalLight();
  #ambient = new THREE.HemisphereLight();
  #torch = new THREE.PointLight('#ffc98f', 0, 26, 1);
  #look = DAY;
  #dome;

  /** @param {string} word */
  constructor(word) {
    const look = (this.#look = SKIES[word] ?? DAY);
    const colours = /** @type {const} */ (['zenith', 'horizon', 'cloud', 'hills', 'sun']);
    const material = new THREE.ShaderMaterial({
      uniforms: {
        ...Object.fromEntries(colours.map((name) => [name, { value: new THREE.Color(look[name]) }])),
        toSun: { value: new THREE.Vector3(...look.way).normalize() },
        seconds: { value: 0 },
      },
      vertexShader: /* glsl */ `varying vec3 seen;
        void main() { seen = position; gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww; }`,
      fragmentShader: DOME,
      side: THREE.BackSide,
      depthWrite: false,
    });
    // After the level, so that only the pixels which that leaves are worked out.
    this.#dome = Object.assign(new THREE.Mesh(new THREE.BoxGeometry(), material), {
      frustumCulled: false,
      renderOrder: 0.5,
    });

    const [sun, { reach, pixels }] = [this.#sun, SHADOWS];
    sun.color.set(look.sun);
    sun.intensity = look.sunlight;
    sun.castShadow = look.sunlight > 0;
    sun.target.position.setScalar(Infinity);
    sun.shadow.mapSize.setScalar(pixels);
    Object.assign(sun.shadow, { autoUpdate: false, normalBias: 0.12, bias: -0.0002 });
    Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, near: 1, far: 400 });
    this.#ambient.color.set(look.ambient);
    this.#ambient.groundColor.set(look.bounce);
    this.#ambient.intensity = look.skylight;
    Object.assign(this.#torch, { intensity: look.torch, visible: look.torch > 0 });
    this.group.add(this.#dome, sun, sun.target, this.#ambient, this.#torch);

    const pixel = new THREE.Color();
    for (let index = 0; index < 64 * 32; index++) {
      pixel.lerpColors(this.#ambient.groundColor, this.#ambient.color, THREE.MathUtils.smoothstep(index >> 6, 12, 20));
      this.reflection.image.data?.set([pixel.r * 255, pixel.g * 255, pixel.b * 255, 255], index * 4);
    }
    Object.assign(this.reflection, { mapping: THREE.EquirectangularReflectionMapping, needsUpdate: true });
  }

  /** Has the shadows drawn again, after the level has changed. */
  refresh() {
    this.#sun.shadow.needsUpdate = true;
  }

  /** @param {Vec3} player @param {boolean} submerged Whether the camera is under water. @param {number} now */
  follow(player, submerged, now) {
    const [sun, { uniforms }, look] = [this.#sun, this.#dome.material, this.#look];
    uniforms.seconds.value = now / 1000;
    this.#torch.position.set(player.x, player.y + 3, player.z + 0.5);
    this.fog.color.set(submerged ? '#1f6385' : look.horizon);
    [this.fog.near, this.fog.far] = submerged ? [0, 28] : look.haze;
    this.#dome.visible = !submerged;
    if (sun.target.position.distanceTo(player) < SHADOWS.step) return;
    sun.target.position.copy(player);
    sun.position.copy(player).addScaledVector(uniforms.toSun.value, 200);
    this.refresh();
  }

  close() {
    this.#sun.dispose();
    this.reflection.dispose();
    this.#dome.geometry.dispose();
    this.#dome.material.dispose();
  }
}
