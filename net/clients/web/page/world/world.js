// Draws the map and everything on it, once a frame.
import { covers, surfaceAt } from '../../client/src/index.js';
import { contextOf } from '../art/pen.js';
import { Ground } from '../ground/ground.js';
import { EYE } from '../ground/raster.js';
import { Bodies, STATURE } from './bodies.js';
import { Camera } from './camera.js';
import { drawBridge, drawDoor } from './doors.js';
import { Effects, colourOf } from './effects.js';
import { COLOURS } from './figures.js';
import { Hazards } from './hazards.js';
import { drawPlates } from './plates.js';
import { deckOf, drawLadder, drawLift } from './transit.js';

/**
 * @import { Stay, Vec3 } from '../../client/src/index.js'
 * @import { Game } from '../game.js'
 * @import { Figure } from './figures.js'
 */

/** Figures on screen beyond which only the player and its target are checked for being behind a wall or aloft. */
const CHECKED = 150;
const UNCOVER_MS = 150;
/** Metres of a jump that change nothing of what is cut away. */
const HOP = 2.5;

export class World {
  camera = new Camera();
  /** @type {Ground | null} */
  ground = null;
  /** The figures of the last frame, from back to front. @type {Figure[]} */
  shown = [];
  /** @type {Figure | null} */
  hovered = null;
  /** Those of the last frame. They lie flat, and are no targets. @type {Figure[]} */
  lifts = [];
  /** @type {Figure[]} */
  hazards = [];
  #uncoveredAt = 0;
  #game;
  #context;
  #bodies;
  #hazards;

  /** @param {Game} game @param {HTMLCanvasElement} canvas */
  constructor(game, canvas) {
    this.#game = game;
    this.#context = contextOf(canvas, { alpha: false });
    this.#bodies = new Bodies(this.#context, this.camera);
    this.#hazards = new Hazards(game);
    this.effects = new Effects(game);
    game.signal.addEventListener('abort', () => this.ground?.close());
  }

  /** The frontmost figure at a pixel, if any. Players give way to what they crowd round. @param {number} x @param {number} y */
  figureAt(x, y) {
    const hits = this.shown.filter((figure) => {
      if (figure.family === 'door') return figure.outline && this.#context.isPointInPath(figure.outline, x, y);
      const unit = (this.camera.scale * figure.size * STATURE) / 100;
      const [half, height] = [
        Math.max(figure.look.width / 2, 45) * unit,
        figure.dead ? 60 * unit : figure.stature * STATURE * this.camera.scale,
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
    return this.deckAt(x, y) ?? this.camera.point(x, y, Number.isFinite(height) ? height : this.#game.pose.y);
  }

  /** The place on a lift's deck that a pixel shows, if any. @param {number} x @param {number} y */
  deckAt(x, y) {
    const height = this.ground?.heightAt(this.camera, x, y) ?? -Infinity;
    for (const lift of this.lifts) {
      const point = this.camera.point(x, y, lift.pose.y);
      if (point.y > height - 1 && covers(deckOf(lift), point)) return point;
    }
    return null;
  }

  /** @param {Figure} door */
  boxOf(door) {
    return this.#game.client.stay?.fixtures[door.entity.get('switch.state')?.fixture];
  }

  /** @param {number} now */
  draw(now) {
    const [game, context, camera] = [this.#game, this.#context, this.camera];
    const { stay } = game.client;
    if (!stay) return;
    // Two maps may have one terrain, and different water.
    if (stay.terrain !== (this.ground?.terrain ?? null) || (this.ground && this.ground.map !== stay.scene.map)) {
      this.ground?.close();
      this.ground = stay.terrain && new Ground(stay.terrain, stay.scene, stay.fixtures);
    }
    if (now - this.#uncoveredAt > UNCOVER_MS) {
      this.#uncoveredAt = now;
      this.#uncover(stay);
    }
    camera.follow(context.canvas, game.pose, now);
    context.fillStyle = '#10131f';
    context.fillRect(0, 0, camera.width, camera.height);
    this.ground?.draw(context, camera);

    this.#place(now, stay.drawTick(now));
    const [me, target, goal] = [game.me, game.target, game.walker.path.at(-1)];
    const crowded = this.shown.length > CHECKED;
    for (const figure of this.shown) {
      // A swimmer that is not measured would seem to stand on the water.
      if (!crowded || figure === me || figure === target || figure.mode) this.#bodies.measure(figure, stay);
      else figure.altitude = figure.depth = 0;
    }
    this.#underfoot(stay, now);
    if (goal)
      this.#circle(
        { ...goal, y: surfaceAt(stay.fixtures, goal) ?? goal.y },
        0.3 + 0.05 * Math.sin(now / 120),
        '#fff6c8',
      );
    if (this.hovered && this.hovered !== target) this.#halo(this.hovered, '#ffffff80');
    if (target) this.#halo(target, COLOURS[target.relation]);
    for (const figure of this.shown) this.#figure(figure, now, !crowded || figure === me || figure === target);
    // The player shows through whoever stands in front, or it would be lost in a crowd or behind a giant.
    if (me && this.shown.includes(me)) {
      if (crowded) this.#halo(me, '#ffffff');
      if (crowded || !(me.stealthy || me.depth > 0)) this.#figure(me, now, false, crowded || me.carried ? 1 : 0.5);
    }
    drawPlates(context, game, now, STATURE);
    this.effects.draw(context, camera, now);
  }

  /** Each new cut has all the ground painted again, so it follows neither a jump, a dive nor a lift. @param {Stay} stay */
  #uncover({ fixtures }) {
    const [{ pose, me }, { ground }] = [this.#game, this];
    if (!ground) return;
    const hop = me && me.altitude < HOP ? me.altitude : 0;
    const at = { ...pose, y: me?.carried ? ground.storeyReached(pose) : pose.y - hop };
    ground.uncover({ ...at, y: surfaceAt(fixtures, at) ?? at.y });
  }

  /** Moves every figure, and finds those on screen. @param {number} now @param {number} tick */
  #place(now, tick) {
    const { camera, shown } = this;
    const [game, margin, cut] = [this.#game, 3 * camera.scale, this.ground?.cut ?? Infinity];
    const me = game.me;
    shown.length = this.lifts.length = this.hazards.length = 0;
    for (const figure of game.figures()) {
      const { pose } = figure;
      const x = pose.x,
        y = pose.y,
        z = pose.z;
      if (figure === me) Object.assign(pose, game.pose);
      else figure.entity.poseAt(tick, pose);
      const moved = figure.mode === 'climbing' ? Math.abs(pose.y - y) : Math.abs(pose.x - x) + Math.abs(pose.z - z);
      if (moved > 0.002 && (figure.mode !== 'riding' || (figure === me && game.client.stay?.prediction?.unconfirmed))) {
        figure.walked += Math.min(moved, 0.5);
        figure.movedAt = now;
      }
      figure.x = camera.x(pose);
      figure.y = camera.y(pose);
      if (figure.family === 'lift' || figure.family === 'hazard') {
        if (figure.family === 'lift') this.lifts.push(figure);
        else if (pose.y < cut) this.hazards.push(figure);
        continue;
      }
      const box = figure.family === 'door' ? this.boxOf(figure) : null;
      const inside = box
        ? camera.sees(pose, Math.hypot(box.size.x, box.size.y, box.size.z))
        : figure.x > -margin &&
          figure.x < camera.width + margin &&
          figure.y > -margin &&
          figure.y < camera.height + margin;
      // A recording without players is seen through an avatar that has no fields.
      const ghost = figure === me && game.watching && figure.entity.fields.size === 0;
      if (inside && !ghost && (pose.y < cut || figure.family === 'spell' || figure.carried || figure === me))
        shown.push(figure);
    }
    shown.sort((a, b) => Number(b.dead) - Number(a.dead) || a.pose.z - b.pose.z);
  }

  /** Draws what lies flat, under all who stand on it. @param {Stay} stay @param {number} now */
  #underfoot(stay, now) {
    const [context, { camera, shown }] = [this.#context, this];
    for (const fixture of stay.fixtures) {
      if (fixture.kind === 'ladder' && camera.sees(fixture.at, fixture.size.y)) drawLadder(context, this, fixture);
    }
    for (const figure of shown) {
      const box = figure.family === 'door' && this.boxOf(figure);
      if (box && box.kind === 'bridge') figure.outline = drawBridge(context, this, figure, box);
    }
    for (const lift of this.lifts) drawLift(context, this, lift);
    this.#hazards.draw(context, this.hazards, now);
  }

  /** @param {Figure} figure @param {number} now @param {boolean} checked Whether it fades behind walls. */
  #figure(figure, now, checked, opacity = 1) {
    const { camera } = this;
    if (figure.family === 'spell') {
      this.#missile(figure);
    } else if (figure.family === 'door') {
      const box = this.boxOf(figure);
      if (box?.kind === 'door') figure.outline = drawDoor(this.#context, this, figure, box);
    } else {
      const bar = checked || figure.relation === 'self' ? figure.entity.get('casting.bar') : null;
      if (bar && checked)
        this.#circle(figure.pose, 0.75 + 0.08 * Math.sin(now / 90), colourOf(this.#game.client.content, bar.spell));
      const chest = figure.y - camera.scale * figure.size * STATURE * 0.3;
      const hidden =
        checked && (this.ground?.heightAt(camera, figure.x, chest) ?? 0) > figure.pose.y + figure.depth + 1.2;
      this.#bodies.draw(figure, now, Boolean(bar), hidden ? 0.45 * opacity : opacity);
    }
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
    if (figure.family === 'door') return;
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
