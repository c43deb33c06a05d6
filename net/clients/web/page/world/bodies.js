// Draws one creature or object: on the ground, in the air, in water or on a mount.
import { DEAD, STRIKING, Sprites } from '../art/looks.js';
import { SADDLE } from '../art/mounts.js';
import { EYE } from '../ground/raster.js';

/**
 * @import { Look } from '../art/pen.js'
 * @import { Camera } from './camera.js'
 * @import { Figure } from './figures.js'
 */

/** Figures are drawn larger than their centimetres, to be read from above. */
export const STATURE = 1.15;
/** Metres of water that are worth showing on a figure. */
const WET = 0.15;

export class Bodies {
  /** By look and size, for the present zoom. @type {Map<Look, Map<number, Sprites>>} */
  #sprites = new Map();
  #spriteScale = 0;
  #context;
  #camera;

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera */
  constructor(context, camera) {
    this.#context = context;
    this.#camera = camera;
  }

  /** @param {Figure} figure @param {number} now @param {boolean} casting @param {number} opacity */
  draw(figure, now, casting, opacity) {
    const [context, { look, mode, mount, altitude, depth }] = [this.#context, figure];
    const scale = this.#camera.scale * figure.size * STATURE;
    if (figure.sprites?.scale !== scale) figure.sprites = this.#spritesOf(look, scale);
    const facing = figure.struckAt > figure.movedAt ? figure.aim : figure.pose.facing;
    // A diagonal shows the side. Beasts and riders have only sides, and keep theirs when they go straight up or down.
    const turns = look.turns && !mount;
    const sideways = Math.abs((facing & 0x7fff) - 0x4000) < (turns ? 0x2400 : 0x3c00);
    if (sideways || (mount && figure.quarter % 2 === 0)) figure.quarter = facing < 0x8000 ? 1 : 3;
    else if (turns) figure.quarter = facing > 0x4000 && facing < 0xc000 ? 2 : 0;

    const stride = now - figure.movedAt < 120 ? Math.floor(figure.walked * 1.7) & 3 : 0;
    const beats = mode === 'flying' || mode === 'swimming';
    const walking = beats ? Math.floor(now / 170) & 3 : altitude > 0 && mode !== 'climbing' ? 1 : stride;
    const frame = figure.dead ? DEAD : casting || now - figure.struckAt < 220 ? STRIKING : mount ? 0 : walking;
    const grounded = altitude === 0 && depth < WET;
    const quarter = mode === 'climbing' && turns ? 2 : figure.quarter;
    const sprite = figure.sprites.get(quarter, frame, figure.variant, grounded && !mount);
    const alpha = figure.stealthy ? opacity * 0.45 : opacity;
    if (grounded && !mount && alpha === 1 && mode !== 'dodging') {
      context.drawImage(sprite.image, figure.x - sprite.x, figure.y - sprite.y);
      return;
    }

    const steed = mount && this.#spritesOf(mount, scale).get(figure.quarter, walking, 0, grounded);
    /** @param {number} alpha */
    const copy = (alpha, x = figure.x, y = figure.y) => {
      context.globalAlpha = alpha;
      if (steed) context.drawImage(steed.image, x - steed.x, y - steed.y);
      context.drawImage(sprite.image, x - sprite.x, y - sprite.y - (steed ? Math.round((SADDLE * scale) / 100) : 0));
    };
    if (altitude > 0) this.#shadow(figure, scale, alpha);
    if (mode === 'dodging') {
      const turn = (figure.pose.facing / 32768) * Math.PI;
      for (const back of [0.9, 0.45].map((metres) => metres * scale))
        copy(alpha * 0.25, figure.x - Math.sin(turn) * back, figure.y - Math.cos(turn) * back * EYE.squash);
    }
    if (depth < WET) copy(alpha);
    else this.#immerse(figure, scale, now, (share) => copy(alpha * share));
    context.globalAlpha = 1;
  }

  /** @param {Figure} figure @param {number} scale @param {number} alpha */
  #shadow({ x, y, altitude, look, mount }, scale, alpha) {
    const context = this.#context;
    const radius = ((mount ?? look).width * 0.0042 * scale) / (1 + altitude / 20);
    Object.assign(context, { fillStyle: '#101428', globalAlpha: 0.4 * alpha });
    context.beginPath();
    context.ellipse(x, y + altitude * EYE.rise * this.#camera.scale, radius, scale * 0.15, 0, 0, 7);
    context.fill();
  }

  /** What is under the surface is faint. @param {Figure} figure @param {number} scale @param {number} now @param {(share: number) => void} copy */
  #immerse({ x, y, depth, stature, look }, scale, now, copy) {
    const [context, camera] = [this.#context, this.#camera];
    const line = y - depth * EYE.rise * camera.scale;
    const isUnder = depth > stature * 1.05;
    copy(isUnder ? 0.5 : 0.22);
    Object.assign(context, { strokeStyle: '#e8f8ff', lineWidth: 1.5 * camera.density });
    for (const phase of [0, 0.5]) {
      const age = (now / 1400 + phase) % 1;
      const radius = (look.width / 100) * scale * (0.35 + 0.5 * age);
      context.globalAlpha = 0.9 * (1 - age);
      context.beginPath();
      if (isUnder) context.arc(x + (phase - 0.2) * scale * 0.4, y - (stature + age * 0.8) * scale, scale * 0.08, 0, 7);
      else context.ellipse(x, line, radius, radius * 0.4, 0, 0, 7);
      context.stroke();
    }
    if (isUnder) return;
    context.save();
    context.beginPath();
    context.rect(0, 0, camera.width, line);
    context.clip();
    copy(1);
    context.restore();
  }

  /** @param {Look} look @param {number} scale */
  #spritesOf(look, scale) {
    if (this.#camera.scale !== this.#spriteScale) [this.#spriteScale, this.#sprites] = [this.#camera.scale, new Map()];
    /** @type {Map<number, Sprites>} */
    const sizes = this.#sprites.get(look) ?? new Map();
    const sprites = sizes.get(scale) ?? new Sprites(look, scale);
    this.#sprites.set(look, sizes.set(scale, sprites));
    return sprites;
  }
}
