// Which picture an entity gets, and pictures made ready to copy to the screen.
import { CREATURES } from './mounts.js';
import { Pen, contextOf, oval } from './pen.js';
import { PEOPLE } from './people.js';
import { THINGS, unknown } from './things.js';

/**
 * @import { Look, View } from './pen.js'
 * @typedef {{image: CanvasImageSource, x: number, y: number}} Sprite With the place of its feet.
 */

export const VARIANTS = 6;
/** Frames 0 to 3 are a walk, and the first is also standing. */
export const [STRIKING, DEAD] = [4, 5];

/** @type {Map<string, Look>} */
const LOOKS = new Map(Object.entries({ ...PEOPLE, ...THINGS, ...CREATURES, plant: THINGS.herb, lich: PEOPLE.boss }));
/** A class's icon is its weapon or its school. @type {Map<string, Look>} */
const CLASSES = new Map(
  Object.entries({
    sword: PEOPLE.warrior,
    shield: PEOPLE.warrior,
    staff: PEOPLE.mage,
    fire: PEOPLE.mage,
    frost: PEOPLE.mage,
    holy: PEOPLE.priest,
    heal: PEOPLE.priest,
    arrow: PEOPLE.archer,
    shadow: PEOPLE.bandit,
    dagger: PEOPLE.rogue,
  }),
);
/** @type {Map<string, Look>} */
const strangers = new Map();

/** @param {string} family `avatar`, `mob` and so on. @param {string} key @param {string} [icon] */
export function lookOf(family, key, icon = '') {
  if (family === 'portal') return THINGS.portal;
  if (family === 'item') return THINGS.sack;
  const alive = family !== 'object' && family !== 'device' && family !== 'door';
  const known = LOOKS.get(key) ?? LOOKS.get(icon) ?? (alive ? CLASSES.get(icon) : undefined);
  if (known || family === 'avatar') return known ?? PEOPLE.adventurer;
  const stranger = strangers.get(`${family}.${key}`) ?? unknown(key, alive);
  strangers.set(`${family}.${key}`, stranger);
  return stranger;
}

/** The word for a stock look. @param {Look} look */
export const wordOf = (look) => [...LOOKS].find(([, known]) => known === look)?.[0] ?? '';

/** A square picture of a look's face, or of all of it. @param {Look} look @param {number} pixels */
export function portrait(look, pixels, variant = 0, whole = false) {
  const canvas = Object.assign(document.createElement('canvas'), {
    width: pixels,
    height: pixels,
    className: 'portrait',
  });
  const [x, y, radius] = whole
    ? [0, -84, 96]
    : (look.face ?? [0, -look.height / 2, Math.max(look.width, look.height) * 0.6]);
  const context = contextOf(canvas);
  context.scale(pixels / radius / 2, pixels / radius / 2);
  context.translate(radius - x, radius - y);
  look.draw(new Pen(context, 2.5), { view: look.turns ? 'front' : 'side', swing: 0, strike: false, variant });
  return canvas;
}

/** One look at one size. Each picture is drawn when it is first shown, and after that only copied. */
export class Sprites {
  /** @type {Sprite[]} */
  #sprites = [];
  #look;

  /** @param {Look} look @param {number} scale Pixels a metre. */
  constructor(look, scale) {
    this.#look = look;
    this.scale = scale;
  }

  /**
   * @param {number} quarter Of a turn: south, east, north or west. @param {number} frame @param {number} variant
   * @param {boolean} shadow Whether it has one at its feet.
   */
  get(quarter, frame, variant, shadow) {
    const { still, turns } = this.#look;
    if (still) [quarter, frame] = [0, frame === DEAD ? DEAD : 0];
    if (!turns) variant = 0;
    const index = ((variant * 6 + frame) * 4 + quarter) * 2 + Number(shadow);
    return (this.#sprites[index] ??= this.#draw(quarter, frame, variant, shadow));
  }

  /** @param {number} quarter @param {number} frame @param {number} variant @param {boolean} shadow @returns {Sprite} */
  #draw(quarter, frame, variant, shadow) {
    const [look, unit] = [this.#look, this.scale / 100];
    const reach =
      frame === DEAD ? Math.max(look.width, look.height) / 2 + 24 : look.width / 2 + (frame === STRIKING ? 46 : 22);
    const [x, y] = [Math.ceil(reach * unit), Math.ceil((look.height + 26) * unit)];
    const canvas = new OffscreenCanvas(2 * x, y + Math.ceil((frame === DEAD ? 50 : 18) * unit));
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.setTransform(quarter === 3 ? -unit : unit, 0, 0, unit, x, y);
    const pen = new Pen(context, Math.max(2.5, 0.6 / unit));
    if (shadow) pen.flat(oval(3, 0, look.width * 0.42, 13), '#10142846');
    if (frame === DEAD && look.turns) context.transform(0, -0.9, 0.9, 0, look.height * 0.42, -12);
    else if (frame === DEAD) context.transform(1, 0, 0, -0.7, 0, -look.height * 0.55);
    /** @type {View} */
    const view = !look.turns || quarter % 2 || frame === DEAD ? 'side' : quarter === 0 ? 'front' : 'back';
    look.draw(pen, { view, swing: [0, 1, 0, -1][frame] ?? 0, strike: frame === STRIKING, variant });
    if (frame === DEAD) {
      context.globalCompositeOperation = 'source-atop';
      pen.flat('M-400-400H400V400H-400z', '#3a3a4880');
    }
    return { image: canvas.transferToImageBitmap(), x, y };
  }
}
