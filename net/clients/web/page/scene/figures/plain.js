// The figures of whatever has no model. They follow the flat view's pictures, and are measured in the same centimetres.
import { DoubleSide, Matrix4, MeshLambertMaterial } from 'three';
import { VARIANTS, wordOf } from '../../art/looks.js';
import { HAIR, SKIN } from '../../art/people.js';
import { STATURE } from '../../world/bodies.js';
import { BEASTS, blob } from './beasts.js';
import { Clay } from './clay.js';
import { person } from './people.js';
import { Rig } from './rig.js';
import { THINGS, menhir } from './things.js';

/**
 * @import { Look } from '../../art/pen.js'
 * @typedef {Record<string, number[]>} Pose For each bone that moves: radians about x, y and z, and a shift along them.
 * @typedef {Record<string, [seconds: number, pose: (share: number) => Pose]>} Moves By state, `idle` first.
 * @typedef {{shape: (clay: Clay) => unknown, moves?: Moves}} Design It faces +z, with its feet at the origin.
 */

/** @param {Look} look @returns {Design} */
function designOf(look) {
  const { colour = '#888', alive = false } = look.stranger ?? {};
  if (look.outfit) return person(look.outfit);
  return BEASTS[wordOf(look)] ?? THINGS[wordOf(look)] ?? (alive ? blob(colour) : menhir(colour));
}

/** @param {Look} look */
export function plainRig(look) {
  const { shape, moves = { idle: [0.04, () => ({})] } } = designOf(look);
  const [near, far] = [true, false].map((fine) => new Clay(fine, STATURE / 100));
  [near, far].forEach(shape);
  const joints = [...near.bones].map(([name, object]) => {
    const { x = 0, y = 0, z = 0 } = near.pivots.get(name) ?? {};
    return { object, inverse: new Matrix4().makeTranslation(-x, -y, -z) };
  });
  const clips = Object.entries(moves).map(([name, [seconds, poseAt]]) => ({
    name,
    seconds,
    pose(/** @type {number} */ share) {
      const pose = /** @type {Pose} */ (poseAt(share));
      for (const [bone, { rotation, position, userData }] of near.bones) {
        const [pitch = 0, yaw = 0, roll = 0, x = 0, y = 0, z = 0] = pose[bone] ?? [];
        rotation.set(pitch, yaw, roll);
        position.set(x, y, z).multiplyScalar(near.unit);
        if (userData.rest) position.add(userData.rest);
      }
    },
  }));
  const cloth = look.outfit?.cloth ?? ['#fff'];
  const dyes = Array.from({ length: VARIANTS }, (_, variant) => [
    cloth[variant % cloth.length],
    SKIN[variant],
    HAIR[variant],
  ]);
  const rig = new Rig(joints[0].object, joints, clips, dyes.flat());
  for (const clay of [near, far])
    rig.add([
      { geometry: clay.geometry(), material: new MeshLambertMaterial({ vertexColors: true, side: DoubleSide }) },
    ]);
  return rig;
}
