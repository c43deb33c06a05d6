// Beasts, and things that stand still.
import { hueOf, initials, oval } from './pen.js';

/** @import { Look } from './pen.js' */

/** @param {string} coat @param {string} dark @param {string} pale @param {'dog' | 'wolf' | 'boar'} breed @returns {Look} */
function beast(coat, dark, pale, breed) {
  const boar = breed === 'boar';
  /** @type {Look['draw']} */
  const draw = (pen, { swing, strike }) => {
    /** @param {string} colour @param {number} by @param {number} phase */
    const legs = (colour, by, phase) => {
      for (const [x, sign] of [
        [-28, 1],
        [20, -1],
      ])
        pen.limb(`M${x + by} -36L${x + by + sign * phase * 13} -6h4`, colour, 10);
    };
    legs(dark, 8, -swing);
    const tail = { dog: 'M-38-56q-20-6-18-28', wolf: 'M-38-54q-20 2-26 22', boar: 'M-44-52q-14-4-10 8' }[breed];
    pen.limb(tail, coat, { dog: 8, wolf: 14, boar: 4 }[breed]);
    legs(coat, 0, swing);
    if (boar) pen.shape('M-30-66l6-16l8 8l8-14l8 10l10-12l6 12l12-6l2 20z', dark);
    pen
      .shape(oval(-4, -48, boar ? 44 : 39, boar ? 27 : 19), coat)
      .flat(oval(-8, -57, 24, 8), dark)
      .flat(oval(4, -35, 20, 5), pale);
    pen.at(strike ? 42 : 34, boar ? -50 : strike ? -56 : -66, strike ? 14 : 0, () => {
      if (breed !== 'dog') pen.shape('M-14-10L-10-34L4-14z', dark);
      if (strike) pen.shape('M4 8L28 22L2 18z', pale);
      pen.shape(`${oval(0, 0, 19, 17)}M8-7L4 13L30 11Q36 4 31-1z`, coat).flat('M10 5L31 4L29 11L8 13z', pale);
      pen
        .flat(oval(31, 2, boar ? 5 : 4.5, boar ? 8 : 4), boar ? '#d99a92' : '#1d1722')
        .flat(oval(7, -4, 3.2), breed === 'wolf' ? '#ffd24a' : '#1d1722');
      if (breed === 'dog') pen.shape('M-14-13Q-2-18-2-6Q-4 12-14 10Q-20 0-14-13z', dark);
      if (boar) pen.shape('M14 13Q26 10 24-8Q20 4 11 6z', '#fffbe8');
    });
  };
  return { width: 128, height: 92, face: [38, boar ? -54 : -68, 40], draw };
}

/** @type {Look['draw']} */
function spider(pen, { swing, strike }) {
  for (const [index, reach] of [-58, -32, 26, 54].entries()) {
    const step = (index % 2 ? swing : -swing) * 8;
    pen.limb(`M4-30L${reach * 0.7} -58L${reach + step} -4`, '#463a52', 5);
  }
  pen.shape(oval(-20, -38, 27, 23), '#3a2f47').flat('M-28-52h16l-6 10l6 10h-16l6-10z', '#d8413c');
  pen.at(strike ? 26 : 18, -28, 0, () => {
    pen.limb('M8 10l2 9M-3 12v8', '#e9e4d0', 3).shape(oval(0, 0, 17, 15), '#4c3f5c');
    pen.flat(oval(8, -2, 3.6) + oval(-2, -1, 3.6) + oval(3, -9, 2), '#ff5a48');
  });
}

/** @type {Look['draw']} */
function golem(pen, { swing, strike }) {
  const [stone, dark] = ['#8f8c86', '#6a6763'];
  pen.limb(`M-30-82L${-42 - swing * 5} -36`, dark, 20);
  pen.limb(`M-14-40L${-15 + swing * 8} -11M14-40L${15 - swing * 8} -11`, dark, 21);
  pen.shape('M-36-90L-8-102L36-92L26-38L-24-36z', stone).mark('M-14-84l10 14l-6 12l14 12', '#ffb02e', 3);
  pen.shape('M-10-92l2-24l24-3l7 12l-3 17z', stone).flat(oval(5, -106, 3) + oval(16, -106, 3), '#ffb02e');
  pen
    .flat('M-34-90L-10-100l4 8l-22 8z', '#6d8a4c')
    .limb(strike ? 'M32-82L62-104' : `M32-82L${44 + swing * 5} -36`, stone, 20);
}

/** @param {number} width @param {number} height @param {Look['draw']} draw @returns {Look} */
const still = (width, height, draw) => ({ width, height, still: true, draw });

export const THINGS = {
  dog: beast('#b9824a', '#7d5029', '#efd9b4', 'dog'),
  wolf: beast('#8b929c', '#565c68', '#dfe3e8', 'wolf'),
  boar: beast('#6e4c3a', '#402b23', '#97735c', 'boar'),
  spider: /** @type {Look} */ ({ width: 120, height: 68, draw: spider }),
  golem: /** @type {Look} */ ({ width: 104, height: 122, face: [4, -94, 36], draw: golem }),
  lever: still(70, 100, (pen) => {
    pen.limb('M0-20L22-80', '#9aa3b0', 7).shape(oval(24, -86, 11), '#d8413c');
    pen.shape('M-30 0V-14a30 22 0 0 1 60 0V0z', '#6f6d7c').flat(oval(0, -17, 6), '#eec255');
  }),
  bell: still(120, 170, (pen) => {
    pen.limb('M-48-4V-156M48-4V-156M-58-156H58M0-156v20', '#7a5230', 10).shape(oval(0, -62, 8), '#6b4423');
    pen.shape('M-34-68q12-12 12-44a22 26 0 0 1 44 0q0 32 12 44z', '#d9a83a').mark('M-12-84V-114', '#fff3b8', 4);
  }),
  chest: still(90, 72, (pen) => {
    pen.shape('M-40-36H40V0H-40z', '#8a5a2e').shape('M-40-36Q-42-68-20-68H20Q42-68 40-36z', '#a96f38');
    pen.mark('M-24-66V-2M24-66V-2', '#eec255', 7).shape('M-7-44H7V-24H-7z', '#eec255');
  }),
  herb: still(70, 70, (pen) => {
    for (const turn of [-62, 62, -28, 28])
      pen.at(0, -2, turn, () => pen.shape('M0 0Q-14-24 0-44Q14-24 0 0z', '#35b07a'));
    pen
      .limb('M0-4V-52', '#2c8f62', 3)
      .shape(oval(-8, -56, 7) + oval(8, -56, 7) + oval(0, -66, 7), '#c9a2ff')
      .flat(oval(0, -59, 4), '#fff3b8');
  }),
  ore: still(100, 72, (pen) => {
    pen.shape('M-46 0L-38-40L-10-66L22-58L44-26L46 0z', '#7d7a88').flat('M22-58L44-26L46 0H14L8-34z', '#00000024');
    pen.shape('M-26-34l12-10l8 12l-12 8zM8-48l12 2l2 12l-12-2zM4-18l14-6l6 12l-14 4z', '#f0a060');
  }),
  anvil: still(110, 84, (pen) => {
    pen.shape('M-28 0V-26H28V0z', '#7a5230');
    pen.shape('M-54-70H-26V-76H46V-60Q14-56 18-38L28-26H-26L-14-38Q-12-52-22-54Q-46-56-54-70z', '#69727f');
    pen.mark('M-20-70H40', '#c3ccd6', 4);
  }),
  sack: still(56, 52, (pen) => {
    pen.shape('M-8-36Q-30-20-22-4Q0 4 22-4Q30-20 8-36L14-48H-14z', '#c9a56b').mark('M-9-35H9', '#7a3b26', 5);
  }),
  dummy: still(100, 150, (pen) => {
    pen
      .limb('M0-4V-110M-44-88H44', '#7a5230', 9)
      .shape(oval(0, -72, 24, 32), '#d9bd72')
      .shape(oval(0, -124, 20), '#e3cf9a');
    pen
      .mark(oval(0, -74, 13), '#b8372f', 5)
      .flat(oval(0, -74, 4), '#b8372f')
      .mark('M-11-129l7 7m0-7l-7 7M4-129l7 7m0-7l-7 7', '#1d1722', 2);
  }),
  portal: still(230, 270, (pen) => {
    pen.shape('M-76 0V-170a76 76 0 0 1 152 0V0z', '#35207a');
    for (const [ring, fill] of ['#5635b8', '#7f5ce6', '#b39bff', '#efe8ff'].entries())
      pen.flat(oval(0, -112, 64 - ring * 16, 100 - ring * 25), fill);
    pen.shape('M-108 0V-170a108 100 0 0 1 216 0V0H74V-170a74 68 0 0 0-148 0V0z', '#8c8a99');
    pen.mark(
      'M-106-56h30M-106-114h30M-106-170h30M76-56h30M76-114h30M76-170h30M-72-242l20 22M72-242l-20 22',
      '#4d4a5c',
      4,
    );
    pen.shape('M-16-278H16L11-232H-11z', '#b4b1c2').flat(oval(0, -256, 6, 9), '#7f5ce6');
  }),
};

/** A stand-in for what has no picture: a creature, or a standing stone, with its initials. @param {string} name @param {boolean} alive @returns {Look} */
export function unknown(name, alive) {
  const fill = `hsl(${hueOf(name)}, 42%, 46%)`;
  const stranger = { colour: fill, alive };
  const stone = still(80, 90, (pen) =>
    pen.shape('M-34 0L-30-66L0-88L30-66L34 0z', fill).letters(initials(name), 0, -38, 30),
  );
  if (!alive) return { ...stone, stranger };
  return {
    stranger,
    width: 90,
    height: 96,
    still: true,
    draw(pen) {
      pen.shape('M-42-6Q-48-92 0-92Q48-92 42-6Q0 6-42-6z', fill).letters(initials(name), 0, -26, 28);
      pen.flat(oval(-14, -62, 9) + oval(14, -62, 9), '#fff').flat(oval(-12, -61, 4) + oval(12, -61, 4), '#1d1722');
    },
  };
}
