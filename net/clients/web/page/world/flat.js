// The flat view: the map from above, on a 2D canvas. It needs no GPU.
import { covers, surfaceAt } from '../../client/src/index.js';
import { contextOf } from '../art/pen.js';
import { EYE } from '../ground/raster.js';
import { Bodies, STATURE } from './bodies.js';
import { Camera } from './camera.js';
import { drawBridge, drawDoor } from './doors.js';
import { colourOf } from './effects.js';
import { COLOURS } from './figures.js';
import { drawHazards } from './hazards.js';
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

export class FlatView {
  camera = new Camera();
  #uncoveredAt = 0;
  #game;
  #context;
  #bodies;

  /** @param {Game} game @param {HTMLCanvasElement} canvas */
  constructor(game, canvas) {
    this.#game = game;
    this.#context = contextOf(canvas, { alpha: false });
    this.#bodies = new Bodies(this.#context, this.camera);
  }

  get ground() {
    return this.#game.world.ground;
  }

  get shown() {
    return this.#game.world.shown;
  }

  /** The figures at a pixel, from back to front. @param {number} x @param {number} y */
  figuresAt(x, y) {
    return this.shown.filter((figure) => {
      if (figure.family === 'door') return figure.outline && this.#context.isPointInPath(figure.outline, x, y);
      const unit = (this.camera.scale * figure.size * STATURE) / 100;
      const [half, height] = [
        Math.max(figure.look.width / 2, 45) * unit,
        figure.dead ? 60 * unit : figure.stature * STATURE * this.camera.scale,
      ];
      return Math.abs(x - figure.x) <= half && y <= figure.y + 25 * unit && y >= figure.y - height;
    });
  }

  /** The place that a pixel shows. @param {number} x @param {number} y @returns {Vec3} */
  pointAt(x, y) {
    const height = this.ground?.heightAt(this.camera, x, y) ?? -Infinity;
    return this.deckAt(x, y) ?? this.camera.point(x, y, Number.isFinite(height) ? height : this.#game.pose.y);
  }

  /** The place on a lift's deck that a pixel shows, if any. @param {number} x @param {number} y */
  deckAt(x, y) {
    const height = this.ground?.heightAt(this.camera, x, y) ?? -Infinity;
    for (const lift of this.#game.world.lifts) {
      const point = this.camera.point(x, y, lift.pose.y);
      if (point.y > height - 1 && covers(deckOf(lift), point)) return point;
    }
    return null;
  }

  /** Where a figure's name goes. @param {Figure} figure */
  plateOf(figure) {
    const door = figure.family === 'door' ? this.#game.world.boxOf(figure) : null;
    const metres = door
      ? door.size.y * EYE.rise + (door.kind === 'door' ? door.size.z / 2 : 0)
      : figure.stature * STATURE;
    return this.camera.above(figure.pose, metres);
  }

  /** @param {Stay} stay @param {Figure[]} figures @param {number} now */
  draw(stay, figures, now) {
    const [game, context, camera] = [this.#game, this.#context, this.camera];
    const { hovered, effects } = game.world;
    if (now - this.#uncoveredAt > UNCOVER_MS) {
      this.#uncoveredAt = now;
      this.#uncover(stay);
    }
    camera.follow(context.canvas, game.pose, now);
    context.fillStyle = '#10131f';
    context.fillRect(0, 0, camera.width, camera.height);
    this.ground?.draw(context, camera);

    this.#place(figures);
    const [me, target, goal] = [game.me, game.target, game.walker.path.at(-1)];
    const crowded = this.shown.length > CHECKED;
    for (const figure of this.shown) {
      // A swimmer that is not measured would seem to stand on the water.
      if (!crowded || figure === me || figure === target || figure.mode) figure.measure(stay);
      else figure.altitude = figure.depth = 0;
    }
    this.#underfoot(stay, now);
    if (goal)
      this.#circle(
        { ...goal, y: surfaceAt(stay.fixtures, goal) ?? goal.y },
        0.3 + 0.05 * Math.sin(now / 120),
        '#fff6c8',
      );
    if (hovered && hovered !== target) this.#halo(hovered, '#ffffff80');
    if (target) this.#halo(target, COLOURS[target.relation]);
    for (const figure of this.shown) this.#figure(figure, now, !crowded || figure === me || figure === target);
    // The player shows through whoever stands in front, or it would be lost in a crowd or behind a giant.
    if (me && this.shown.includes(me)) {
      if (crowded) this.#halo(me, '#ffffff');
      if (crowded || !(me.stealthy || me.depth > 0)) this.#figure(me, now, false, crowded || me.carried ? 1 : 0.5);
    }
    drawPlates(context, game, now);
    effects.draw(context, camera, now);
  }

  /** Each new cut has all the ground painted again, so it follows neither a jump, a dive nor a lift. @param {Stay} stay */
  #uncover({ fixtures }) {
    const [{ pose, me }, { ground }] = [this.#game, this];
    if (!ground) return;
    const hop = me && me.altitude < HOP ? me.altitude : 0;
    const at = { ...pose, y: me?.carried ? ground.storeyReached(pose) : pose.y - hop };
    ground.uncover({ ...at, y: surfaceAt(fixtures, at) ?? at.y });
  }

  /** Finds the figures that are on screen. @param {Figure[]} figures */
  #place(figures) {
    const { camera, shown } = this;
    const [{ world, me }, margin, cut] = [this.#game, 3 * camera.scale, this.ground?.cut ?? Infinity];
    for (const figure of figures) {
      const { pose } = figure;
      figure.x = camera.x(pose);
      figure.y = camera.y(pose);
      figure.drawnHeight = null;
      const box = figure.family === 'door' ? world.boxOf(figure) : null;
      const inside = box
        ? camera.sees(pose, Math.hypot(box.size.x, box.size.y, box.size.z))
        : figure.x > -margin &&
          figure.x < camera.width + margin &&
          figure.y > -margin &&
          figure.y < camera.height + margin;
      if (inside && (pose.y < cut || figure.family === 'spell' || figure.carried || figure === me)) shown.push(figure);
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
      const box = figure.family === 'door' && this.#game.world.boxOf(figure);
      if (box && box.kind === 'bridge') figure.outline = drawBridge(context, this, figure, box);
    }
    for (const lift of this.#game.world.lifts) drawLift(context, this, lift);
    const cut = this.ground?.cut ?? Infinity;
    const warnings = this.#game.world.warnings.filter(({ hazard }) => hazard.pose.y < cut);
    drawHazards(context, camera, warnings, now);
  }

  /** @param {Figure} figure @param {number} now @param {boolean} checked Whether it fades behind walls. */
  #figure(figure, now, checked, opacity = 1) {
    const { camera } = this;
    if (figure.family === 'spell') {
      this.#missile(figure);
    } else if (figure.family === 'door') {
      const box = this.#game.world.boxOf(figure);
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
