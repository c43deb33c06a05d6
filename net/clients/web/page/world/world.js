// Moves everything on the map once a frame, and has the flat view or the 3D one draw it.
import { Ground } from '../ground/ground.js';
import { Effects } from './effects.js';
import { FlatView } from './flat.js';
import { Hazards } from './hazards.js';

/**
 * @import { Stay } from '../../client/src/index.js'
 * @import { Game } from '../game.js'
 * @import { SceneView } from '../scene/view.js'
 * @import { Figure } from './figures.js'
 * @import { Warning } from './hazards.js'
 */

export class World {
  /** The flat picture of the map, which the small map shows in either view. @type {Ground | null} */
  ground = null;
  /** The figures of the last frame that are on screen or within reach, from back to front. @type {Figure[]} */
  shown = [];
  /** @type {Figure | null} */
  hovered = null;
  /** Those of the last frame. They lie flat, and are no targets. @type {Figure[]} */
  lifts = [];
  /** @type {Figure[]} */
  hazards = [];
  /** How each hazard looks now. @type {Warning[]} */
  warnings = [];
  /** The 3D view, while it is the one in use. @type {SceneView | null} */
  scene = null;
  #game;
  #flat;
  #hazards;

  /** @param {Game} game @param {HTMLCanvasElement} canvas */
  constructor(game, canvas) {
    this.#game = game;
    this.#flat = new FlatView(game, canvas);
    this.#hazards = new Hazards(game);
    this.effects = new Effects(game);
    game.signal.addEventListener('abort', () => this.ground?.close());
  }

  get view() {
    return this.scene ?? this.#flat;
  }

  get camera() {
    return this.view.camera;
  }

  /** The public fields of the map. */
  get map() {
    const { content, stay } = this.#game.client;
    return content.get('map', stay?.scene.map ?? '') ?? {};
  }

  /** The frontmost figure at a pixel, if any. Players give way to what they crowd round. @param {number} x @param {number} y */
  figureAt(x, y) {
    const hits = this.view.figuresAt(x, y).filter((figure) => figure.relation !== 'self' && figure.family !== 'spell');
    return (
      hits.findLast((figure) => figure.family !== 'avatar' && (figure.lootable || !figure.dead)) ?? hits.at(-1) ?? null
    );
  }

  /** The place that a pixel shows. @param {number} x @param {number} y */
  pointAt(x, y) {
    return this.view.pointAt(x, y);
  }

  /** The place on a lift's deck that a pixel shows, if any. @param {number} x @param {number} y */
  deckAt(x, y) {
    return this.view.deckAt(x, y);
  }

  /** @param {Figure} door */
  boxOf(door) {
    return this.#game.client.stay?.fixtures[door.entity.get('switch.state')?.fixture];
  }

  /** @param {number} now */
  draw(now) {
    const { stay } = this.#game.client;
    if (!stay) return;
    this.#renewGround(stay);
    const figures = this.#move(now, stay.drawTick(now));
    this.warnings = this.#hazards.follow(this.hazards);
    this.view.draw(stay, figures, now);
  }

  /** @param {Stay} stay */
  #renewGround({ terrain, scene, fixtures }) {
    const [old, look] = [this.ground, String(this.map.look?.ground ?? 'grass')];
    // Two maps may have one terrain, and different water.
    const isSameMap = terrain === (old?.terrain ?? null) && (!old || old.map === scene.map);
    if (isSameMap && (!old || old.look === look)) return;
    old?.close();
    this.ground = terrain && new Ground(terrain, scene, fixtures, look);
    // The old picture serves until the new one is painted.
    if (this.ground && old && isSameMap) this.ground.overview = old.overview;
  }

  /** Moves every figure, and gives those that stand. @param {number} now @param {number} tick */
  #move(now, tick) {
    const game = this.#game;
    /** @type {Figure[]} */
    const standing = [];
    const me = game.me;
    this.shown.length = this.lifts.length = this.hazards.length = 0;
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
      // A recording without players is seen through an avatar that has no fields.
      const ghost = figure === me && game.watching && figure.entity.fields.size === 0;
      if (figure.family === 'lift') this.lifts.push(figure);
      else if (figure.family === 'hazard') this.hazards.push(figure);
      else if (!ghost) standing.push(figure);
    }
    return standing;
  }
}
