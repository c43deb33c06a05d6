// Draws the map and everything on it, once a frame.
import { DEAD, STRIKING, Sprites } from '../art/looks.js';
import { contextOf } from '../art/pen.js';
import { Ground } from '../ground/ground.js';
import { EYE } from '../ground/raster.js';
import { Camera } from './camera.js';
import { Effects, colourOf } from './effects.js';
import { COLOURS } from './figures.js';
import { drawPlates } from './plates.js';

/**
 * @import { Vec3 } from '../../client/src/index.js'
 * @import { Look } from '../art/pen.js'
 * @import { Game } from '../game.js'
 * @import { Figure } from './figures.js'
 */

/** Figures are drawn larger than their centimetres, to be read from above. */
const STATURE = 1.15;
/** Figures on screen beyond which only the player and its target are checked for being behind a wall. */
const CHECKED = 150;
const UNCOVER_MS = 150;

export class World {
  camera = new Camera();
  /** @type {Ground | null} */
  ground = null;
  /** The figures of the last frame, from back to front. @type {Figure[]} */
  shown = [];
  /** @type {Figure | null} */
  hovered = null;
  /** By look and size, for the present zoom. @type {Map<Look, Map<number, Sprites>>} */
  #sprites = new Map();
  #spriteScale = 0;
  #uncoveredAt = 0;
  #game;
  #context;

  /** @param {Game} game @param {HTMLCanvasElement} canvas */
  constructor(game, canvas) {
    this.#game = game;
    this.#context = contextOf(canvas, { alpha: false });
    this.effects = new Effects(game);
    game.signal.addEventListener('abort', () => this.ground?.close());
  }

  /** The frontmost figure at a pixel, if any. Players give way to what they crowd round. @param {number} x @param {number} y */
  figureAt(x, y) {
    const hits = this.shown.filter((figure) => {
      const unit = (this.camera.scale * figure.size * STATURE) / 100;
      const [half, height] = [
        Math.max(figure.look.width / 2, 45) * unit,
        (figure.dead ? 60 : figure.look.height) * unit,
      ];
      const clickable = figure.relation !== 'self' && figure.family !== 'spell';
      return clickable && Math.abs(x - figure.x) <= half && y <= figure.y + 25 * unit && y >= figure.y - height;
    });
    return (
      hits.findLast((figure) => figure.family !== 'avatar' && (figure.lootable || !figure.dead)) ?? hits.at(-1) ?? null
    );
  }

  /** The place that a pixel shows. @param {number} x @param {number} y @returns {Vec3} */
  pointAt(x, y) {
    const height = this.ground?.heightAt(this.camera, x, y) ?? -Infinity;
    return this.camera.point(x, y, Number.isFinite(height) ? height : this.#game.pose.y);
  }

  /** @param {number} now */
  draw(now) {
    const [game, context, camera] = [this.#game, this.#context, this.camera];
    const { stay } = game.client;
    if (!stay) return;
    if (stay.terrain !== (this.ground?.terrain ?? null)) {
      this.ground?.close();
      this.ground = stay.terrain && new Ground(stay.terrain, stay.scene);
    }
    if (now - this.#uncoveredAt > UNCOVER_MS) {
      this.#uncoveredAt = now;
      this.ground?.uncover(game.pose);
    }
    camera.follow(context.canvas, game.pose);
    if (camera.scale !== this.#spriteScale) [this.#spriteScale, this.#sprites] = [camera.scale, new Map()];
    context.fillStyle = '#10131f';
    context.fillRect(0, 0, camera.width, camera.height);
    this.ground?.draw(context, camera);

    this.#place(now, stay.drawTick(now));
    const [me, target, goal] = [game.me, game.target, game.walker.path.at(-1)];
    if (goal) this.#circle(goal, 0.3 + 0.05 * Math.sin(now / 120), '#fff6c8');
    if (this.hovered && this.hovered !== target) this.#halo(this.hovered, '#ffffff80');
    if (target) this.#halo(target, COLOURS[target.relation]);
    const crowded = this.shown.length > CHECKED;
    for (const figure of this.shown) this.#figure(figure, now, !crowded || figure === me || figure === target);
    // The player shows through whoever stands in front, or it would be lost in a crowd or behind a giant.
    if (me && this.shown.includes(me)) {
      if (crowded) this.#halo(me, '#ffffff');
      context.globalAlpha = crowded ? 1 : 0.5;
      this.#figure(me, now, false);
      context.globalAlpha = 1;
    }
    drawPlates(context, game, now, STATURE);
    this.effects.draw(context, camera, now);
  }

  /** Moves every figure, and finds those on screen. @param {number} now @param {number} tick */
  #place(now, tick) {
    const { camera, shown } = this;
    const [game, margin, cut] = [this.#game, 3 * camera.scale, this.ground?.cut ?? Infinity];
    const me = game.me;
    shown.length = 0;
    for (const figure of game.figures()) {
      const { pose } = figure;
      const x = pose.x,
        z = pose.z;
      if (figure === me) Object.assign(pose, game.pose);
      else figure.entity.poseAt(tick, pose);
      const moved = Math.abs(pose.x - x) + Math.abs(pose.z - z);
      if (moved > 0.002) {
        figure.walked += Math.min(moved, 0.5);
        figure.movedAt = now;
      }
      figure.x = camera.x(pose);
      figure.y = camera.y(pose);
      const inside =
        figure.x > -margin &&
        figure.x < camera.width + margin &&
        figure.y > -margin &&
        figure.y < camera.height + margin;
      // A recording without players is seen through an avatar that has no fields.
      const ghost = figure === me && game.watching && figure.entity.fields.size === 0;
      if (inside && !ghost && (pose.y < cut || figure.family === 'spell')) shown.push(figure);
    }
    shown.sort((a, b) => Number(b.dead) - Number(a.dead) || a.pose.z - b.pose.z);
  }

  /** @param {Figure} figure @param {number} now @param {boolean} checked Whether it fades behind walls. */
  #figure(figure, now, checked) {
    if (figure.family === 'spell') return this.#missile(figure);
    const [context, { camera }] = [this.#context, this];
    const scale = camera.scale * figure.size * STATURE;
    if (figure.sprites?.scale !== scale) {
      const sizes = this.#sprites.get(figure.look) ?? new Map();
      figure.sprites = /** @type {Sprites} */ (sizes.get(scale) ?? new Sprites(figure.look, scale));
      this.#sprites.set(figure.look, sizes.set(scale, figure.sprites));
    }
    const facing = figure.struckAt > figure.movedAt ? figure.aim : figure.pose.facing;
    // A diagonal shows the side. Beasts have only sides, and keep theirs when they go straight up or down.
    const sideways = Math.abs((facing & 0x7fff) - 0x4000) < (figure.look.turns ? 0x2400 : 0x3c00);
    if (sideways) figure.quarter = facing < 0x8000 ? 1 : 3;
    else if (figure.look.turns) figure.quarter = facing > 0x4000 && facing < 0xc000 ? 2 : 0;

    const bar = checked || figure.relation === 'self' ? figure.entity.get('casting.bar') : null;
    const walking = now - figure.movedAt < 120 ? Math.floor(figure.walked * 1.7) & 3 : 0;
    const frame = figure.dead ? DEAD : bar || now - figure.struckAt < 220 ? STRIKING : walking;
    const { image, x, y } = figure.sprites.get(figure.quarter, frame, figure.variant);
    if (bar && checked)
      this.#circle(figure.pose, 0.75 + 0.08 * Math.sin(now / 90), colourOf(this.#game.client.content, bar.spell));
    const hidden =
      checked && (this.ground?.heightAt(camera, figure.x, figure.y - scale * 0.3) ?? 0) > figure.pose.y + 1.2;
    if (hidden) context.globalAlpha = 0.45;
    context.drawImage(image, figure.x - x, figure.y - y);
    if (hidden) context.globalAlpha = 1;
  }

  /** @param {Figure} figure */
  #missile({ key, pose, x, y }) {
    const [context, { scale }] = [this.#context, this.camera];
    const angle = (pose.facing / 32768) * Math.PI;
    const [across, down] = [Math.sin(angle) * scale, Math.cos(angle) * scale * EYE.squash];
    const colour = colourOf(this.#game.client.content, key);
    for (let back = 5; back >= -1; back--) {
      const lag = Math.max(back, 0) * 0.22;
      Object.assign(context, { fillStyle: back < 0 ? '#fff' : colour, globalAlpha: back > 0 ? 0.6 - back * 0.09 : 1 });
      context.beginPath();
      context.arc(
        x - across * lag,
        y - scale * 0.3 - down * lag,
        scale * (back < 0 ? 0.14 : 0.27 - back * 0.035),
        0,
        7,
      );
      context.fill();
    }
  }

  /** @param {Figure} figure @param {string} colour */
  #halo(figure, colour) {
    this.#circle(figure.pose, (figure.look.width * figure.size * STATURE) / 200 + 0.15, colour);
  }

  /** @param {Vec3} at @param {number} metres @param {string} colour */
  #circle(at, metres, colour) {
    const [context, { camera }] = [this.#context, this];
    context.beginPath();
    context.ellipse(camera.x(at), camera.y(at), metres * camera.scale, metres * camera.scale * 0.5, 0, 0, 7);
    Object.assign(context, { fillStyle: '#0000002a', strokeStyle: colour, lineWidth: 2.5 * camera.density });
    context.fill();
    context.stroke();
  }
}
