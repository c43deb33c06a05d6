// Circles, cones and lines that lie on the ground: hazards, blasts, and the rings under targets.
import * as THREE from 'three';

/**
 * @import { Vec3 } from '../../client/src/index.js'
 * @import { Area } from '../world/shapes.js'
 *
 * @typedef {object} Mark
 * @property {Vec3} at
 * @property {number} [facing]
 * @property {Area} area
 * @property {string} colour
 * @property {number} fill The opacity of its inside.
 * @property {number} [share] How much of its length is filled more strongly.
 * @property {number} [opacity]
 * @property {boolean} [dashed]
 */

/** Marks at once. Each is a draw call, and the first to be laid are kept. */
const MOST = 64;
/** Squares along a side. Their corners follow the ground. */
const SQUARES = 6;

/**
 * Moves a vertex towards the eye, which leaves it on the same pixel, so that bumps in the ground do not hide it.
 * Figures are drawn later, and so cover it all the same.
 */
export const LIFTED = /* glsl */ `
vec4 lifted(vec4 seen) {
  return projectionMatrix * vec4(seen.xyz * max(1.0 - 0.6 / length(seen.xyz), 0.5), 1.0);
}`;
/** Blended, and yet drawn among the opaque: after the level and before the figures. The canvas stays opaque. */
export const ON_GROUND = {
  blending: THREE.CustomBlending,
  blendSrcAlpha: THREE.ZeroFactor,
  blendDstAlpha: THREE.OneFactor,
  depthWrite: false,
  side: THREE.DoubleSide,
};

const PAINT = /* glsl */ `
uniform vec3 colour;
uniform float radius, spread, width, fill, share, opacity, dashed;
varying vec2 at;
void main() {
  float along = width > 0.0 ? at.y : length(at), turn = abs(atan(at.x, at.y));
  // Metres to its edge, from inside.
  float inside = radius - along;
  if (width > 0.0) inside = min(inside, min(at.y, width / 2.0 - abs(at.x)));
  else if (spread < 3.14) inside = min(inside, along * sin(clamp(spread - turn, -1.5, 1.5)));
  float pixel = length(fwidth(at)) * 0.6, line = max(0.035 + 0.015 * min(radius, 5.0), pixel * 1.5);
  float edge = 1.0 - smoothstep(line, line + pixel, inside);
  if (dashed > 0.0) edge *= step(0.4, fract((width > 0.0 ? at.x + at.y : turn * radius + along) * 1.4));
  float filled = along < share * radius ? 0.3 : 0.0;
  gl_FragColor = vec4(colour, opacity * smoothstep(-pixel, 0.0, inside) * max(edge, fill + filled));
  #include <colorspace_fragment>
}`;

function sheet() {
  const numbers = ['radius', 'spread', 'width', 'fill', 'share', 'opacity', 'dashed'];
  const material = new THREE.ShaderMaterial({
    uniforms: {
      colour: { value: new THREE.Color() },
      ...Object.fromEntries(numbers.map((name) => [name, { value: 0 }])),
    },
    vertexShader: `varying vec2 at; ${LIFTED}
      void main() { at = uv; gl_Position = lifted(modelViewMatrix * vec4(position, 1.0)); }`,
    fragmentShader: PAINT,
    ...ON_GROUND,
  });
  const mesh = new THREE.Mesh(new THREE.PlaneGeometry(1, 1, SQUARES, SQUARES), material);
  return Object.assign(mesh, { frustumCulled: false, renderOrder: 1 });
}

export class Marks {
  group = new THREE.Group();
  /** How many lie there in this frame. */
  count = 0;
  /** @type {ReturnType<typeof sheet>[]} */
  #sheets = [];

  clear() {
    this.count = 0;
    for (const mesh of this.#sheets) mesh.visible = false;
  }

  /** @param {Mark} mark @param {(at: Vec3, slack: number) => number} heightAt Of the ground within so many metres. */
  lay({ at, facing = 0, area, colour, fill, share = 0, opacity = 1, dashed = false }, heightAt) {
    if (this.count === MOST) return;
    if (this.count === this.#sheets.length) this.group.add((this.#sheets[this.count] = sheet()));
    const [mesh, { radius, angle = 360, width = 0 }] = [this.#sheets[this.count++], area];
    const { uniforms } = mesh.material;
    const values = { radius, spread: (angle * Math.PI) / 360, width, fill, share, opacity, dashed: Number(dashed) };
    for (const [name, value] of Object.entries(values)) uniforms[name].value = value;
    uniforms.colour.value.set(colour);
    mesh.visible = true;

    const shape = [at.x, at.y, at.z, facing, radius, width].join();
    if (shape === mesh.userData.shape) return;
    mesh.userData.shape = shape;
    mesh.position.copy(at);
    const [{ position, uv }, turn] = [mesh.geometry.attributes, (facing / 32768) * Math.PI];
    const [half, back] = [(width ? width / 2 : radius) + 0.1, width ? -0.1 : -radius - 0.1];
    for (let corner = 0; corner < position.count; corner++) {
      const across = half * ((2 * (corner % (SQUARES + 1))) / SQUARES - 1);
      const ahead = back + ((radius + 0.1 - back) * Math.floor(corner / (SQUARES + 1))) / SQUARES;
      const [x, z] = [
        across * Math.cos(turn) + ahead * Math.sin(turn),
        ahead * Math.cos(turn) - across * Math.sin(turn),
      ];
      const y = heightAt({ x: at.x + x, y: at.y, z: at.z + z }, Math.min(0.3 + Math.hypot(x, z) * 0.6, 2));
      position.setXYZ(corner, x, y - at.y + 0.03, z);
      uv.setXY(corner, across, ahead);
    }
    position.needsUpdate = uv.needsUpdate = true;
  }
}
