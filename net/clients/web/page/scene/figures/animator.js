// Chooses a figure's clip from what it is doing, and keeps its place in that clip.

/**
 * @import { Figure } from '../../world/figures.js'
 * @import { Baked, Rig } from './rig.js'
 */

/** What plays for a state that a rig has no clip of, before `idle` does. @type {Record<string, string[]>} */
const STAND_INS = {
  run: ['walk'],
  walk: ['run'],
  dodge: ['jump', 'run', 'walk'],
  swim: ['walk', 'run'],
  climb: ['walk', 'run'],
  fly: ['jump'],
};
/** @type {Record<string, string>} */
const MODES = { dodging: 'dodge', climbing: 'climb', flying: 'fly', swimming: 'swim' };
const ONCE = new Set(['attack', 'death', 'dodge']);
/** Metres a second that clips are taken to be made for, and from which a figure runs. @type {Record<string, number>} */
const PACES = { walk: 1.7, run: 5, runsFrom: 2.8 };
/** Milliseconds: of a fade between clips, of a blow at most, and in which a turn or a change of speed is two thirds done. */
const [FADE_MS, BLOW_MS, TURN_MS, PACE_MS] = [140, 800, 70, 120];

export class Animator {
  /** The clip that is playing. */
  clip = '';
  /** For the shader: the row, the row that it fades from, and how much is left of that. */
  playing = [0, 0, 0];
  /** Radians about the vertical. */
  turn = 0;
  #share = 0;
  #speed = 0;
  #walked;
  #struckAt = -Infinity;
  #updatedAt = -Infinity;

  /** @param {Rig} rig @param {Figure} figure @param {boolean} isMount */
  constructor(rig, figure, isMount) {
    this.rig = rig;
    this.isMount = isMount;
    this.#walked = figure.walked;
  }

  /** @param {Figure} figure @param {number} now */
  #state({ dead, mode, mount, altitude, struckAt, movedAt, entity }, now) {
    const { rig, isMount } = this;
    if (dead) return 'death';
    if (mount && !isMount) return 'ride';
    if (mode && MODES[mode]) return MODES[mode];
    const blowMs = Math.min((rig.clips.get('attack')?.seconds ?? 0) * 1000, BLOW_MS);
    if (!isMount && blowMs > 0 && now - struckAt < blowMs) return 'attack';
    if (altitude > 0) return 'jump';
    if (now - movedAt < 120) return this.#speed > PACES.runsFrom ? 'run' : 'walk';
    return !isMount && entity.get('casting.bar') ? 'cast' : 'idle';
  }

  /** @param {Figure} figure @param {number} now */
  update(figure, now) {
    const [{ clips }, { playing }, elapsed] = [this.rig, this, Math.max(now - this.#updatedAt, 1)];
    // One that comes into sight is already where its clip would have led.
    const isNew = elapsed > 2000;
    this.#speed +=
      ((1000 * (figure.walked - this.#walked)) / elapsed - this.#speed) * (1 - Math.exp(-elapsed / PACE_MS));
    [this.#walked, this.#updatedAt] = [figure.walked, now];

    const state = this.#state(figure, now);
    const clip = clips.has(state) ? state : (STAND_INS[state]?.find((name) => clips.has(name)) ?? 'idle');
    const { row, steps, seconds } = /** @type {Baked} */ (clips.get(clip));
    playing[2] = Math.max(playing[2] - elapsed / FADE_MS, 0);
    if (clip !== this.clip || (clip === 'attack' && figure.struckAt !== this.#struckAt)) {
      [playing[1], playing[2]] = [playing[0], isNew ? 0 : 1];
      // A crowd is out of step.
      this.#share = ONCE.has(clip) ? Number(isNew) : Number(figure.entity.id % 17n) / 17;
      [this.clip, this.#struckAt] = [clip, figure.struckAt];
    } else {
      const pace =
        state === 'walk' || state === 'run'
          ? Math.min(Math.max(this.#speed / (PACES[clip] ?? this.#speed) || 1, 0.6), 1.8)
          : 1;
      const ms = clip === 'attack' ? Math.min(seconds * 1000, BLOW_MS) : seconds * 1000;
      const rests = state === 'climb' && now - figure.movedAt > 120;
      if (!rests) this.#share += (pace * elapsed) / ms;
      this.#share = ONCE.has(clip) ? Math.min(this.#share, 1) : this.#share % 1;
    }
    playing[0] = row + this.#share * steps;

    const heading = figure.struckAt > figure.movedAt ? figure.aim : figure.pose.facing;
    const off = (heading / 32768) * Math.PI - this.turn;
    this.turn += Math.atan2(Math.sin(off), Math.cos(off)) * (1 - Math.exp(-elapsed / TURN_MS));
  }
}
