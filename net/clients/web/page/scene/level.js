// All that belongs to one map: its level, its sky and its fixtures.
import { Group, Mesh } from 'three';
import { surfaceAt } from '../../client/src/index.js';
import { Fixtures } from './fixtures.js';
import { dispose, fetchModel } from './gltf.js';
import { Rays, castAtBox } from './rays.js';
import { Sky } from './sky.js';
import { groundMaterial, terrainMesh } from './terrain.js';
import { Tufts } from './tufts.js';

/**
 * @import { Resource, Stay, Vec3 } from '../../client/src/index.js'
 * @import { Ground } from '../ground/ground.js'
 * @import { Surfaces } from '../ground/painter.js'
 */

export class Level {
  group = new Group();
  /** What is drawn: the baked terrain for good, the same until the level's own file has come, or that file. @type {'terrain' | 'loading' | 'model'} */
  source = 'terrain';
  #baked = new Group();
  /** @type {Tufts | null} */
  #tufts = null;
  #closed = false;

  /** @param {Stay} stay @param {Ground} ground @param {Surfaces} surfaces @param {Resource} map */
  constructor(stay, ground, surfaces, map) {
    this.stay = stay;
    this.ground = ground;
    this.map = map;
    this.rays = new Rays(ground.terrain.mesh);
    this.sky = new Sky(map.look?.sky);
    this.fixtures = new Fixtures(stay.fixtures, ground.terrain);
    this.#baked.add(terrainMesh(ground.terrain.mesh, surfaces, ground.look));
    if (ground.look === 'grass')
      this.#baked.add((this.#tufts = new Tufts(this.rays, surfaces.kinds, stay.fixtures)).group);
    this.group.add(this.#baked, this.sky.group, this.fixtures.group);
    if (map.model_hash) void this.#load(map.model_hash);
  }

  /** Whether it still shows a map as that is now. @param {Stay} stay @param {Ground | null} ground @param {Resource} map */
  fits(stay, ground, { model_hash, look }) {
    return (
      stay === this.stay &&
      ground === this.ground &&
      model_hash === this.map.model_hash &&
      look?.sky === this.map.look?.sky
    );
  }

  /** @param {string} hash */
  async #load(hash) {
    this.source = 'loading';
    const gltf = await fetchModel(hash);
    this.source = gltf ? 'model' : 'terrain';
    if (!gltf || this.#closed) return;
    const [plain, faceted] = [groundMaterial(this.ground.look), groundMaterial(this.ground.look)];
    faceted.flatShading = true;
    gltf.scene.traverse((mesh) => {
      if (!(mesh instanceof Mesh)) return;
      const { material, geometry } = mesh;
      const { meshes, primitives } = /** @type {any} */ (gltf.parser.associations.get(mesh)) ?? {};
      const isBare = gltf.parser.json.meshes[meshes]?.primitives[primitives]?.material === undefined;
      if (isBare && !geometry.attributes.color) mesh.material = geometry.attributes.normal ? plain : faceted;
      // glTF's default material is a metal, which nobody who paints vertices means.
      else if (isBare) material.metalness = 0;
      else if (material.metalness > 0) material.envMap = this.sky.reflection;
      mesh.castShadow = !material.transparent;
      mesh.receiveShadow = true;
    });
    dispose(this.#baked);
    this.#tufts = null;
    this.group.add(gltf.scene);
    this.sky.refresh();
  }

  /** Metres to the first face or shut door, or `most`. @param {Vec3} from @param {Vec3} way @param {number} most */
  cast(from, way, most) {
    for (const box of this.fixtures.shut) most = Math.min(most, castAtBox(box, from, way));
    return this.rays.cast(from, way, most);
  }

  /** @param {Vec3} player @param {Vec3} eye @param {number} now */
  follow(player, eye, now) {
    this.sky.follow(player, surfaceAt(this.stay.fixtures, eye) !== null, now);
    this.#tufts?.follow(player);
  }

  close() {
    this.#closed = true;
    this.sky.close();
    dispose(this.group);
  }
}
