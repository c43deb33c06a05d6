// Objects, devices and portals.
import { GOLD, WOOD } from '../../art/people.js';
import { glowing } from './clay.js';
import { wave } from './curves.js';

/** @import { Design } from './plain.js' */

const [IRON, STONE] = ['#565c68', '#8c8a99'];

/** @type {Record<string, Design>} */
export const THINGS = {
  chest: {
    shape(clay) {
      clay
        .box('#8a5a30', [0, 19, 0], [76, 38, 48])
        .rod('#a96f38', [-38, 38, 0], [38, 38, 0], 24)
        .box(GOLD, [0, 36, 25], [12, 15, 4]);
      for (const x of [-26, 26])
        clay.box(GOLD, [x, 19, 0], [7, 39, 51]).rod(GOLD, [x - 3.5, 38, 0], [x + 3.5, 38, 0], 25.5);
    },
  },
  herb: {
    shape(clay) {
      for (let leaf = 0; leaf < 7; leaf++) {
        const [x, z] = [Math.sin(leaf * 0.9), Math.cos(leaf * 0.9)];
        clay
          .rod('#2f9a55', [16 * x, 16, 16 * z], [36 * x, 30, 36 * z], 7, 0)
          .rod('#2f9a55', [16 * x, 16, 16 * z], [0, 0, 0], 7, 2);
        if (leaf % 3 === 0)
          clay
            .rod('#23693f', [0, 0, 0], [13 * x, 50 + leaf, 13 * z], 1.5)
            .stone(glowing('#ffd94a'), [13 * x, 54 + leaf, 13 * z], [9, 7, 9]);
      }
    },
  },
  ore: {
    shape(clay) {
      clay.stone('#7c7670', [0, 22, 0], [42, 38, 36]).stone('#6a655f', [32, 10, 16], [22, 20, 20]);
      for (const at of [[-20, 46, 12], [12, 54, -6], [8, 30, 30], [-26, 26, -22], [30, 34, -14]] /* prettier-ignore */)
        clay.stone('#f0934a', at, [9, 12, 9], at);
    },
  },
  anvil: {
    shape: (clay) =>
      clay
        .rod(WOOD, [0, 0, 0], [0, 34, 0], 30, 27)
        .box(IRON, [0, 46, 0], [28, 26, 20])
        .box('#7b8391', [0, 66, 0], [62, 16, 28])
        .rod('#7b8391', [30, 66, 0], [58, 70, 0], 9, 0),
  },
  sack: {
    shape: (clay) =>
      clay
        .ball('#c4a26a', [0, 18, 0], [24, 20, 22])
        .rod('#c4a26a', [0, 34, 0], [0, 51, 0], 6, 13)
        .ring(WOOD, [0, 38, 0], 8, 2.4, [Math.PI / 2, 0, 0]),
  },
  lever: {
    shape: (clay) =>
      clay
        .box(STONE, [0, 13, 0], [52, 26, 38])
        .rod(IRON, [0, 20, 0], [20, 84, 0], 3.5)
        .ball('#d6453c', [21, 88, 0], 10),
  },
  bell: {
    shape(clay) {
      for (const x of [-50, 50]) clay.box(WOOD, [x, 80, 0], [11, 160, 11]);
      clay.box(WOOD, [0, 160, 0], [124, 12, 14]).rod(IRON, [0, 62, 0], [0, 156, 0], 3).ball(IRON, [0, 64, 0], 7);
      clay
        .ball(GOLD, [0, 118, 0], 22)
        .rod(GOLD, [0, 88, 0], [0, 118, 0], 26, 22)
        .rod(GOLD, [0, 72, 0], [0, 88, 0], 35, 26);
    },
  },
  dummy: {
    shape: (clay) =>
      clay
        .rod(WOOD, [0, 0, 0], [0, 110, 0], 5)
        .rod(WOOD, [-46, 88, 0], [46, 88, 0], 4.5)
        .ball('#d9bd72', [0, 72, 0], [24, 32, 20])
        .ball('#e3cf9a', [0, 124, 0], 20)
        .ring('#b8372f', [0, 74, 17], 11, 2.6)
        .ball('#b8372f', [0, 74, 19], 4),
  },
  portal: {
    moves: { idle: [3, (t) => ({ swirl: [0, 0, 2 * Math.PI * t], heart: [0, 0, 0, 0, wave(t) * 5] })] },
    shape(clay) {
      clay.ring(STONE, [0, 165, 0], 90, 18, undefined, 0.5).box('#b4b1c2', [0, 258, 0], [30, 44, 42]);
      for (const x of [-90, 90])
        clay
          .box(STONE, [x, 84, 0], [34, 168, 36])
          .box('#b4b1c2', [x, 10, 0], [46, 20, 48])
          .box('#b4b1c2', [x, 165, 0], [42, 12, 44]);
      clay.box(glowing('#41279a'), [0, 83, 0], [150, 166, 4]).rod(glowing('#41279a'), [0, 165, -2], [0, 165, 2], 78);
      clay
        .bone('heart', [0, 120, 0])
        .ball(glowing('#6a48d8'), [0, 120, 0], [58, 90, 5])
        .ball(glowing('#a488ff'), [0, 120, 0], [34, 56, 8])
        .ball(glowing('#efe8ff'), [0, 120, 0], [14, 26, 10]);
      clay.bone('swirl', [0, 120, 0]);
      for (let spark = 0; spark < 9; spark++)
        clay.stone(
          glowing('#efe8ff'),
          [Math.sin(spark * 2.1) * (34 + spark * 4), 120 + Math.cos(spark * 2.1) * (34 + spark * 4), 0],
          [3, 3, 12],
        );
    },
  },
};

/** A stand-in for an object that no word describes. @param {string} colour @returns {Design} */
export const menhir = (colour) => ({
  shape: (clay) => clay.stone(STONE, [0, 8, 0], [38, 16, 34]).stone(colour, [0, 46, 0], [27, 48, 22]),
});
