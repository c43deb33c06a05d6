// What is ridden, and what flies or swims by itself.
import { oval } from './pen.js';

/** @import { Look, Pen } from './pen.js' */

/** Centimetres by which a rider's feet are off the ground. */
export const SADDLE = 48;

/** @param {Pen} pen @param {string} colour @param {number} by @param {number} swing */
function legs(pen, colour, by, swing) {
  pen.limb(`M${by - 36} -52L${by - 38 + swing * 16} -6h4M${by + 28} -52L${by + 30 - swing * 16} -6h4`, colour, 12);
}

/** @param {string} coat @param {string} dark @param {boolean} winged @returns {Look} */
function steed(coat, dark, winged) {
  /** @type {Look['draw']} */
  const draw = (pen, { swing }) => {
    legs(pen, dark, 9, -swing);
    pen.limb('M-52-74q-24 4-24 38', dark, winged ? 7 : 14);
    legs(pen, coat, 0, swing);
    pen.limb('M36-72L58-108', winged ? '#f3efe2' : coat, 26).shape(oval(-4, -66, 54, 25), coat);
    if (winged) {
      pen.shape('M74-124q24 0 20 22l-20-6z', '#eec255').shape(oval(62, -116, 19, 17), '#f3efe2');
      pen.at(-8, -80, swing * 16, () =>
        pen.shape('M14 0Q-14-66-84-58l16 14l-16 6l20 10l-10 10l24 4l-4 10z', '#f3efe2'),
      );
    } else {
      pen.shape('M52-128l4-16l9 14L92-108q4 14-10 14L54-102z', coat).limb('M50-126Q34-112 28-88', dark, 9);
    }
    pen.flat(oval(68, -118, 3.2), '#1d1722').shape('M-22-90H18V-60H-22z', '#b8372f');
  };
  return { width: 160, height: 146, draw };
}

const PONY = steed('#a9713f', '#4a2f1c', false);
const GRIFFON = steed('#d3a556', '#96703a', true);

/** The look of a buff's `mount`. @param {string} word @param {boolean} flies */
export const mountOf = (word, flies) => (word === 'griffon' || flies ? GRIFFON : PONY);

/** @satisfies {Record<string, Look>} */
export const CREATURES = {
  pony: PONY,
  griffon: GRIFFON,
  bat: {
    width: 110,
    height: 96,
    draw(pen, { swing }) {
      const tip = -84 + swing * 22;
      for (const side of [-1, 1])
        pen.shape(
          `M0-66L${side * 30} ${tip - 6}L${side * 58} ${tip + 22}q${side * -14}-6 ${side * -20} 8Q${side * 20}-58 0-44z`,
          '#5a4668',
        );
      pen.shape(`${oval(0, -56, 12, 16)}M-11-64v-20l9 12h4l9-12v20z`, '#3a2f47');
      pen.flat(oval(-4, -63, 2.6) + oval(5, -63, 2.6), '#ffd24a');
    },
  },
  eel: {
    width: 130,
    height: 60,
    draw(pen, { swing, strike }) {
      const bend = swing < 0 ? -24 : 24;
      pen.limb(`M-60-28q22 ${bend} 44 0t46-4`, '#5f8f4e', 15).shape(oval(42, -33, 20, 12), '#6fa35a');
      pen.flat(oval(46, -37, 3), '#ffd24a').mark('M46-29H61', '#1d1722', strike ? 6 : 2);
    },
  },
};
