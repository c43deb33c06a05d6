// Everything that walks on two legs.
import { oval } from './pen.js';

/**
 * @import { Look, Pen, Stance, View } from './pen.js'
 * @typedef {object} Outfit
 * @property {string[]} cloth One for each variant, so that a crowd is not uniform.
 * @property {string} trim
 * @property {keyof typeof HATS} [hat]
 * @property {keyof typeof TOOLS} [tool]
 * @property {boolean} [robe]
 * @property {boolean} [shield]
 * @property {string} [beard]
 * @property {string} [eyes] A skull's glow.
 */

export const SKIN = ['#f2c9a0', '#d9a172', '#f7d9b8', '#96613f', '#e5b48a', '#70452c'];
export const HAIR = ['#5a3820', '#20191c', '#d9a441', '#2b2024', '#a8442a', '#1b1518'];
export const [STEEL, WOOD, GOLD, BONE] = ['#c3ccd6', '#7a5230', '#eec255', '#e9e4d0'];

/** Each is held at the origin, and points up. @satisfies {Record<string, (pen: Pen, outfit: Outfit) => unknown>} */
const TOOLS = {
  sword: (pen) => pen.shape('M-5-10V-58L0-68L5-58V-10z', '#e8eef4').limb('M-11-9H11', GOLD, 5),
  dagger: (pen) => pen.shape('M-4-8V-30L3-42L5-8z', '#e8eef4').limb('M-7-7H8', WOOD, 4),
  staff: (pen, { eyes }) => pen.limb('M0 46V-68', WOOD, 6).shape('M0-98L10-80L0-64L-10-80z', eyes ?? '#6fd8ff'),
  sun: (pen) =>
    pen
      .limb('M0 46V-62', '#e6d6ae', 6)
      .limb('M0-94V-60M-16-77H16', GOLD, 4)
      .shape(oval(0, -77, 9), '#fff3b8'),
  cane: (pen) => pen.limb('M0 46V-40q0-16-12-12', WOOD, 6),
  hammer: (pen) => pen.limb('M0 10V-40', WOOD, 6).shape('M-15-54H15V-34H-15z', '#8d96a3'),
  bow: (pen) => pen.mark('M-6-44V40', '#eee', 2).limb('M-6-44Q22-2-6 40', WOOD, 5),
};

/** The head is a circle of radius 27 at the origin. @satisfies {Record<string, (pen: Pen, view: View, cloth: string, trim: string) => unknown>} */
const HATS = {
  helm(pen, view, cloth) {
    pen.shape('M-5-28q-6-24 16-22q-6 8-5 22z', cloth);
    const rim = { front: 'V10H21V-5H4V6H-4V-5H-21V10H-29z', back: 'V16H-29z', side: 'V-5H-4V14H-29z' }[view];
    pen.shape(`M-29-3a29 28 0 0 1 58 0${rim}`, STEEL).mark('M-18-13q4-9 13-11', '#fff', 4);
  },
  wizard(pen, _, cloth, trim) {
    pen.shape(oval(0, -14, 39, 10), cloth).shape('M-22-16Q-12-48 16-66Q10-42 23-16Q0-8-22-16z', cloth);
    pen.mark('M-19-20Q0-13 20-20', trim, 5);
  },
  hood(pen, view, cloth, trim) {
    const opening = { front: 'L20 22Q28-16 0-15Q-28-16-20 22z', back: 'z', side: 'Q20-30 27-12Q-6-18-2 26z' }[view];
    pen.shape(view === 'side' ? `M-28 22Q-40-30 0-33${opening}` : `M-29 22Q-38-26 0-35Q38-26 29 22${opening}`, cloth);
    if (view === 'front') pen.mark('M20 22Q28-16 0-15Q-28-16-20 22', trim, 4);
  },
  mask(pen, view, cloth, trim) {
    if (view !== 'back') pen.shape(view === 'front' ? 'M-25 11H25L0 36z' : 'M-4 11H27L20 34L-4 24z', trim);
    HATS.hood(pen, view, cloth, cloth);
  },
  topper: (pen, _, cloth, trim) =>
    pen
      .shape(oval(0, -16, 34, 8), cloth)
      .shape('M-20-17L-22-48H22L20-17Q0-11-20-17z', cloth)
      .mark('M-19-22Q0-17 19-22', trim, 5),
  crown: (pen) => pen.shape('M-24-14L-29-48L-14-32L0-54L14-32L29-48L24-14z', GOLD).flat(oval(0, -25, 5), '#b13ee0'),
  cap: (pen, _, cloth, trim) =>
    pen.limb('M12-28q16-20 26-14', trim, 6).shape('M-33-10Q-36-36 0-35Q36-36 33-10Q0-19-33-10z', cloth),
};

/** @param {Pen} pen @param {Outfit} outfit @param {Stance} stance */
function head(pen, { hat, beard, eyes, trim, cloth }, { view, variant }) {
  pen.shape(oval(0, 0, 27, 26), eyes ? BONE : SKIN[variant]);
  const places = { front: [-10, 10], side: [15], back: [] }[view];
  for (const x of places) pen.flat(eyes ? oval(x, 2, 7, 8) : oval(x, 4, 3.4, 4.6), '#1d1722');
  for (const x of eyes ? places : [])
    pen.flat(oval(x, 3, 3), eyes ?? '').mark(`M${x / 2} 17v7M${x / 2 + 5} 17v6`, '#1d1722', 2);
  const hair = {
    front: 'M-28 6Q-32-29 0-28Q32-29 28 6Q22-8 10-12Q-6-2-20-8z',
    back: 'M-28 6Q-32-29 0-28Q32-29 28 6Q24 22 0 22Q-24 22-28 6z',
    side: 'M-22 18Q-40-26 0-28Q26-28 28-8Q10-12 0-4Q-4 14-22 18z',
  }[view];
  if (!eyes) pen.shape(hair, beard ?? HAIR[variant]);
  if (beard && view !== 'back')
    pen.shape(
      view === 'front' ? 'M-21 11Q0 19 21 11Q18 40 0 52Q-18 40-21 11z' : 'M0 12H27Q28 36 18 50Q2 34 0 12z',
      beard,
    );
  if (hat) HATS[hat](pen, view, cloth[variant % cloth.length], trim);
}

/** @param {Outfit} outfit @returns {Look} */
function person(outfit) {
  const { trim, robe, tool, eyes } = outfit;
  /** @type {Look['draw']} */
  const draw = (pen, stance) => {
    const { view, swing, strike, variant } = stance;
    const [cloth, skin] = [outfit.cloth[variant % outfit.cloth.length], eyes ? BONE : SKIN[variant]];
    const [side, bob] = [view === 'side', -3 * Math.abs(swing)];
    const [waist, bare] = [side ? 16 : 21, eyes && !robe];
    /** @param {number} sign */
    const arm = (sign) => {
      const raised = strike && sign > 0;
      const long = tool === 'staff' || tool === 'sun' || tool === 'cane' || tool === 'bow';
      const ahead = long && sign > 0 ? 27 - swing * 3 : 6 + sign * (8 - swing * 12);
      const [x, y] = raised ? [32, -74] : side ? [ahead, -50] : [sign * 31, -50 + sign * swing * 5];
      pen.limb(`M${side ? 0 : sign * 20} -76L${x} ${y}`, bare ? BONE : cloth, bare ? 6 : 12);
      const lean = long ? (raised ? 18 : 7) : raised ? (side ? 52 : 30) : side ? 34 : 16;
      if (tool && sign > 0) pen.at(x, y, lean, () => TOOLS[tool](pen, outfit));
      pen.shape(oval(x, y, 6), skin);
      if (outfit.shield && sign < 0)
        pen.at(x, y - 6, 0, () =>
          pen.shape('M-15-18H15V2Q13 16 0 23Q-13 16-15 2z', cloth).mark('M0-15V18M-12-3H12', GOLD, 4),
        );
    };

    for (const sign of [-1, 1]) {
      const [x, y] = side ? [sign * (3 + swing * 15), -7] : [sign * 10, -7 - Math.max(sign * swing, 0) * 9];
      pen.limb(`M${side ? 0 : sign * 10} -40L${x} ${y}`, bare ? BONE : '#4a3b3a', bare ? 6 : 13);
      pen.shape(oval(x + (side ? 4 : 0), y + 2, side ? 11 : 9, 6), bare ? BONE : '#39271d');
    }
    pen.at(0, bob, 0, () => {
      if (side) arm(-1);
      const [hem, flare] = robe ? [-11, waist + 8] : [-32, waist + 2];
      if (bare) {
        pen.limb('M0-84V-38M-11-38H11', BONE, 6).limb('M-15-74H15M-13-63H13M-10-52H10', BONE, 5);
      } else {
        pen.shape(`M${-waist} -76Q0-98 ${waist} -76L${flare} ${hem}Q0 ${hem + 8} ${-flare} ${hem}z`, cloth);
        pen
          .flat(`M7-84L${waist} -76L${flare} ${hem}L9 ${hem + 3}z`, '#00000024')
          .mark(`M${1 - waist} -47H${waist - 1}`, trim, 6);
        if (robe) pen.mark(`M${3 - flare} -14Q0-7 ${flare - 3} -14${view === 'front' ? 'M0-80V-12' : ''}`, trim, 5);
        if (outfit.hat === 'helm') for (const x of side ? [-2] : [-22, 22]) pen.shape(oval(x, -78, 11, 8), STEEL);
      }
      if (!side) arm(-1);
      pen.at(side ? 2 : 0, -108, 0, () => head(pen, outfit, stance));
      arm(1);
    });
  };
  return {
    width: 84,
    height: outfit.hat === 'wizard' || outfit.hat === 'crown' || outfit.hat === 'topper' ? 172 : 150,
    turns: true,
    face: [0, -108, 50],
    outfit,
    draw,
  };
}

export const PEOPLE = {
  adventurer: person({
    cloth: ['#3f8f86', '#c9772f', '#4d6fc0', '#a8455c', '#7d9a3b', '#8460b5'],
    trim: '#5b3a21',
    tool: 'sword',
  }),
  warrior: person({
    cloth: ['#b8372f', '#a32f45', '#c2542b'],
    trim: '#4a2f1c',
    hat: 'helm',
    tool: 'sword',
    shield: true,
  }),
  mage: person({ cloth: ['#3f5fc9', '#6a48c2', '#2f7fb5'], trim: GOLD, hat: 'wizard', tool: 'staff', robe: true }),
  priest: person({ cloth: ['#f3efe2', '#e4ecf2', '#f2e6c8'], trim: '#dba93a', hat: 'hood', tool: 'sun', robe: true }),
  archer: person({ cloth: ['#46703a', '#5c6b33'], trim: '#7a5230', hat: 'hood', tool: 'bow' }),
  bandit: person({ cloth: ['#48404a', '#574436'], trim: '#b5302f', hat: 'mask', tool: 'dagger' }),
  rogue: person({ cloth: ['#2f4f52', '#3b3a5e', '#44502f'], trim: '#d9b23a', hat: 'mask', tool: 'dagger' }),
  skeleton: person({ cloth: [BONE], trim: BONE, tool: 'sword', eyes: '#ff6b4a' }),
  boss: person({ cloth: ['#3a2260'], trim: '#8be0c8', hat: 'crown', tool: 'staff', robe: true, eyes: '#6dffd0' }),
  merchant: person({ cloth: ['#2f7d5b'], trim: GOLD, hat: 'cap', robe: true }),
  banker: person({ cloth: ['#33304a'], trim: GOLD, hat: 'topper', tool: 'cane', robe: true }),
  smith: person({ cloth: ['#6b4a35'], trim: '#2b2024', tool: 'hammer', beard: '#a8442a' }),
  elder: person({ cloth: ['#8a6b4a'], trim: '#e0cfa0', tool: 'cane', robe: true, beard: '#eceae6' }),
  guard: person({ cloth: ['#3c5f9e'], trim: '#4a2f1c', hat: 'helm', tool: 'sword', shield: true }),
};
