// Animals, mounts and monsters.
import { glowing } from './clay.js';
import { arc, fall, through, wave } from './curves.js';
import { UPRIGHT } from './people.js';

/**
 * @import { Clay } from './clay.js'
 * @import { Design, Moves, Pose } from './plain.js'
 */

const [INK, IVORY] = ['#1d1722', '#f4eedb'];
const SIDES = [-1, 1];

/** @param {number} share @param {number} swing @returns {Pose} */
const gait = (share, swing) => ({
  root: [wave(share, 0.25) * swing * 0.07, 0, 0, 0, Math.abs(wave(share)) * swing * 4],
  leg0: [wave(share) * swing],
  leg1: [-wave(share) * swing],
  leg2: [-wave(share) * swing],
  leg3: [wave(share) * swing],
  tail: [-0.3 * swing, wave(share) * 0.2],
});
/** @param {number} share @returns {Pose} */
const lunge = (share) => ({
  root: [through(share, 0, -0.2, 0.15, 0), 0, 0, 0, 8 * arc(share), through(share, 0, -10, 32, 0)],
  head: [through(share, 0, -0.5, 0.4, 0)],
});
/** @param {number} share @param {number} angle @returns {Pose} */
const flap = (share, angle) => ({ 'wing-1': [0, 0, -wave(share) * angle], wing1: [0, 0, wave(share) * angle] });
const FOLDED = { 'wing-1': [0, -1.15, -0.35], wing1: [0, 1.15, 0.35] };

/** @type {Moves} */
const ON_FOUR = {
  idle: [2, (t) => ({ ...FOLDED, head: [wave(t) * 0.05, wave(t, 0.3) * 0.12], tail: [0, wave(2 * t) * 0.4] })],
  walk: [0.7, (t) => ({ ...FOLDED, ...gait(t, 0.45) })],
  run: [0.42, (t) => ({ ...FOLDED, ...gait(t, 0.85) })],
  jump: [0.1, () => ({ leg0: [0.7], leg1: [0.7], leg2: [-0.8], leg3: [-0.8] })],
  fly: [0.7, (t) => ({ ...flap(t, 0.6), leg0: [0.9], leg1: [0.9], leg2: [0.6], leg3: [0.6] })],
  attack: [0.4, (t) => ({ ...FOLDED, ...lunge(t) })],
  death: [0.5, (t) => ({ ...FOLDED, root: [0, 0, 1.5 * fall(t), 40 * fall(t), 14 * fall(t)] })],
};

/** @param {Clay} clay @param {string} coat @param {string} paw @param {number[]} hip @param {number} thick */
function legs(clay, coat, paw, [x, y, z], thick) {
  for (let leg = 0; leg < 4; leg++) {
    const [across, along] = [SIDES[leg % 2] * x, SIDES[leg >> 1] * z];
    clay
      .bone(`leg${leg}`, [across, y, along])
      .rod(coat, [across, y + 4, along], [across, 3, along], thick, thick * 0.62);
    clay.ball(paw, [across, 4, along + 2], [thick * 0.78, 4.5, thick * 0.9]);
  }
}

/** @param {string} coat @param {string} dark @param {string} pale @param {'dog' | 'wolf' | 'boar'} breed @returns {Design} */
const beast = (coat, dark, pale, breed) => ({
  moves: ON_FOUR,
  shape(clay) {
    const isBoar = breed === 'boar';
    const [wide, y] = isBoar ? [23, 46] : [16, 62];
    clay
      .ball(coat, [0, 42, -4], [wide, wide + 1, 36])
      .ball(breed === 'dog' ? pale : dark, [0, 45, 16], [wide + 1, wide + 3, 18]);
    clay.ball(dark, [0, 36 + wide, -8], [isBoar ? 5 : 11, isBoar ? 14 : 9, 24]);
    legs(clay, coat, isBoar ? INK : pale, [wide - 6, 36, 20], 7.5);
    clay
      .bone('tail', [0, 50, -36])
      .ball(dark, [0, breed === 'dog' ? 60 : 46, -47], isBoar ? [2, 2, 9] : [5.5, 5.5, 17], [
        breed === 'dog' ? 0.9 : -0.4,
        0,
        0,
      ]);
    clay.bone('head', [0, y - 8, 26]).ball(coat, [0, y, 38], isBoar ? 18 : [15, 14, 15]);
    clay
      .ball(pale, [0, y - 5, 53], isBoar ? [10, 9, 12] : [7.5, 6.5, 12])
      .ball(isBoar ? '#d99a8f' : INK, [0, y - 3, 64], isBoar ? [7, 6, 2.5] : 3.4);
    for (const side of SIDES) {
      clay.ball(breed === 'wolf' ? glowing('#ffd24a') : INK, [side * 7.5, y + 5, isBoar ? 53 : 49.5], 2.4);
      if (breed === 'dog') clay.ball(dark, [side * 15, y, 35], [3.5, 11, 7], [0, 0, side * 0.3]);
      else clay.rod(dark, [side * 9, y + 9, 34], [side * 13, y + 27, 32], 6, 0);
      if (isBoar) clay.rod(IVORY, [side * 8, y - 8, 56], [side * 15, y + 8, 64], 3, 0);
    }
  },
});

/** @param {Clay} clay @param {string} colour @param {number[]} root @param {number} span */
function wings(clay, colour, [x, y, z], span) {
  for (const side of SIDES) {
    clay.bone(`wing${side}`, [side * x, y, z]);
    for (const feather of [0, 1, 2]) {
      const length = (span / 2) * (1 - feather * 0.2);
      clay.ball(
        colour,
        [side * (x + length * 0.9), y - feather, z - feather * span * 0.15],
        [length, 2.5, span * 0.13],
        [0, side * feather * 0.22, 0],
      );
    }
  }
}

/** @param {string} coat @param {string} dark @param {boolean} winged @returns {Design} */
const steed = (coat, dark, winged) => ({
  moves: ON_FOUR,
  shape(clay) {
    clay.ball(coat, [0, 64, 0], [23, 24, 50]).ball('#a3352f', [0, 72, 0], [24, 18, 22], undefined, 0.55);
    legs(clay, coat, winged ? '#eec255' : dark, [13, 54, 29], 9.5);
    clay.bone('tail', [0, 74, -46]).ball(dark, [0, 58, -57], [7, 24, 8], [0.4, 0, 0]);
    const face = winged ? IVORY : coat;
    clay.bone('head', [0, 74, 34]).rod(face, [0, 68, 32], [0, 108, 54], 17, 11).ball(face, [0, 110, 60], [13, 14, 17]);
    if (winged) clay.rod('#eec255', [0, 109, 72], [0, 100, 94], 8, 0);
    else clay.ball(coat, [0, 102, 75], [9.5, 10, 14], [0.4, 0, 0]).ball(dark, [0, 102, 38], [5, 28, 9], [0.5, 0, 0]);
    for (const side of SIDES)
      clay.ball(INK, [side * 11, 114, 67], 2.6).rod(face, [side * 7, 119, 54], [side * 10, 135, 50], 4.5, 0);
    if (winged) wings(clay, dark, [18, 78, 20], 110);
  },
});

/** @param {number} share @param {number} swing @returns {Pose} */
const scuttle = (share, swing) => ({ legs0: [0, wave(share) * swing], legs1: [0, -wave(share) * swing] });
/** @param {number} share @returns {Pose} */
const slither = (share) =>
  Object.fromEntries([0, 1, 2, 3, 4].map((part) => [`part${part}`, [0, wave(share, part / 5) * 0.45]]));

/** @type {Record<string, Design>} */
export const BEASTS = {
  dog: beast('#b9824a', '#7d5029', '#efd9b4', 'dog'),
  wolf: beast('#8b929c', '#565c68', '#dfe3e8', 'wolf'),
  boar: beast('#6e4c3a', '#402b23', '#97735c', 'boar'),
  pony: steed('#a9713f', '#4a2f1c', false),
  griffon: steed('#d3a556', '#96703a', true),
  spider: {
    moves: {
      idle: [2, (t) => scuttle(t, 0.03)],
      run: [0.3, (t) => scuttle(t, 0.25)],
      attack: [0.4, lunge],
      death: [0.5, (t) => ({ root: [0, 0, Math.PI * fall(t), 0, 58 * fall(t)] })],
    },
    shape(clay) {
      clay
        .ball('#40324f', [0, 40, -24], [25, 22, 29])
        .ball('#c8453c', [0, 58, -24], [7, 5, 14])
        .ball('#2c2338', [0, 30, 12], [16, 13, 18]);
      for (const side of SIDES)
        clay
          .ball(glowing('#ff5548'), [side * 6, 35, 27], 3.4)
          .rod(IVORY, [side * 5, 26, 27], [side * 3, 13, 32], 2.6, 0);
      for (const set of [0, 1]) {
        clay.bone(`legs${set}`, [0, 30, 8]);
        for (const [leg, z] of [44, 18, -10, -38].entries()) {
          const side = SIDES[(leg + set) % 2];
          const knee = [side * 38, 52, 4 + z * 0.6];
          clay
            .rod('#2c2338', [side * 10, 30, 8], knee, 3.4)
            .rod('#2c2338', knee, [side * 58, 0, 4 + z * 1.1], 3.4, 1.4);
        }
      }
    },
  },
  bat: {
    moves: {
      idle: [0.4, (t) => ({ ...flap(t, 0.8), root: [0, 0, 0, 0, -wave(t) * 4] })],
      attack: [0.4, lunge],
      death: [0.5, (t) => ({ root: [0, 0, 0, 0, -66 * fall(t)] })],
    },
    shape(clay) {
      clay.ball('#55436b', [0, 74, 0], [11, 14, 12]).ball('#55436b', [0, 89, 6], 10);
      for (const side of SIDES)
        clay
          .ball(glowing('#ffd24a'), [side * 4, 91, 14.5], 2)
          .rod('#55436b', [side * 5, 95, 5], [side * 10, 112, 4], 4.5, 0);
      wings(clay, '#3a2d4d', [7, 80, 4], 56);
    },
  },
  eel: {
    moves: {
      idle: [1.1, slither],
      attack: [0.4, lunge],
      death: [0.6, (t) => ({ root: [0, 0, Math.PI * fall(t), 0, 44 * fall(t)] })],
    },
    shape(clay) {
      clay.ball('#3f8a78', [0, 34, 44], [13, 13, 20]).ball('#cfe6b8', [0, 28, 48], [11, 7, 17]);
      for (const side of SIDES) clay.ball(glowing('#ffe98a'), [side * 9, 40, 54], 3);
      for (let part = 0; part < 5; part++) {
        const [z, thick] = [32 - part * 21, 12 - part * 1.8];
        clay.bone(`part${part}`, [0, 32, z], part ? `part${part - 1}` : 'root');
        clay
          .ball('#3f8a78', [0, 32, z - 10], [thick, thick, 19])
          .ball('#d9b23a', [0, 32 + thick, z - 10], [1.5, 7, 13]);
      }
    },
  },
  golem: {
    moves: UPRIGHT,
    shape(clay) {
      for (const [name, x] of Object.entries({ leftLeg: 16, rightLeg: -16 }))
        clay.bone(name, [x, 38, 0]).stone('#6f6a66', [x, 19, 0], [15, 22, 16]);
      clay
        .bone('body', [0, 40, 0])
        .stone('#8d8780', [0, 68, 0], [36, 36, 27])
        .stone('#5d8a4a', [10, 92, -10], [18, 9, 15])
        .stone(glowing('#ffb02e'), [0, 70, 22], [7, 9, 6]);
      clay.bone('head', [0, 96, 4], 'body').stone('#9c968e', [0, 108, 8], [17, 15, 16]);
      for (const side of SIDES) clay.box(glowing('#ffb02e'), [side * 6, 109, 21], [6, 3, 4]);
      for (const [name, side] of Object.entries({ leftArm: 1, rightArm: -1 })) {
        clay.bone(name, [side * 36, 86, 0], 'body').stone('#9c968e', [side * 40, 86, 0], [17, 16, 17]);
        clay.stone('#6f6a66', [side * 46, 62, 2], [11, 18, 11]).stone('#8d8780', [side * 48, 38, 6], [16, 17, 16]);
      }
    },
  },
};

/** A stand-in for a creature that no word describes. @param {string} colour @returns {Design} */
export const blob = (colour) => ({
  moves: {
    idle: [1.8, (t) => ({ root: [0, 0, wave(t) * 0.04] })],
    run: [0.45, (t) => ({ root: [0.12, 0, wave(t) * 0.1, 0, arc(t) * 18] })],
    attack: [0.4, lunge],
    death: [0.5, (t) => ({ root: [-1.5 * fall(t), 0, 0, 0, 16 * fall(t), 40 * fall(t)] })],
  },
  shape(clay) {
    clay.ball(colour, [0, 48, 0], [38, 44, 35]);
    for (const side of SIDES) {
      clay
        .ball('#fff', [side * 13, 62, 28], 9)
        .ball(INK, [side * 13, 62, 35], 4)
        .ball(colour, [side * 18, 6, 12], [12, 7, 16]);
      clay
        .ball(colour, [side * 38, 40, 6], [7, 14, 8], [0, 0, side * 0.5])
        .rod(IVORY, [side * 17, 84, 0], [side * 26, 104, 0], 6, 0);
    }
  },
});
