// Makes a rig of a glTF model. The server has named its clips after the states that they are for.
import * as THREE from 'three';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { Rig } from './rig.js';

/**
 * @import { GLTF } from 'three/addons/loaders/GLTFLoader.js'
 * @import { Clip, Joint, Part } from './rig.js'
 */

/** Cubes along a model's longer side. For far off, and further, the vertices in each become one. */
const CUBES = [9, 4];
/** Pixels along a side of the copy of a texture from which far colours are taken. */
const SAMPLES = 128;

/** The same attributes for every mesh, as plain floats, so that they can be merged. @param {THREE.Mesh} mesh @param {number} firstJoint */
function uniform(mesh, firstJoint) {
  const [from, geometry] = [mesh.geometry, new THREE.BufferGeometry()];
  const { count } = from.attributes.position;
  const skin = mesh instanceof THREE.SkinnedMesh ? from.attributes : {};
  /** @param {string} name @param {THREE.BufferAttribute | THREE.InterleavedBufferAttribute | undefined} source @param {number[]} otherwise */
  const copy = (name, source, otherwise, added = 0) => {
    const size = otherwise.length;
    const values = new Float32Array(count * size).map(
      (_, at) => added + (source?.getComponent(Math.floor(at / size), at % size) ?? otherwise[at % size]),
    );
    geometry.setAttribute(name, new THREE.BufferAttribute(values, size));
  };
  if (!from.attributes.normal) from.computeVertexNormals();
  for (const name of ['position', 'normal', 'color']) copy(name, from.attributes[name], [1, 1, 1]);
  for (const name of ['uv', 'uv1']) copy(name, from.attributes[name], [0, 0]);
  copy('joints', skin.skinIndex, [0, 0, 0, 0], firstJoint);
  copy('weights', skin.skinWeight, [1, 0, 0, 0]);
  const corners = Array.from(from.index?.array ?? Array(count).keys());
  // A mirrored node turns its faces inside out.
  return geometry.setIndex(mesh.matrixWorld.determinant() < 0 ? corners.reverse() : corners);
}

/** Gives a function for a material's colour at a place of its texture. @param {THREE.Material} material */
function sampler(material) {
  const { map, color } = /** @type {THREE.MeshStandardMaterial} */ (material);
  const context = map && new OffscreenCanvas(SAMPLES, SAMPLES).getContext('2d');
  context?.drawImage(/** @type {ImageBitmap} */ (map?.image), 0, 0, SAMPLES, SAMPLES);
  const pixels = context?.getImageData(0, 0, SAMPLES, SAMPLES).data;
  map?.updateMatrix();
  return (/** @type {THREE.Vector2} */ uv) => {
    if (!map || !pixels) return color.clone();
    const [column, row] = map
      .transformUv(uv)
      .toArray()
      .map((share) => Math.min(Math.floor(share * SAMPLES), SAMPLES - 1));
    const [r, g, b] = pixels.subarray((row * SAMPLES + column) * 4);
    return new THREE.Color().setRGB(r / 255, g / 255, b / 255, THREE.SRGBColorSpace).multiply(color);
  };
}

/** One part with few triangles, no texture and one joint a vertex. @param {Rig} rig @param {Part[]} parts @param {number} across @returns {Part} */
function coarsen(rig, parts, across) {
  const side = Math.max(rig.height, 2 * rig.radius) / across;
  /** @type {Map<string, {index: number, joint: number, count: number, sums: number[]}>} */
  const cubes = new Map();
  /** @type {Map<string, number[]>} */
  const faces = new Map();
  for (const { geometry, material } of parts) {
    const [{ position, normal, color, uv, joints, weights }, colourAt] = [geometry.attributes, sampler(material)];
    const merged = Array.from({ length: position.count }, (_, vertex) => {
      const pulls = [0, 1, 2, 3].map((index) => weights.getComponent(vertex, index));
      const joint = joints.getComponent(vertex, pulls.indexOf(Math.max(...pulls)));
      const key = [joint, ...rig.standing(geometry, vertex).map((metres) => Math.floor(metres / side))].join();
      const cube = cubes.get(key) ?? { index: cubes.size, joint, count: 0, sums: Array(9).fill(0) };
      const paint = colourAt(new THREE.Vector2(uv.getX(vertex), uv.getY(vertex))).toArray();
      for (let axis = 0; axis < 3; axis++) {
        cube.sums[axis] += position.getComponent(vertex, axis);
        cube.sums[axis + 3] += normal.getComponent(vertex, axis);
        cube.sums[axis + 6] += color.getComponent(vertex, axis) * paint[axis];
      }
      cube.count++;
      cubes.set(key, cube);
      return cube.index;
    });
    const corners = geometry.index?.array ?? [];
    for (let at = 0; at < corners.length; at += 3) {
      const face = [0, 1, 2].map((corner) => merged[corners[at + corner]]);
      if (new Set(face).size === 3) faces.set(face.toSorted().join(), face);
    }
  }
  const [all, geometry] = [[...cubes.values()], new THREE.BufferGeometry().setIndex([...faces.values()].flat())];
  for (const [index, name] of ['position', 'normal', 'color'].entries()) {
    const means = all.flatMap(({ sums, count }) => sums.slice(index * 3, index * 3 + 3).map((sum) => sum / count));
    geometry.setAttribute(name, new THREE.Float32BufferAttribute(means, 3));
  }
  geometry.setAttribute(
    'joints',
    new THREE.Float32BufferAttribute(
      all.flatMap(({ joint }) => [joint, 0, 0, 0]),
      4,
    ),
  );
  geometry.setAttribute(
    'weights',
    new THREE.Float32BufferAttribute(
      all.flatMap(() => [1, 0, 0, 0]),
      4,
    ),
  );
  return {
    geometry,
    material: new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true, side: THREE.DoubleSide }),
  };
}

/** @param {GLTF} gltf */
export function rigOfModel({ scene, animations }) {
  /** @type {Joint[]} */
  const joints = [];
  /** The first joint of each skeleton, and of each mesh that moves as a whole. @type {Map<object, number>} */
  const firsts = new Map();
  /** @type {Map<THREE.Material, THREE.BufferGeometry[]>} */
  const shapes = new Map();
  scene.updateMatrixWorld(true);
  scene.traverse((mesh) => {
    if (!(mesh instanceof THREE.Mesh)) return;
    const skeleton = mesh instanceof THREE.SkinnedMesh ? mesh.skeleton : null;
    const first = firsts.get(skeleton ?? mesh) ?? joints.length;
    const own = skeleton?.bones.map((object, index) => ({ object, inverse: skeleton.boneInverses[index] }));
    if (first === joints.length) joints.push(...(own ?? [{ object: mesh, inverse: new THREE.Matrix4() }]));
    firsts.set(skeleton ?? mesh, first);
    shapes.set(mesh.material, [...(shapes.get(mesh.material) ?? []), uniform(mesh, first)]);
  });

  const mixer = new THREE.AnimationMixer(scene);
  /** @param {THREE.AnimationClip} clip @returns {Clip} */
  const played = (clip) => ({
    name: clip.name,
    seconds: Math.max(clip.duration, 0.05),
    pose(share) {
      if (share === 0) mixer.stopAllAction().clipAction(clip).play();
      // At its very end it would start again.
      mixer.setTime(share * clip.duration * 0.9999);
    },
  });
  const idle = animations.find(({ name }) => name === 'idle') ?? new THREE.AnimationClip('idle', 0, []);
  const rig = new Rig(scene, joints, [idle, ...animations.filter((clip) => clip !== idle)].map(played));
  const parts = [...shapes].map(([material, all]) => ({ geometry: mergeGeometries(all), material }));
  for (const { material } of parts) {
    material.vertexColors = true;
    // There is nothing for a metal to reflect, so a pure one would be black.
    if (material instanceof THREE.MeshStandardMaterial) material.metalness = Math.min(material.metalness, 0.4);
  }
  rig.add(parts);
  for (const across of CUBES) rig.add([coarsen(rig, parts, across)]);
  return rig;
}
