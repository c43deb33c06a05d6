// What events look like: floating numbers, blows, blasts and speech.
import { headingOf } from '../../client/src/index.js';
import { EYE } from '../ground/raster.js';
import { translate } from '../translate.js';
import { label } from './labels.js';
import { areaPath } from './shapes.js';

/**
 * @import { Content, Pose, Vec3 } from '../../client/src/index.js'
 * @import { Game } from '../game.js'
 * @import { Camera } from './camera.js'
 * @import { Figure } from './figures.js'
 * @import { Area } from './shapes.js'
 * @import { Mark } from '../scene/marks.js'
 * @typedef {{density: number, above(at: Vec3, metres: number): {x: number, y: number, scale: number} | null}} Lens
 *   Either view's camera.
 * @typedef {(context: CanvasRenderingContext2D, lens: Lens, age: number) => void} Draw `age` goes from 0 to 1.
 * @typedef {object} Grounded What lies on the ground, which each view draws in its own way.
 * @property {(context: CanvasRenderingContext2D, camera: Camera, age: number) => void} flat
 * @property {(age: number) => Mark} mark
 */

/** Effects at once. Those that do not concern the player get the first third. */
const MOST = 120;
const SCHOOLS = new Map(Object.entries({ fire: '#ff8a3c', frost: '#8fdcff', holy: '#ffe98a', shadow: '#b784ff' }));

/** @param {Content} content @param {string} name Of a spell or a buff. @returns {string} */
export function colourOf(content, name) {
  const spell = content.get('spell', name) ?? content.get('buff', name);
  if (spell?.heal) return '#8dffa0';
  const school = spell?.damage?.school ?? spell?.icon ?? '';
  return content.get('school', school)?.colour ?? SCHOOLS.get(school) ?? '#fff4dc';
}

export class Effects {
  /** @type {{born: number, ms: number, draw: Draw | Grounded}[]} */
  #live = [];
  #count = 0;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const { client } = game;
    /** @param {string} name @param {(value: any, subject: Figure, other: Figure | null, mine: boolean) => void} show */
    const on = (name, show) =>
      client.onEvent(name, (value, event) => {
        const [subject, other, me] = [game.figure(event.subject), game.figure(event.other), game.me];
        const mine = subject === me || other === me;
        if (subject && (mine || this.#live.length < MOST / 3)) show(value, subject, other, mine);
      });
    on('damaged', ({ amount, absorbed, critical, cause }, subject, _, mine) => {
      const colour = colourOf(client.content, cause);
      const tint = subject === game.me ? '#ff5548' : critical ? '#ffd83d' : mine ? colour : '#d9d9d9';
      this.#spark(subject, colour);
      if (amount === 0 && absorbed > 0) this.float(subject, 'Absorbed', '#bcd7ff', 14);
      else this.float(subject, `${amount}${critical ? '!' : ''}`, tint, critical ? 27 : mine ? 20 : 13);
    });
    on('healed', ({ amount, critical }, subject, _, mine) => {
      if (amount > 0) this.float(subject, `+${amount}`, '#7dff95', critical ? 26 : mine ? 19 : 13);
      this.ring(subject.pose, 0.9, '#7dff95');
    });
    on('cast', ({ spell }, subject, other) => this.#cast(spell, subject, other));
    on('evaded', (_, subject) => this.float(subject, 'Dodged', '#d9fbff', 16));
    on('worked', (_, subject) => this.ring(subject.pose, 1.6, '#ffe98a'));
    on('interrupted', (_, subject) => this.float(subject, 'Interrupted', '#ffb36b', 13));
    on('levelled', ({ level }, subject) => {
      this.ring(subject.pose, 3, '#ffd83d');
      this.float(subject, `Level ${level}`, '#ffd83d', 24);
    });
    on(
      'killed',
      ({ experience }, subject) => experience > 0 && this.float(subject, `+${experience} XP`, '#d7a8ff', 16),
    );
    on('said', ({ text }, subject) => this.speech(subject, text));
    client.on('entered', () => (this.#live = []));
  }

  /** @param {number} ms @param {Draw | Grounded} draw */
  #add(ms, draw) {
    const born = performance.now();
    // A hidden page draws nothing, so it is here that old ones must go.
    this.#live = [...this.#live.filter((effect) => born - effect.born < effect.ms).slice(1 - MOST), { born, ms, draw }];
  }

  /** @param {Figure} over @param {string} text @param {string} colour @param {number} size */
  float(over, text, colour, size) {
    const drift = [-0.7, 0.7, -0.25, 0.3][this.#count++ % 4];
    this.#add(1300, (context, camera, age) => {
      const top = camera.above(over.pose, over.stature);
      if (!top) return;
      // Close to the camera, metres would carry it off the screen.
      const unit = Math.min(top.scale, 48 * camera.density);
      context.globalAlpha = Math.min((1 - age) * 3, 1);
      const x = top.x + drift * (0.5 + age) * unit;
      label(
        context,
        translate(text),
        x,
        top.y - (0.7 + 1.3 * Math.sqrt(age)) * unit,
        colour,
        Math.round(size * camera.density),
      );
    });
  }

  /** @param {Figure} over @param {string} text */
  speech(over, text) {
    const turn = (over.speeches += 1);
    this.#add(4500, (context, camera, age) => {
      const top = camera.above(over.pose, over.stature);
      if (turn !== over.speeches || !top) return;
      context.globalAlpha = Math.min((1 - age) * 8, 1);
      label(context, `“${text}”`, top.x, top.y - 34 * camera.density, '#fffbe8', Math.round(13 * camera.density));
    });
  }

  /** A circle that spreads on the ground, or a part of one. @param {Vec3} at @param {number} metres @param {string} colour */
  ring(at, metres, colour, facing = 0, spread = 2 * Math.PI) {
    const reach = (/** @type {number} */ age) => metres * Math.min(0.3 + age * 1.2, 1);
    /** @type {Grounded['mark']} */
    const mark = (age) => {
      const area = { radius: reach(age), angle: (spread * 180) / Math.PI };
      return { at, facing, area, colour, fill: 0.3, opacity: 1 - age };
    };
    /** @type {Grounded['flat']} */
    const flat = (context, camera, age) => {
      const [x, y, radius] = [camera.x(at), camera.y(at), reach(age) * camera.scale];
      const middle = Math.PI / 2 - (facing / 32768) * Math.PI;
      context.beginPath();
      if (spread < 2 * Math.PI) context.moveTo(x, y);
      context.ellipse(x, y, radius, radius * EYE.squash, 0, middle - spread / 2, middle + spread / 2);
      context.closePath();
      Object.assign(context, {
        fillStyle: colour,
        strokeStyle: colour,
        lineWidth: 2.5 * camera.density,
        globalAlpha: 1 - age,
      });
      context.stroke();
      context.globalAlpha *= 0.3;
      context.fill();
    };
    this.#add(450, { flat, mark });
  }

  /** An area that is struck all at once. @param {Pose} pose @param {Area} area @param {string} colour */
  flash(pose, area, colour) {
    this.#add(400, {
      mark: (age) => ({
        at: pose,
        facing: pose.facing,
        area,
        colour: age < 0.2 ? '#fff' : colour,
        fill: 0.8,
        opacity: 1 - age,
      }),
      flat(context, camera, age) {
        Object.assign(context, { fillStyle: age < 0.2 ? '#fff' : colour, globalAlpha: 0.8 * (1 - age) });
        context.fill(areaPath(camera, pose, area));
      },
    });
  }

  /** @param {Figure} on @param {string} colour */
  #spark(on, colour) {
    const turn = this.#count;
    this.#add(240, (context, camera, age) => {
      const chest = camera.above(on.pose, on.stature * 0.55);
      if (!chest) return;
      const { x, y, scale } = chest;
      context.beginPath();
      for (let ray = 0; ray < 7; ray++) {
        const [across, down] = [Math.cos(turn + ray * 0.9) * scale, Math.sin(turn + ray * 0.9) * scale];
        context.moveTo(x + across * age * 0.6, y + down * age * 0.6);
        context.lineTo(x + across * (0.3 + age * 0.45), y + down * (0.3 + age * 0.45));
      }
      Object.assign(context, {
        strokeStyle: colour,
        lineWidth: scale * 0.09,
        lineCap: 'round',
        globalAlpha: 1 - age * age,
      });
      context.stroke();
    });
  }

  /** @param {string} name @param {Figure} caster @param {Figure | null} target */
  #cast(name, caster, target) {
    const { content } = this.#game.client;
    const { area, target: aim } = content.get('spell', name) ?? {};
    const mark = caster.relation === 'self' ? this.#game.casting.markOf(name) : null;
    const aimed = target && target !== caster;
    caster.struckAt = performance.now();
    const towards = mark ?? (aimed ? target.pose : null);
    caster.aim = towards ? headingOf(towards.x - caster.pose.x, towards.z - caster.pose.z) : caster.entity.pose.facing;
    // Where another has aimed at the ground is not told.
    const centre = aim === 'ground' ? towards : area?.around === 'target' && target ? target.pose : caster.pose;
    if (!area || !centre) return;
    const colour = colourOf(content, name);
    if (area.width) this.flash({ ...centre, facing: caster.aim }, area, colour);
    else this.ring({ ...centre }, area.radius, colour, caster.aim, ((area.angle ?? 360) * Math.PI) / 180);
  }

  /** In the flat view. @param {CanvasRenderingContext2D} context @param {Camera} camera @param {number} now */
  draw(context, camera, now) {
    this.show(context, camera, now, ({ flat }, age) => flat(context, camera, age));
  }

  /**
   * Draws what is in the air, and hands over what lies on the ground.
   * @param {CanvasRenderingContext2D} context @param {Lens} lens @param {number} now
   * @param {(effect: Grounded, age: number) => void} lay
   */
  show(context, lens, now, lay) {
    this.#live = this.#live.filter(({ born, ms }) => now - born < ms);
    for (const { born, ms, draw } of this.#live) {
      const age = Math.max((now - born) / ms, 0);
      if (typeof draw === 'function') draw(context, lens, age);
      else lay(draw, age);
    }
    context.globalAlpha = 1;
  }
}
