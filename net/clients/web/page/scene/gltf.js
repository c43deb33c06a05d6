// Fetches the levels and models that the content names. The server sends each as one GLB, by its hash.
import { InstancedMesh, Mesh, Texture } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

/** @import { Object3D } from 'three' */

const loader = new GLTFLoader().register((parser) => {
  // The loader would fetch each image from a `blob:` address, which the page's policy forbids.
  /** @type {Map<number, Promise<Texture>>} */
  const decoded = new Map();
  /** @param {{bufferView: number, mimeType: string}} image */
  const decode = async ({ bufferView, mimeType }) => {
    const blob = new Blob([await parser.getDependency('bufferView', bufferView)], { type: mimeType });
    return new Texture(await createImageBitmap(blob, { premultiplyAlpha: 'none', colorSpaceConversion: 'none' }));
  };
  parser.loadImageSource = async (index) => {
    const texture = decoded.get(index) ?? decode(parser.json.images[index]);
    decoded.set(index, texture);
    return Object.assign((await texture).clone(), { anisotropy: 4, needsUpdate: true });
  };
  return { name: 'throng-images' };
});

/** Null if it cannot be had, as in a recording that is watched without its game's files. @param {string} hash */
export async function fetchModel(hash) {
  try {
    const response = await fetch(`model/${hash}`);
    return response.ok ? await loader.parseAsync(await response.arrayBuffer(), '') : null;
  } catch (error) {
    console.warn(`model ${hash} cannot be drawn:`, error);
    return null;
  }
}

/** Gives back the GPU's memory of all that is under an object. @param {Object3D} root */
export function dispose(root) {
  root.removeFromParent();
  root.traverse((object) => {
    if (object instanceof InstancedMesh) object.dispose();
    if (!(object instanceof Mesh)) return;
    object.geometry.dispose();
    for (const value of Object.values(object.material)) if (value instanceof Texture) value.dispose();
    object.material.dispose();
  });
}
