// What a client knows during one stay on a map.
import { Clock } from './clock.js';
import { Inputs } from './inputs.js';
import { Prediction } from './prediction.js';
import { Replica } from './replica.js';

/**
 * @import { Schema } from './schema.js'
 * @import { Terrain } from './terrain/terrain.js'
 * @import { Scene } from './wire.js'
 */

/** The share of a packet's lateness that the drawn time takes over, which smooths jitter out. */
const FOLLOW = 0.1;
/** Ticks of difference that are no jitter, and are taken over at once. */
const JUMP = 4;

/** One stay on a map. Entering again begins a new one, with nothing kept. */
export class Stay {
  /** The map's terrain, once it is loaded. @type {Terrain | null} */
  terrain = null;
  /** Where the avatar is, from the first packet on, in a game with the stock movement. @type {Prediction | null} */
  prediction = null;
  inputs = new Inputs();
  /** The drawn tick at our time 0. */
  #drawOrigin = -Infinity;
  #predicts;

  /**
   * @param {Schema} schema @param {bigint} avatar @param {Scene} scene
   * @param {number} view @param {number} tick @param {number} now
   */
  constructor(schema, avatar, scene, view, tick, now) {
    /** The client's own entity. */
    this.avatar = avatar;
    this.scene = scene;
    this.view = view;
    this.replica = new Replica(schema, scene, view, tick);
    /** The server's tick, for cast bars and cooldowns. */
    this.clock = new Clock(scene.tickHz, tick, now);
    this.#predicts = schema.command('move') !== undefined;
  }

  /** The tick to give to `entity.poseAt`. It follows the packets as they arrive, without their jitter. */
  drawTick(now = performance.now()) {
    return Math.max(this.#drawOrigin + (now * this.scene.tickHz) / 1000, this.replica.tick - JUMP);
  }

  /** @param {Terrain} terrain */
  setTerrain(terrain) {
    this.terrain = terrain;
    this.replica.terrain = terrain;
    this.prediction?.setTerrain(terrain);
  }

  /** Returns whether the packet was new. @param {number} now @param {Uint8Array} packet */
  receive(now, packet) {
    const { replica } = this;
    if (!replica.receive(packet)) return false;
    this.inputs.fresh = true;
    const origin = replica.tick - (now * this.scene.tickHz) / 1000;
    const error = origin - this.#drawOrigin;
    this.#drawOrigin = Math.abs(error) > JUMP ? origin : this.#drawOrigin + error * FOLLOW;

    const [footing, speed] = [replica.own.get('movement.footing'), replica.own.get('movement.speed')];
    if (this.#predicts && footing && speed !== undefined) {
      if (this.prediction) this.prediction.reconcile(replica.tick, footing, speed, this.inputs.empty);
      else this.prediction = new Prediction(footing, speed, this.scene.tickHz, this.terrain);
    }
    return true;
  }
}
