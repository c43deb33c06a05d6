// Hazards: a shape on the ground that fills until it strikes.
import { areaPath } from './shapes.js';

/**
 * @import { Game } from '../game.js'
 * @import { Camera } from './camera.js'
 * @import { Figure } from './figures.js'
 * @import { Area } from './shapes.js'
 * @typedef {{hazard: Figure, area: Area, colour: string, share: number}} Warning `share` is how full it is.
 */

/** Ticks by which a hazard may vanish before the page's clock says that it strikes. */
const EARLY = 4;

/** @param {Figure} hazard */
const colourOf = ({ resource }) => String(resource.colour ?? '#ff5548');

export class Hazards {
  /** Those that have yet to strike. @type {Set<Figure>} */
  #warning = new Set();
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    game.onReset(() => this.#warning.clear());
  }

  /** Call it once a frame. @param {Figure[]} hazards @returns {Warning[]} */
  follow(hazards) {
    const { tick, world } = this.#game;
    // One that strikes once is gone in that very tick, so its flash outlives it.
    for (const hazard of this.#warning) {
      const left = Number(hazard.entity.get('hazard.timing')?.strikes) - tick;
      if (left > 0 && hazards.includes(hazard)) continue;
      this.#warning.delete(hazard);
      if (left < EARLY) world.effects.flash(hazard.pose, hazard.resource.area, colourOf(hazard));
    }

    return hazards.flatMap((hazard) => {
      const [{ area }, timing] = [hazard.resource, hazard.entity.get('hazard.timing')];
      if (!area || !timing) return [];
      const [laid, strikes] = [Number(timing.laid), Number(timing.strikes)];
      if (tick < strikes) this.#warning.add(hazard);
      const share = Math.min(Math.max((tick - laid) / Math.max(strikes - laid, 1), 0), 1);
      return { hazard, area, colour: colourOf(hazard), share };
    });
  }
}

/** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Warning[]} warnings @param {number} now */
export function drawHazards(context, camera, warnings, now) {
  for (const { hazard, area, colour, share } of warnings) {
    const whole = areaPath(camera, hazard.pose, area);
    Object.assign(context, { fillStyle: colour, globalAlpha: 0.25, lineJoin: 'round' });
    context.fill(whole);
    context.globalAlpha = share < 1 ? 0.55 : 0.2 + 0.08 * Math.sin(now / 160);
    context.fill(areaPath(camera, hazard.pose, area, share));
    // A broken line is round one that will not hit the player.
    context.setLineDash(hazard.threatens ? [] : [8 * camera.density, 6 * camera.density]);
    Object.assign(context, { globalAlpha: 1, strokeStyle: '#14101c', lineWidth: 5 * camera.density, lineCap: 'butt' });
    context.stroke(whole);
    Object.assign(context, { strokeStyle: colour, lineWidth: 3 * camera.density });
    context.stroke(whole);
    context.setLineDash([]);
  }
}
