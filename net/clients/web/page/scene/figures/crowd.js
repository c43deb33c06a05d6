// Draws every creature and object. Draw calls follow the sorts of figure on screen, and not their number.
import * as THREE from 'three';
import { dispose, fetchModel } from '../gltf.js';
import { shadows } from '../specks.js';
import { Animator } from './animator.js';
import { Batch } from './batch.js';
import { rigOfModel } from './model.js';
import { plainRig } from './plain.js';

/**
 * @import { Resource } from '../../../client/src/index.js'
 * @import { Look } from '../../art/pen.js'
 * @import { Figure } from '../../world/figures.js'
 * @import { FollowCamera } from '../camera.js'
 * @import { Rig } from './rig.js'
 * @typedef {{rig: Rig, batches: Batch[], isModel: boolean, usedAt: number}} Sort
 */

/** Triangles of figures in full detail. The nearest get them, and the rest are coarse. */
const DETAIL = 200_000;
/** Triangles of coarse figures, after which the rest are the coarsest that their rigs have. */
const COARSE = 150_000;
/** Metres from the camera, for each metre of its height, beyond which a figure is coarse in any case. */
const FAR = 30;
/** Milliseconds after which a sort that nobody has is forgotten, and a model that failed is asked for again. */
const KEPT_MS = 120_000;
/** The share of a rider's height that is below the saddle. */
const LEGS = 0.24;
const SHADE = new THREE.Color('#101428');

export class Crowd {
  group = new THREE.Group();
  /** Figures in the last frame: in full detail, and coarse. */
  counts = [0, 0];
  /** By a plain look, or by a model's hash. @type {Map<Look | string, Sort>} */
  #sorts = new Map();
  /** When each model was asked for that is not here. It is Infinity until the answer. @type {Map<string, number>} */
  #asked = new Map();
  /** @type {WeakMap<Figure, {body?: Animator, mount?: Animator, radius: number}>} */
  #actors = new WeakMap();
  #shadows = shadows();
  #place = new THREE.Object3D();
  /** Triangles that are left in this frame, of each. */
  #budgets = [0, 0];
  #now = 0;

  constructor() {
    this.group.add(this.#shadows.mesh);
    this.#place.rotation.order = 'YXZ';
  }

  /** Half a figure's width as it is drawn, in metres. @param {Figure} figure */
  radiusOf(figure) {
    return this.#actors.get(figure)?.radius ?? 0.5;
  }

  /** The clip that a figure plays. @param {Figure} figure */
  clipOf(figure) {
    return this.#actors.get(figure)?.body?.clip;
  }

  /** Whether a figure's model has come. @param {Figure} figure */
  hasModel({ resource }) {
    return this.#model(resource) !== undefined;
  }

  /** @param {Resource} resource */
  #model({ model_hash: hash }) {
    const sort = hash && this.#sorts.get(hash);
    if (hash && !sort && this.#now - (this.#asked.get(hash) ?? -Infinity) > KEPT_MS) void this.#fetch(hash);
    return /** @type {Sort | undefined} */ (sort);
  }

  /** @param {string} hash */
  async #fetch(hash) {
    this.#asked.set(hash, Infinity);
    try {
      const gltf = await fetchModel(hash);
      if (gltf) this.#keep(hash, rigOfModel(gltf));
    } catch (error) {
      console.warn(`model ${hash} cannot be drawn:`, error);
    }
    this.#asked.set(hash, this.#now);
  }

  /** @param {Look | string} key @param {Rig} rig */
  #keep(key, rig) {
    const sort = {
      rig,
      batches: rig.details.map((parts) => new Batch(parts)),
      isModel: typeof key === 'string',
      usedAt: this.#now,
    };
    this.group.add(...sort.batches.map((batch) => batch.group));
    this.#sorts.set(key, sort);
    return sort;
  }

  /** @param {Figure[]} figures Nearest first. @param {FollowCamera} camera @param {number} now */
  draw(figures, camera, now) {
    [this.#now, this.#budgets, this.counts] = [now, [DETAIL, COARSE], [0, 0]];
    this.#shadows.clear();
    for (const figure of figures) this.#figure(figure, camera);
    for (const [key, { rig, batches, usedAt }] of this.#sorts) {
      for (const batch of batches) batch.flush();
      if (now - usedAt < KEPT_MS) continue;
      for (const batch of batches) dispose(batch.group);
      rig.close();
      this.#sorts.delete(key);
    }
  }

  /** @param {Figure} figure @param {FollowCamera} camera */
  #figure(figure, { lens, boom }) {
    const { pose, mount, altitude, dead } = figure;
    const actor = this.#actors.get(figure) ?? { radius: 0 };
    this.#actors.set(figure, actor);
    const away = Math.hypot(
      pose.x - lens.position.x,
      pose.y + figure.stature * 0.7 - lens.position.y,
      pose.z - lens.position.z,
    );
    // What is right before the lens would fill the picture.
    const [gone, whole] = figure.relation === 'self' ? [0.8, 1.6] : [0.2, Math.max(boom / 4, 1)];
    const clear = figure.family === 'lift' ? 1 : THREE.MathUtils.smoothstep(away - actor.radius, gone, whole);
    const opacity = Math.min(figure.stealthy ? 0.44 : 1, clear);

    /** @param {'body' | 'mount'} role @param {Look} look @param {Resource} resource @param {number} seat Metres over its feet. */
    const show = (role, look, resource, seat) => {
      const sort = this.#model(resource) ?? this.#sorts.get(look) ?? this.#keep(look, plainRig(look));
      const [{ rig, batches }, place] = [sort, this.#place];
      const { scale: unit = 1, turn = 0 } = sort.isModel ? resource.look : {};
      const scale = unit * figure.size;
      const animator =
        actor[role]?.rig === rig ? actor[role] : (actor[role] = new Animator(rig, figure, role === 'mount'));
      animator.update(figure, this.#now);
      // A model that has no way to die falls on its side.
      const topples = dead && !rig.clips.has('death');
      const lift = topples ? rig.radius * scale * 0.5 : Math.max(seat - rig.height * scale * LEGS, 0);
      place.position.set(pose.x, pose.y + lift, pose.z);
      place.rotation.set(0, animator.turn + (turn * Math.PI) / 180, topples ? Math.PI / 2 : 0);
      place.scale.setScalar(scale);
      place.updateMatrix();
      const isNear =
        figure.relation === 'self' || (this.#budgets[0] > 0 && away < FAR * Math.max(rig.height * scale, 1.5));
      const batch = batches[isNear ? 0 : this.#budgets[1] > 0 ? 1 : batches.length - 1];
      this.#budgets[isNear ? 0 : 1] -= batch.triangles;
      batch.add(place.matrix, animator.playing, figure.variant, opacity);
      this.counts[isNear ? 0 : 1]++;
      sort.usedAt = this.#now;
      return { top: lift + rig.height * scale, back: rig.back * scale, radius: Math.max(rig.radius * scale, 0.3) };
    };
    const steed = mount && show('mount', mount, figure.ridden, 0);
    const body = show('body', figure.look, figure.resource, steed?.back ?? 0);
    figure.drawnHeight = dead ? Math.min(body.top, 0.6 * figure.size) : body.top;
    actor.radius = dead ? Math.max(body.radius, body.top * 0.4) : (steed ?? body).radius;
    if (figure.depth > 0.15 || figure.family === 'lift') return;
    this.#shadows.add(
      { x: pose.x, y: pose.y - altitude, z: pose.z },
      (actor.radius * 1.35) / (1 + altitude / 20),
      SHADE,
      0.42 * opacity,
    );
  }
}
