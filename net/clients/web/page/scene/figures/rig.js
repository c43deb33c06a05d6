// A figure that can be drawn many times in one call. Its animations are baked into a texture, with a row for each
// frame and a matrix for each joint, so each instance only says which rows it is between.
import * as THREE from 'three';
import { GLOWS } from './clay.js';

/**
 * @typedef {{object: THREE.Object3D, inverse: THREE.Matrix4}} Joint
 * @typedef {{name: string, seconds: number, pose: (share: number) => void}} Clip `pose` moves the joints.
 * @typedef {{row: number, steps: number, seconds: number}} Baked
 * @typedef {{geometry: THREE.BufferGeometry, material: THREE.Material}} Part With the attributes `joints` and `weights`.
 */

/** Frames that are baked for a second, and for a clip. Those between are blended. */
const [FRAMES_A_SECOND, MOST_FRAMES] = [24, 96];

const POSING = /* glsl */ `
uniform highp sampler2D frames;
uniform vec3 dyes[18];
attribute vec4 joints, weights;
attribute float dye;
// The row that is played, the row that it fades from, and how much is left of that.
attribute vec3 playing;
// The variant, and the opacity.
attribute vec2 style;
varying vec2 shine;
mat3x4 jointAt(int joint, int row) {
  return mat3x4(
    texelFetch(frames, ivec2(joint * 3, row), 0),
    texelFetch(frames, ivec2(joint * 3 + 1, row), 0),
    texelFetch(frames, ivec2(joint * 3 + 2, row), 0));
}
mat3x4 posed() {
  mat3x4 sum = mat3x4(0.0);
  float later = fract(playing.x);
  for (int index = 0; index < JOINTS; index++) {
    int joint = int(joints[index]);
    mat3x4 now = jointAt(joint, int(playing.x));
    #ifdef SMOOTH
      now = now * (1.0 - later) + jointAt(joint, int(ceil(playing.x))) * later;
      now = now * (1.0 - playing.z) + jointAt(joint, int(playing.y)) * playing.z;
    #endif
    sum += now * weights[index];
  }
  return sum;
}`;

/** Leaves out a share of the pixels, which needs no sorting as blending would. */
const SCREEN_DOOR = /* glsl */ `
ivec2 pixel = ivec2(gl_FragCoord.xy);
int rank = ((pixel.x ^ pixel.y) & 1) * 8 + (pixel.y & 1) * 4 + ((pixel.x ^ pixel.y) & 2) + (pixel.y & 2) / 2;
if (shine.y * 16.0 < float(rank) + 0.5) discard;`;

export class Rig {
  /** By state. It always has `idle`. @type {Map<string, Baked>} */
  clips = new Map();
  /** From the nearest to the furthest. @type {Part[][]} */
  details = [];
  /** In its own units, as it stands: its top, half its width, and where a rider sits. */
  height = 0;
  radius = 0;
  back = 0;
  #dyes;
  #frames;
  #data;

  /** @param {THREE.Object3D} root @param {Joint[]} joints @param {Clip[]} clips `idle` first. @param {string[]} [dyes] Three for each variant. */
  constructor(root, joints, clips, dyes = []) {
    this.#dyes = Array.from({ length: 18 }, (_, index) => new THREE.Color(dyes[index] ?? '#fff'));
    let rows = 0;
    for (const { name, seconds } of clips) {
      const steps = THREE.MathUtils.clamp(Math.ceil(seconds * FRAMES_A_SECOND), 1, MOST_FRAMES);
      this.clips.set(name, { row: rows, steps, seconds });
      rows += steps + 1;
    }
    const [data, matrix] = [(this.#data = new Float32Array(rows * joints.length * 12)), new THREE.Matrix4()];
    for (const { name, pose } of clips) {
      const { row, steps } = /** @type {Baked} */ (this.clips.get(name));
      for (let step = 0; step <= steps; step++) {
        pose(step / steps);
        root.updateMatrixWorld(true);
        for (const [index, { object, inverse }] of joints.entries()) {
          const { elements } = matrix.multiplyMatrices(object.matrixWorld, inverse).transpose();
          data.set(elements.slice(0, 12), ((row + step) * joints.length + index) * 12);
        }
      }
    }
    this.#frames = new THREE.DataTexture(data, joints.length * 3, rows, THREE.RGBAFormat, THREE.FloatType);
    this.#frames.needsUpdate = true;
  }

  /** Where a vertex is in the first frame. @param {THREE.BufferGeometry} geometry @param {number} vertex */
  standing({ attributes: { position, joints, weights } }, vertex) {
    const [from, sum] = [
      [position.getX(vertex), position.getY(vertex), position.getZ(vertex), 1],
      [0, 0, 0],
    ];
    for (let index = 0; index < 4; index++) {
      const [at, weight] = [joints.getComponent(vertex, index) * 12, weights.getComponent(vertex, index)];
      for (let cell = 0; weight > 0 && cell < 12; cell++)
        sum[cell >> 2] += weight * this.#data[at + cell] * from[cell & 3];
    }
    return sum;
  }

  /** Adds the near detail, and then each further one. @param {Part[]} parts */
  add(parts) {
    const isNear = this.details.push(parts) === 1;
    for (const part of parts) this.#animate(part, isNear);
    if (!isNear) return;
    const points = parts.flatMap(({ geometry }) =>
      Array.from({ length: geometry.attributes.position.count }, (_, vertex) => this.standing(geometry, vertex)),
    );
    const outwards = points.map(([x, , z]) => Math.hypot(x, z)).sort((a, b) => a - b);
    // Not the very furthest, which is the tip of a sword or a tail.
    this.radius = outwards[Math.floor(outwards.length * 0.85)];
    for (const [x, y, z] of points) {
      this.height = Math.max(this.height, y);
      if (Math.hypot(x, z) < this.radius / 4) this.back = Math.max(this.back, y);
    }
    this.back ||= this.height * 0.6;
  }

  /** @param {Part} part @param {boolean} smooth */
  #animate({ geometry, material }, smooth) {
    const isSkinned = geometry.attributes.weights.array.some((weight, index) => index % 4 > 0 && weight > 0);
    const defines = `#define JOINTS ${isSkinned ? 4 : 1}\n${smooth ? '#define SMOOTH' : ''}\n`;
    material.customProgramCacheKey = () => defines;
    material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, { frames: { value: this.#frames }, dyes: { value: this.#dyes } });
      shader.vertexShader = shader.vertexShader
        .replace('void main() {', `${defines}${POSING}\nvoid main() {\nmat3x4 pose = posed();`)
        .replace('#include <skinnormal_vertex>', 'objectNormal = vec4(objectNormal, 0.0) * pose;')
        .replace(
          '#include <skinning_vertex>',
          `transformed = vec4(transformed, 1.0) * pose;
          shine = vec2(dye == ${GLOWS}.0, style.y);
          if (dye > 0.0 && dye < ${GLOWS}.0) vColor.rgb = dyes[int(style.x) * 3 + int(dye) - 1];`,
        );
      shader.fragmentShader = shader.fragmentShader
        .replace('void main() {', `varying vec2 shine;\nvoid main() {${SCREEN_DOOR}`)
        .replace(
          '#include <opaque_fragment>',
          'outgoingLight = mix(outgoingLight, diffuseColor.rgb, shine.x);\n#include <opaque_fragment>',
        );
    };
  }

  close() {
    this.#frames.dispose();
  }
}
