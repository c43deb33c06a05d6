// The avatar moves at once, by the server's own routine, and is corrected when the server disagrees.
import { answer, core } from './core.js';
import { readSpot } from './terrain.js';

/**
 * @import { Vec3 } from './bytes.js'
 * @import { Replica } from './replica.js'
 * @typedef {{position: Vec3, polygon: number, seq: number, epoch: number, queued: number}} Footing
 * @typedef {NonNullable<ReturnType<typeof readPrediction>>} Prediction
 * @typedef {(typeof MODES)[number]} Mode
 * @typedef {'up' | 'down' | 'dodge'} Action `up` jumps, or rises in water, in flight and on a ladder.
 */

/** How something moves that does not simply walk, by the number in the field `movement.mode`. */
export const MODES = /** @type {const} */ ([
  'falling',
  'standing',
  'swimming',
  'flying',
  'climbing',
  'riding',
  'dodging',
]);
/** In the order of their numbers. */
const ACTIONS = [null, 'up', 'down', 'dodge'];

/** @param {Action | null} action */
export function actionNumber(action) {
  if (!ACTIONS.includes(action)) throw new RangeError(`${action} is no action: give 'up', 'down', 'dodge' or null`);
  return ACTIONS.indexOf(action);
}

/** The metres that one step covers. @param {number} speed @param {number} pace @param {number} tickHz */
export function stride(speed, pace, tickHz) {
  return core().stride(speed, pace, tickHz);
}

/** Where the avatar will be once the server has taken the steps sent so far. @param {Replica} replica */
export function readPrediction(replica) {
  const reader = answer(core().view_prediction(replica.number));
  return reader.option(() => ({
    /** The predicted place. Without the terrain it is the server's last. */
    spot: readSpot(reader),
    /** The server's last word. @type {Footing} */
    footing: { ...readSpot(reader), seq: reader.varint(), epoch: reader.u8(), queued: reader.u8() },
    /** Metres a second. */
    speed: reader.f32(),
    /** Steps that the server has not taken yet, as far as is known. */
    unconfirmed: reader.varint(),
    /** The metres by which the last state packet moved the predicted place. */
    correction: reader.f32(),
    /** How it moves there, or null if it walks. */
    mode: reader.option(() => MODES[reader.u8()]),
    /** It falls or dodges, and so needs a step in every tick, even one with no pace. */
    restless: reader.bool(),
    /** Whether a dodge that is asked for now will be allowed. */
    canDodge: reader.bool(),
  }));
}

/**
 * Takes a step and gives its command, unless too many are unconfirmed or wait at the server.
 * @param {Replica} replica @param {number} heading @param {number} pace @param {Action | null} action
 */
export function takeStep(replica, heading, pace, action) {
  const reader = answer(core().view_step(replica.number, heading, pace, actionNumber(action)));
  return reader.option(() => ({ command: reader.varint(), payload: reader.bytes().slice() }));
}
