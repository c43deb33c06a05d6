// What a client knows during one stay on a map.
import { Clock } from './clock.js';
import { core } from './core.js';
import { readFixtures } from './fixtures.js';
import { Inputs } from './inputs.js';
import { readPrediction, takeStep } from './prediction.js';
import { Replica } from './replica.js';

/**
 * @import { Action, Prediction } from './prediction.js'
 * @import { Schema } from './schema.js'
 * @import { Terrain } from './terrain.js'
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
    /** The map's doors, bridges, water, ladders and lifts. The field `switch.state` has an index into it. */
    this.fixtures = readFixtures(this.replica);
    /** The server's tick, for cast bars and cooldowns. */
    this.clock = new Clock(scene.tickHz, tick, now);
  }

  /** The tick to give to `entity.poseAt`. It follows the packets as they arrive, without their jitter. */
  drawTick(now = performance.now()) {
    return Math.max(this.#drawOrigin + (now * this.clock.hz) / 1000, this.replica.tick - JUMP);
  }

  /** @param {number} now @param {number} percent How fast the map's time passes. */
  setPace(now, percent) {
    const before = this.clock.hz;
    this.clock.setHz(now, (this.scene.tickHz * Math.min(Math.max(percent, 1), 100)) / 100);
    this.#drawOrigin += (now * (before - this.clock.hz)) / 1000;
  }

  /** @param {Terrain} terrain */
  setTerrain(terrain) {
    this.terrain = terrain;
    core().view_set_terrain(this.replica.number, terrain.number);
    this.#predict();
  }

  /**
   * Takes one tick's step. Returns false if it was skipped.
   * @param {number} heading @param {number} pace @param {Action | null} [action]
   */
  step(heading, pace, action = null) {
    const step = takeStep(this.replica, heading, pace, action);
    if (!step) return false;
    this.inputs.push(step.command, step.payload);
    this.#predict();
    return true;
  }

  /** Returns whether the packet was new. @param {number} now @param {Uint8Array} packet */
  receive(now, packet) {
    const { replica } = this;
    if (!replica.receive(packet, this.inputs.empty)) return false;
    this.inputs.fresh = true;
    const origin = replica.tick - (now * this.clock.hz) / 1000;
    const error = origin - this.#drawOrigin;
    this.#drawOrigin = Math.abs(error) > JUMP ? origin : this.#drawOrigin + error * FOLLOW;
    this.#predict();
    return true;
  }

  /** The object stays the same, so a game may keep it. */
  #predict() {
    const newest = readPrediction(this.replica);
    this.prediction = this.prediction ? Object.assign(this.prediction, newest) : newest;
  }
}
