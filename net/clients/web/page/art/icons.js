// The square pictures of spells, buffs and items, on a grid of 32.
import { Pen, contextOf, hueOf, initials, oval } from './pen.js';

const [STEEL, WOOD, GOLD, BONE] = ['#dfe7ef', '#96653a', '#eec255', '#f3eedb'];
const PIXELS = 96;

/** @param {string} colour @returns {(pen: Pen) => unknown} */
const flask = (colour) => (pen) =>
  pen
    .shape('M13 6h6v7a8 8 0 1 1-6 0z', '#cfe3ea')
    .flat('M9.3 19h13.4a6.8 6.8 0 1 1-13.4 0z', colour)
    .shape('M12.5 3h7v4h-7z', WOOD);

/** Each has the hue of its background. @type {Record<string, [number, (pen: Pen) => unknown]>} */
const ICONS = {
  sword: [
    8,
    (pen) => pen.shape('M28 4l-1 6L14 22l-4-4L22 5z', STEEL).limb('M11 21l-6 6', WOOD, 3).limb('M7 16l9 9', GOLD, 2.5),
  ],
  axe: [20, (pen) => pen.limb('M7 28L21 6', WOOD, 2.5).shape('M15 8l6-3q8 4 7 13q-5 1-7-4z', STEEL)],
  mace: [
    30,
    (pen) =>
      pen
        .limb('M6 27l13-13', WOOD, 3)
        .limb('M21 3v16M13 11h16', STEEL, 2)
        .shape(oval(21, 11, 5.5), '#aab4c0'),
  ],
  fire: [
    14,
    (pen) =>
      pen
        .shape('M17 3q1 6 6 11q5 12-7 15q-12-2-8-13l3 3q-1-10 6-16z', '#ff7a29')
        .flat('M16 15q8 9 0 13q-7-3 0-13z', '#ffe37a'),
  ],
  frost: [
    205,
    (pen) =>
      pen
        .limb('M16 4v24M5.5 10l21 12M5.5 22l21-12M12.5 6l3.5 3l3.5-3M12.5 26l3.5-3l3.5 3', '#d5f3ff', 2)
        .shape(oval(16, 16, 3), '#fff'),
  ],
  shield: [
    220,
    (pen) => pen.shape('M16 4l10 3v9q-1 9-10 13q-9-4-10-13V7z', '#9fb2c9').mark('M16 7v18M9 14h14', GOLD, 2.5),
  ],
  heal: [135, (pen) => pen.shape('M12.5 5h7v7.5H27v7h-7.5V27h-7v-7.5H5v-7h7.5z', '#9dffb0')],
  holy: [
    44,
    (pen) =>
      pen
        .shape('M16 2l3 8l7-4l-4 7l8 3l-8 3l4 7l-7-4l-3 8l-3-8l-7 4l4-7l-8-3l8-3l-4-7l7 4z', '#ffdf6b')
        .flat(oval(16, 16, 4.5), '#fff'),
  ],
  shadow: [
    275,
    (pen) => pen.shape('M20 4a12 12 0 1 0 8 17A10 10 0 0 1 20 4z', '#c49bff').flat(oval(24, 11, 1.6), '#fff'),
  ],
  arcane: [
    290,
    (pen) => pen.shape('M15 3l3 11l11 3l-11 3l-3 10l-3-10l-9-3l9-3z', '#f0c4ff').flat(oval(25, 7, 2), '#fff'),
  ],
  lightning: [235, (pen) => pen.shape('M19 3L7 18h7l-2 11l13-16h-8z', '#fff07a')],
  arrow: [
    95,
    (pen) => pen.limb('M6 26L24 8', WOOD, 2).shape('M28 4l-2 9l-7-7z', STEEL).shape('M3 24l5-4v4h4l-4 5z', '#e5534b'),
  ],
  potion: [345, flask('#e5384b')],
  mana: [225, flask('#3f7bff')],
  herb: [110, (pen) => pen.shape('M8 24Q4 7 27 5Q28 26 8 24z', '#62d184').mark('M5 28L21 11', '#23693f', 1.5)],
  fang: [28, (pen) => pen.shape('M9 6q6-4 13 0q2 14-11 23q3-12-2-23z', BONE)],
  bone: [
    260,
    (pen) =>
      pen.shape(oval(7, 21, 3) + oval(11, 25, 3) + oval(21, 7, 3) + oval(25, 11, 3) + 'M8 21l3 3l13-13l-3-3z', BONE),
  ],
  hide: [
    32,
    (pen) =>
      pen
        .shape('M13 4h6l2 4l6-1l-3 8l4 10l-8-1l-4 5l-4-5l-8 1l4-10l-3-8l6 1z', '#b9824a')
        .flat(oval(16, 16, 4, 7), '#dcb27e'),
  ],
  meat: [10, (pen) => pen.limb('M6 26l8-8', BONE, 3.5).shape('M11 17q1-14 12-13q8 5 2 13q-4 4-10 4z', '#c4603c')],
  silk: [
    250,
    (pen) => pen.mark('M16 3v26M3 16h26M7 7l18 18M25 7L7 25M16 7l6 3l3 6l-3 6l-6 3l-6-3l-3-6l3-6z', '#f0f0fa', 1.2),
  ],
  armour: [
    215,
    (pen) =>
      pen
        .shape('M11 5q5 5 10 0l8 4l-3 7l-3-1v12H9V15l-3 1l-3-7z', '#aab8c9')
        .mark('M16 10v11M10 22h12', '#5d6b80', 1.5),
  ],
  robe: [
    255,
    (pen) => pen.shape('M12 4q4 4 8 0l8 9l-4 3l-3-4l4 16H7l4-16l-3 4l-4-3z', '#7d8df0').mark('M16 8v19', GOLD, 1.5),
  ],
  helm: [210, (pen) => pen.shape('M6 26V15a10 10 0 0 1 20 0v11h-6v-8h3v-3H9v3h3v8z', '#aab8c9')],
  boots: [36, (pen) => pen.shape('M9 4h10v14l9 4v5H8z', WOOD).mark('M9 9h10', GOLD, 2)],
  ring: [300, (pen) => pen.limb(oval(16, 19, 7.5), GOLD, 2.5).shape('M13 4h6l3 4l-6 6l-6-6z', '#6fd8ff')],
  crown: [280, (pen) => pen.shape('M6 25L4 8l7 7l5-10l5 10l7-7l-2 17z', GOLD).flat(oval(16, 20, 2.2), '#b13ee0')],
  gem: [185, (pen) => pen.shape('M10 7h12l6 7L16 27L4 14z', '#6fe8e0').mark('M5 14h22M12 14l4 11l4-11', '#e9fffd', 1)],
  staff: [
    245,
    (pen) =>
      pen
        .limb('M6 28L21 11', WOOD, 2.5)
        .shape(oval(23, 9, 5), '#6fd8ff')
        .flat(oval(21.5, 7.5, 1.5), '#fff'),
  ],
  chest: [
    35,
    (pen) =>
      pen
        .shape('M4 26V13q0-6 6-6h12q6 0 6 6v13z', '#a96f38')
        .mark('M4 16h24', '#1d1722', 1)
        .shape('M14 13h4v7h-4z', GOLD),
  ],
  scroll: [
    40,
    (pen) =>
      pen
        .shape('M8 5h17v22H8z', '#f0e0b4')
        .limb('M6 6h21M6 26h21', '#cdb47c', 3)
        .mark('M12 12h9M12 16h9M12 20h6', '#7a5230', 1.2),
  ],
  bag: [
    30,
    (pen) => pen.shape('M13 11Q3 18 6 26q10 4 20 0q3-8-7-15l3-6H10z', '#c9a56b').mark('M12.5 11h7', '#7a3b26', 2),
  ],
  coin: [45, (pen) => pen.shape(oval(16, 16, 11), GOLD).mark(oval(16, 16, 7), '#b5862a', 1.5)],
  skeleton: [
    265,
    (pen) =>
      pen
        .shape('M10 27v-6a10.5 10.5 0 1 1 12 0v6z', BONE)
        .flat(oval(12, 14, 3) + oval(20, 14, 3), '#1d1722')
        .mark('M14 23v4M18 23v4', '#1d1722', 1),
  ],
  shout: [0, (pen) => pen.shape('M4 13h5l8-7v20l-8-7H4z', GOLD).limb('M21 12q3 4 0 8M24.5 8q6 8 0 16', '#fff', 1.5)],
  stun: [50, (pen) => pen.shape('M16 3l3.5 9.5H29l-7.5 6l3 10l-8.5-6l-8.5 6l3-10l-7.5-6h9.5z', '#ffe36b')],
  blood: [355, (pen) => pen.shape('M16 3q14 18 5 24q-5 3-10 0q-9-6 5-24z', '#e5384b')],
  poison: [100, (pen) => pen.shape('M16 3q14 18 5 24q-5 3-10 0q-9-6 5-24z', '#8fe04a')],
  map: [
    170,
    (pen) => pen.shape('M4 8l8-3l8 3l8-3v19l-8 3l-8-3l-8 3z', '#f0e0b4').mark('M8 21q4-9 9-5t6-6', '#b8372f', 1.5),
  ],
  fireball: [
    20,
    (pen) =>
      pen
        .shape('M3 29l7-14l-5 2l9-9l11 10l-9 8l1-4z', '#ff7a29')
        .shape(oval(20, 12, 7.5), '#ffb03a')
        .flat(oval(21, 11, 4), '#fff2b0'),
  ],
  burst: [
    4,
    (pen) =>
      pen
        .shape('M16 3l3 8l8-4l-3 8l6 4l-8 2l1 8l-7-5l-7 5l1-8l-8-2l6-4l-3-8l8 4z', '#ff7a29')
        .flat(oval(16, 17, 4.5), '#ffe37a'),
  ],
  icicle: [
    215,
    (pen) =>
      pen
        .shape('M28 4l-6 15l-10 7l-6-6l7-10z', '#bfeaff')
        .mark('M26 6L9 23', '#fff', 1.2)
        .mark('M3 25l3-2M7 29l2-3', '#bfeaff', 1.5),
  ],
  swiftness: [190, (pen) => pen.shape('M4 7h6l7 9l-7 9H4l7-9zM15 7h6l7 9l-7 9h-6l7-9z', '#d9fbff')],
  sweep: [
    24,
    (pen) => pen.shape('M3 24Q6 2 29 9Q13 9 3 24z', STEEL).shape('M10 28Q14 13 28 16Q18 18 10 28z', '#ffb38a'),
  ],
  wave: [
    40,
    (pen) =>
      pen
        .mark(oval(16, 16, 12), '#ffdf6b', 1.5)
        .limb(oval(16, 16, 7.5), '#ffeeb0', 2)
        .shape(oval(16, 16, 3), '#fff'),
  ],
  water: [
    200,
    (pen) => pen.shape('M16 3q14 18 5 24q-5 3-10 0q-9-6 5-24z', '#a8e6ff').mark('M12 20q0 4 3 5', '#fff', 1.5),
  ],
  heart: [145, (pen) => pen.shape('M16 27C-4 14 9-1 16 10C23-1 36 14 16 27z', '#9dffb0')],
  dagger: [
    165,
    (pen) =>
      pen
        .shape('M26 5q0 10-9 15l-4-4q8-4 13-11z', STEEL)
        .limb('M14 19l-6 6', '#4a3b3a', 3.5)
        .limb('M10.5 14.5l8 8', GOLD, 2),
  ],
  key: [38, (pen) => pen.limb(`${oval(10, 10, 4.5)}M13.5 13.5L26 26M21 21l-3.5 3.5M25 25l-3 3`, GOLD, 2.5)],
  lever: [
    210,
    (pen) =>
      pen
        .limb('M15 23L22 9', STEEL, 2.5)
        .shape(oval(23, 7.5, 3.5), '#e5384b')
        .shape('M6 28a9 8 0 0 1 18 0z', '#9aa3b0'),
  ],
  bell: [28, (pen) => pen.shape(oval(16, 25, 3), WOOD).shape('M5 24q4-4 4-12a7 8 0 0 1 14 0q0 8 4 12z', GOLD)],
  boat: [200, (pen) => pen.shape('M15 3v16h11Q24 9 15 3zM13 9v10H7z', BONE).shape('M3 21h26l-5 7H8z', WOOD)],
  jump: [150, (pen) => pen.shape('M16 3l10 11h-6v9h-8v-9H6z', '#d9fbff').limb('M7 27.5h18', '#9be88a', 2)],
  dive: [
    210,
    (pen) => pen.limb('M4 6q3-3 6 0t6 0t6 0t6 0', '#8fdcff', 1.5).shape('M16 29l10-11h-6v-8h-8v8H6z', '#d9fbff'),
  ],
  dodge: [60, (pen) => pen.limb('M6 24a9.5 9.5 0 0 1 16-10', '#fff6dd', 3.5).shape('M28 22l-12-3l10-9z', '#fff6dd')],
  talent: [
    120,
    (pen) => pen.limb('M16 25V17L8 9M16 17l8-8', WOOD, 2).shape(oval(16, 25, 4) + oval(8, 8, 4) + oval(24, 8, 4), GOLD),
  ],
  ore: [
    24,
    (pen) =>
      pen
        .shape('M4 22l4-11l9-5l9 6l2 11l-11 4z', '#8b8794')
        .flat('M10 13l4-2l2 4l-4 2zM19 17l4-2l1 5l-4 1zM11 21l3-1l1 3l-3 1z', '#f0a060'),
  ],
  anvil: [
    12,
    (pen) =>
      pen.shape('M2 10h8V8h19v5q-8 1-7 8l4 2v3H9v-3l4-2q1-4-2-5q-7-1-9-6z', '#aab4c0').mark('M12 10h15', '#fff', 1),
  ],
  medal: [
    225,
    (pen) =>
      pen
        .shape('M8 3h6l2 5l2-5h6l-6 13h-4z', '#e5384b')
        .shape(oval(16, 21, 7.5), GOLD)
        .flat('M16 16l1.5 3.5H21l-3 2.2l1.2 3.8L16 23l-3.2 2.5l1.2-3.8l-3-2.2h3.5z', '#a8741c'),
  ],
  banner: [
    350,
    (pen) => pen.shape('M8 6h16v22l-8-6l-8 6z', '#3f6fd8').limb('M5 6h22', GOLD, 2).flat('M16 9l4 5l-4 5l-4-5z', GOLD),
  ],
  help: [215, (pen) => pen.limb('M11 11a5 5 0 1 1 7.5 4.5Q16 17 16 20', GOLD, 3).shape(oval(16, 26, 2), GOLD)],
  people: [
    200,
    (pen) =>
      pen
        .shape(oval(21, 10, 4) + 'M14 24q0-9 7-9t7 9z', '#8fb0d9')
        .shape(oval(12, 12, 4.5) + 'M4 27q0-10 8-10t8 10z', '#f2c9a0'),
  ],
};
const KNOWN = new Map(
  Object.entries({
    ...ICONS,
    boss: ICONS.skeleton,
    spider: ICONS.silk,
    armor: ICONS.armour,
    banker: ICONS.coin,
    smith: ICONS.anvil,
  }),
);

/** The picture of an icon's word, or else the initials of a name. @param {string | undefined} word @param {string} name */
export function icon(word, name) {
  const canvas = Object.assign(document.createElement('canvas'), { width: PIXELS, height: PIXELS, className: 'icon' });
  const context = contextOf(canvas);
  const [hue, draw] = KNOWN.get(word ?? '') ?? [hueOf(name), (pen) => pen.letters(initials(name), 16, 17, 14)];
  context.scale(PIXELS / 32, PIXELS / 32);
  const glow = context.createRadialGradient(16, 13, 2, 16, 16, 24);
  glow.addColorStop(0, `hsl(${hue} 48% 42%)`);
  glow.addColorStop(1, `hsl(${hue} 50% 12%)`);
  context.fillStyle = glow;
  context.fillRect(0, 0, 32, 32);
  draw(new Pen(context, 0.8));
  return canvas;
}
