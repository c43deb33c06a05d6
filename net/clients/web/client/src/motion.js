// Where an entity is and how it goes on, as state packets say it. docs/protocol.md has the bits.
import { Malformed } from './bytes.js';

/**
 * @import { Bits } from './bits.js'
 * @import { Reader, Vec3 } from './bytes.js'
 * @import { Scene } from './wire.js'
 * @typedef {{x: number, y: number, z: number, facing: number}} Pose Facing is 65,536ths of a turn from +z to +x.
 * @typedef {{corner: number[], span: number[], speed: number}} Basis What a packet's coarse motions leave out.
 */

const f = Math.fround;
const STEPS_A_METRE = 64;
const HEADROOM = 2;
const SPEED_UNITS = 1024;
const TURN_UNIT = 40;
const RADIANS = (2 * Math.PI) / 65536;
/** Ticks after which a guess stops. */
const GUESS_TICKS = 180;
/** By precision, after the exact one: the bits dropped from x and z, those of the heading and the turn, and the period's. */
const COARSE = [
  { shift: 2, heading: 8, turn: 6, period: 0 },
  { shift: 4, heading: 7, turn: 6, period: 0 },
  { shift: 5, heading: 6, turn: 5, period: 2 },
  { shift: 6, heading: 5, turn: 4, period: 3 },
  { shift: 0, heading: 8, turn: 6, period: 0 },
];
const HEIGHT_SHIFT = 5;

/** @param {Vec3} a @param {Vec3} b */
export function distance(a, b) {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2);
}

/** The low bits of a handle that a section of this precision takes from the tick. @param {number} precision */
export function periodBits(precision) {
  return precision > 0 && precision <= COARSE.length ? COARSE[precision - 1].period : 0;
}

/** @param {Reader} reader @returns {Basis} */
export function readBasis(reader) {
  const three = () => [reader.varint(20), reader.varint(20), reader.varint(20)];
  return { corner: three(), span: three(), speed: reader.varint(11) };
}

export class Motion {
  heading = 0;
  /** 1,024ths of a metre a tick. */
  speed = 0;
  climb = 0;
  /** Headings a tick. */
  turn = 0;
  /** The ticks by which the pose is older than its packet. */
  age = 0;
  /** Not zero after a teleport, and then different from the time before. Only an exact motion says. @type {number | null} */
  teleport = null;

  /** @param {Pose} pose @param {number} rounding The metres that x and z are multiples of. */
  constructor(pose, rounding) {
    this.pose = pose;
    this.rounding = rounding;
  }

  get still() {
    return this.speed === 0 && this.climb === 0;
  }

  /** Writes the guess for that many ticks after the packet's. @param {number} ticks @param {Pose} out */
  guess(ticks, out) {
    const { pose, turn } = this;
    const count = this.still ? 0 : Math.min(ticks, GUESS_TICKS) + this.age;
    // The steps are equal chords of a circle, so their sum is one chord.
    const half = (turn * RADIANS) / 2;
    const chord = ((turn === 0 ? count : Math.sin(half * count) / Math.sin(half)) * this.speed) / SPEED_UNITS;
    const angle = this.heading * RADIANS + half * (count + 1);
    out.x = pose.x + chord * Math.sin(angle);
    out.y = pose.y + (this.climb * count) / SPEED_UNITS;
    out.z = pose.z + chord * Math.cos(angle);
    out.facing = (pose.facing + turn * count) & 0xffff;
    return out;
  }
}

/** @param {Bits} bits @param {number} count */
const angle = (bits, count) => bits.take(count) << (16 - count);

/** One axis of a coarse place, in steps. @param {Bits} bits @param {Basis} basis @param {number} axis @param {number} shift */
function coarseSteps(bits, { corner, span }, axis, shift) {
  if (span[axis] === 0) return corner[axis];
  const [count, least] = [32 - Math.clz32((span[axis] >> shift) + 1), (corner[axis] + ((1 << shift) >> 1)) >> shift];
  return (least + ((bits.take(count) - least) & ((1 << count) - 1))) << shift;
}

/**
 * Gives a function that reads one motion of this scene.
 * @param {Scene} scene @returns {(bits: Bits, precision: number, basis: Basis | null) => Motion}
 */
export function motionReader({ bounds: [low, high] }) {
  // In single precision, as the server does it: a size may round up to a power of two.
  const sizes = [f(high.x - low.x), f(f(high.y - low.y) + HEADROOM), f(high.z - low.z)];
  const [xBits, yBits, zBits] = sizes.map((size) => 32 - Math.clz32(Math.ceil(size * STEPS_A_METRE)));
  if (Math.max(xBits, yBits, zBits) > 20 || Math.min(...sizes) < 0) throw new Malformed('the map is too large');
  /** @param {number} x @param {number} y @param {number} z @param {number} facing */
  const pose = (x, y, z, facing) => ({
    x: f(low.x + x / STEPS_A_METRE),
    y: f(low.y + y / STEPS_A_METRE),
    z: f(low.z + z / STEPS_A_METRE),
    facing,
  });

  /** @param {Bits} bits */
  function exact(bits) {
    const motion = new Motion(
      pose(bits.take(xBits), bits.take(yBits), bits.take(zBits), angle(bits, 8)),
      1 / STEPS_A_METRE,
    );
    motion.teleport = bits.take(2);
    if (bits.take(1) === 0) return motion;
    motion.heading = angle(bits, 12);
    motion.speed = bits.take(11);
    motion.turn = bits.signed(6) * TURN_UNIT;
    motion.climb = bits.signed(12);
    motion.age = bits.take(3);
    return motion;
  }

  return (bits, precision, basis) => {
    if (precision === 0) return exact(bits);
    if (precision > COARSE.length || !basis) throw new Malformed('a coarse motion has no basis');
    const { shift, heading, turn } = COARSE[precision - 1];
    const x = coarseSteps(bits, basis, 0, shift);
    const y = coarseSteps(bits, basis, 1, Math.min(shift, HEIGHT_SHIFT));
    const z = coarseSteps(bits, basis, 2, shift);
    const motion = new Motion(pose(x, y, z, angle(bits, heading)), (1 << shift) / STEPS_A_METRE);
    motion.heading = motion.pose.facing;
    let form = 0;
    while (form < 3 && bits.take(1) === 1) form++;
    if (form === 1 || form === 3) motion.turn = (bits.signed(turn) << (6 - turn)) * TURN_UNIT;
    motion.speed = form < 2 ? basis.speed : form === 2 ? 0 : bits.take(11);
    if (form === 3) motion.pose.facing = angle(bits, 5);
    return motion;
  };
}
