// Everything that walks on two legs.
import { BONE, GOLD, STEEL, WOOD } from '../../art/people.js';
import { CLOTH, HAIR, SKIN, glowing } from './clay.js';
import { arc, fall, through, wave } from './curves.js';

/**
 * @import { Outfit } from '../../art/people.js'
 * @import { Clay } from './clay.js'
 * @import { Design, Moves, Pose } from './plain.js'
 */

const INK = '#1d1722';
/** The height of the head's middle, and where the right hand is. */
const [HEAD, X, Y, Z] = [116, -29, 52, 8];

/** @type {Record<string, (clay: Clay, outfit: Outfit) => unknown>} */
const TOOLS = {
  sword: (clay) =>
    clay
      .box('#e8eef4', [X, Y + 22, Z + 29], [2.5, 58, 8], [0.92, 0, 0])
      .box(GOLD, [X, Y + 5, Z + 7], [5, 4, 22], [0.92, 0, 0]),
  dagger: (clay) =>
    clay.rod('#e8eef4', [X, Y + 2, Z + 5], [X, Y + 12, Z + 36], 4.5, 0).box(WOOD, [X, Y + 2, Z + 6], [4, 13, 3]),
  staff: (clay, { eyes }) =>
    clay
      .rod(WOOD, [X - 2, 4, Z], [X - 6, 134, Z + 10], 2.6)
      .stone(glowing(eyes ?? '#6fd8ff'), [X - 6, 145, Z + 11], [8, 13, 8]),
  sun: (clay) =>
    clay
      .rod('#e6d6ae', [X - 2, 4, Z], [X - 6, 128, Z + 10], 2.6)
      .ring(GOLD, [X - 6, 140, Z + 11], 12, 2.2)
      .ball(glowing('#fff3b8'), [X - 6, 140, Z + 11], 7.5),
  cane: (clay) => clay.rod(WOOD, [X - 2, 0, Z + 6], [X - 2, 78, Z + 2], 2.6).ball(WOOD, [X - 2, 80, Z + 2], 5),
  hammer: (clay) =>
    clay
      .rod(WOOD, [X, Y - 4, Z - 6], [X, Y + 20, Z + 34], 2.6)
      .box('#8d96a3', [X, Y + 20, Z + 34], [14, 26, 15], [-0.55, 0, 0]),
  bow: (clay) =>
    clay
      .ring(WOOD, [X, Y + 6, Z - 42], 46, 2.4, [Math.PI / 2, Math.PI / 2, 0], 0.3)
      .rod('#eee', [X, Y - 31, Z - 15], [X, Y + 43, Z - 15], 0.6),
};

/** @param {Clay} clay */
const hood = (clay) =>
  clay
    .ball(CLOTH, [0, HEAD + 1, -2], 29, [-0.95, 0, 0], 0.64)
    .rod(CLOTH, [0, HEAD + 12, -22], [0, HEAD - 2, -42], 12, 0);

/** @type {Record<string, (clay: Clay, trim: string) => unknown>} */
const HATS = {
  helm: (clay) =>
    clay
      .ball(STEEL, [0, HEAD + 3, 0], 27.5, [-0.45, 0, 0], 0.53)
      .box(STEEL, [0, HEAD + 7, 25], [5, 16, 3])
      .ball(CLOTH, [0, HEAD + 29, -7], [4, 12, 20], [-0.3, 0, 0]),
  wizard: (clay, trim) =>
    clay
      .rod(CLOTH, [0, HEAD + 12, -1], [0, HEAD + 18, -2], 38, 22)
      .rod(trim, [0, HEAD + 17, -2], [0, HEAD + 23, -3], 23, 20.5)
      .rod(CLOTH, [0, HEAD + 17, -2], [0, HEAD + 62, -14], 22, 0),
  hood,
  mask: (clay, trim) => hood(clay).ball(trim, [0, HEAD - 4, 1], 25, [Math.PI - 0.1, 0, 0], 0.46),
  topper: (clay, trim) =>
    clay
      .rod(CLOTH, [0, HEAD + 15, 0], [0, HEAD + 18, 0], 32)
      .rod(trim, [0, HEAD + 18, 0], [0, HEAD + 25, 0], 20.5)
      .rod(CLOTH, [0, HEAD + 18, 0], [0, HEAD + 48, 0], 19, 21),
  crown(clay) {
    clay.rod(GOLD, [0, HEAD + 14, 0], [0, HEAD + 24, 0], 22, 23).ball(glowing('#b13ee0'), [0, HEAD + 20, 22], 4.5);
    for (let turn = 0; turn < 6.2; turn += Math.PI / 3) {
      const [x, z] = [Math.sin(turn), Math.cos(turn)];
      clay.rod(GOLD, [18 * x, HEAD + 22, 18 * z], [24 * x, HEAD + 44, 24 * z], 6, 0);
    }
  },
  cap: (clay, trim) =>
    clay
      .ball(CLOTH, [2, HEAD + 19, -1], [30, 12, 30], [-0.15, 0, -0.15])
      .rod(trim, [16, HEAD + 24, 0], [30, HEAD + 44, -14], 4.5, 1),
};

/** @param {Clay} clay @param {Outfit} outfit */
function head(clay, { hat, beard, eyes, trim }) {
  clay.bone('head', [0, 94, 0], 'body').ball(eyes ? BONE : SKIN, [0, HEAD, 0], [25, 24, 24]);
  for (const x of [-9, 9]) {
    clay.ball(INK, [x, HEAD - 1, eyes ? 19 : 21.5], eyes ? [6.5, 7, 5] : [2.8, 4.2, 2]);
    if (eyes) clay.ball(glowing(eyes), [x, HEAD - 1, 23], 2.6);
  }
  if (eyes) clay.box(BONE, [0, HEAD - 20, 11], [22, 10, 16]);
  else clay.ball(SKIN, [0, HEAD - 6, 23], 3.6);
  if (!eyes && hat !== 'hood' && hat !== 'mask' && hat !== 'helm')
    clay.ball(beard ?? HAIR, [0, HEAD + 1, -1], 26.5, [-0.75, 0, 0], 0.55);
  if (beard) clay.ball(beard, [0, HEAD - 21, 15], [16, 17, 11]);
  if (hat) HATS[hat](clay, trim);
}

/** @param {number} share @param {number} swing @param {number} lean @returns {Pose} */
const stride = (share, swing, lean) => ({
  root: [0, 0, 0, 0, Math.abs(wave(share)) * swing * 5],
  body: [lean, wave(share) * swing * 0.14],
  head: [-lean / 2, -wave(share) * swing * 0.1],
  leftLeg: [wave(share) * swing],
  rightLeg: [-wave(share) * swing],
  leftArm: [-wave(share) * swing, 0, 0.1],
  rightArm: [wave(share) * swing * 0.5 - 0.1, 0, -0.1],
});

/** For any figure with these bones. @type {Moves} */
export const UPRIGHT = {
  idle: [
    2.6,
    (t) => ({ body: [0, 0, 0, 0, wave(t) * 0.8], head: [wave(t, 0.1) * 0.03], leftArm: [0, 0, 0.05 + wave(t) * 0.03] }),
  ],
  walk: [0.9, (t) => stride(t, 0.5, 0.03)],
  run: [0.55, (t) => stride(t, 0.95, 0.17)],
  jump: [0.1, () => ({ leftLeg: [-0.7], rightLeg: [0.5], leftArm: [0, 0, 1], rightArm: [0, 0, -0.7] })],
  attack: [
    0.45,
    (t) => ({
      body: [through(t, 0, -0.15, 0.3, 0.2, 0), through(t, 0, -0.5, 0.5, 0.3, 0)],
      rightArm: [through(t, 0, -2.3, -0.3, 0.1, 0)],
      leftLeg: [-0.3 * arc(t)],
    }),
  ],
  cast: [
    0.9,
    (t) => ({ body: [-0.08], leftArm: [-1.5 + wave(t) * 0.2, 0, 0.25], rightArm: [-0.7 - wave(t) * 0.12, 0, -0.25] }),
  ],
  death: [
    0.6,
    (t) => ({
      root: [-1.5 * fall(t), 0, 0, 0, 14 * fall(t), 55 * fall(t)],
      leftArm: [0, 0, t],
      rightArm: [0.6 * t, 0, -t],
      head: [0.2 * t, 0.5 * t],
    }),
  ],
  dodge: [
    0.45,
    (t) => ({
      root: [2 * Math.PI * t, 0, 0, 0, 55 * (1 - Math.cos(2 * Math.PI * t)), -55 * wave(t)],
      body: [0.7 * arc(t)],
      leftLeg: [-1.3 * arc(t)],
      rightLeg: [-1.3 * arc(t)],
    }),
  ],
  swim: [
    1.1,
    (t) => ({
      root: [0.45, 0, 0, 0, 18, -30],
      head: [-0.4],
      leftLeg: [wave(2 * t) * 0.4],
      rightLeg: [-wave(2 * t) * 0.4],
      leftArm: [-1.3, 0, 0.7 + wave(t) * 0.6],
      rightArm: [-0.6, 0, -0.7 - wave(t) * 0.6],
    }),
  ],
  climb: [
    0.8,
    (t) => ({
      leftLeg: [-0.6 + wave(t) * 0.5],
      rightLeg: [-0.6 - wave(t) * 0.5],
      leftArm: [-2.2 - wave(t) * 0.5],
      rightArm: [-2.2 + wave(t) * 0.5],
    }),
  ],
  ride: [0.1, () => ({ leftLeg: [-0.7, 0, 0.75], rightLeg: [-0.7, 0, -0.75], leftArm: [-0.8], rightArm: [-0.4] })],
};

/** @param {Outfit} outfit @returns {Design} */
export function person(outfit) {
  const { trim, robe, tool, eyes, hat, shield } = outfit;
  const bare = eyes && !robe;
  /** @param {Clay} clay */
  const shape = (clay) => {
    for (const [name, x] of Object.entries({ leftLeg: 9.5, rightLeg: -9.5 })) {
      clay.bone(name, [x, 44, 0]).rod(bare ? BONE : '#5a4947', [x, 46, 0], [x, 6, 0], bare ? 3.5 : 8, bare ? 3 : 6.5);
      clay.ball(bare ? BONE : '#46301f', [x, 5, 4], [7.3, 6, 11]);
    }
    clay.bone('body', [0, 46, 0]);
    if (bare) {
      clay
        .rod(BONE, [0, 44, -3], [0, 96, -3], 3.5)
        .ball(BONE, [0, 46, 0], [14, 6, 8])
        .rod(BONE, [-20, 86, 0], [20, 86, 0], 3);
      for (const rib of [0, 1, 2]) clay.ring(BONE, [0, 79 - rib * 9, 2], 13 - rib * 2, 2.6, [Math.PI / 2, 0, 0]);
    } else {
      clay
        .rod(CLOTH, [0, robe ? 12 : 36, 0], [0, 84, 0], robe ? 27 : 21, 17)
        .ball(CLOTH, [0, 84, 0], [20, 12, 17], undefined, 0.6);
      clay.rod(trim, [0, 52, 0], [0, 59, 0], robe ? 22.5 : 20.6, robe ? 21.5 : 20).box(GOLD, [0, 55.5, 21], [8, 8, 3]);
      if (robe) clay.rod(trim, [0, 11, 0], [0, 17, 0], 28, 27.2);
      // A player sees its own back most.
      else if (!outfit.beard)
        clay.box(
          hat === 'helm' ? CLOTH : trim,
          hat === 'helm' ? [0, 60, -23] : [0, 72, -20],
          hat === 'helm' ? [34, 58, 3] : [22, 22, 11],
          [0.16, 0, 0],
        );
    }
    head(clay, outfit);
    for (const [name, side] of Object.entries({ leftArm: -1, rightArm: 1 })) {
      clay
        .bone(name, [-20 * side, 85, 0], 'body')
        .rod(bare ? BONE : CLOTH, [-20 * side, 86, 0], [X * side, Y + 4, Z - 1], bare ? 3 : 7, bare ? 2.6 : 6);
      clay.ball(eyes ? BONE : SKIN, [X * side, Y, Z], 6.5);
      if (!bare) clay.ball(hat === 'helm' ? STEEL : CLOTH, [-20.5 * side, 86, 0], hat === 'helm' ? 11 : 7.3);
      if (side > 0 && tool) TOOLS[tool](clay, outfit);
      if (side < 0 && shield)
        clay
          .ball(STEEL, [36, 60, 11], [3, 22, 19], [0, -0.5, 0])
          .ball(CLOTH, [37, 60, 11.5], [4, 18, 15], [0, -0.5, 0])
          .ball(GOLD, [40, 60, 13], 4.5);
    }
  };
  return { shape, moves: UPRIGHT };
}
