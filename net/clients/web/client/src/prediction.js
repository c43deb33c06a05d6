// The avatar moves at once, by the server's own routine, and is corrected when the server disagrees.
import { answer, core } from './core.js';
import { readSpot } from './terrain.js';

/**
 * @import { Vec3 } from './bytes.js'
 * @import { Replica } from './replica.js'
 * @typedef {{position: Vec3, polygon: number, seq: number, epoch: number, queued: number}} Footing
 * @typedef {NonNullable<ReturnType<typeof readPrediction>>} Prediction
 */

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
  }));
}

/**
 * Takes a step and gives its command, unless too many are unconfirmed or wait at the server.
 * @param {Replica} replica @param {number} heading @param {number} pace
 */
export function takeStep(replica, heading, pace) {
  const reader = answer(core().view_step(replica.number, heading, pace));
  return reader.option(() => ({ command: reader.varint(), payload: reader.bytes().slice() }));
}
