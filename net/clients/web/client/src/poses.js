// Poses as state packets pack them: in as few bytes as the map's bounds allow.
import { Malformed } from './bytes.js';

/**
 * @import { Reader } from './bytes.js'
 * @import { Pose } from './glide.js'
 * @import { Scene } from './wire.js'
 */

const f = Math.fround;
const STEPS_A_METRE = 64;
const HEADROOM = 2;
const LEAST_FACING_BITS = 6;

/**
 * Gives a function that reads one pose of this scene. The lowest bit, which says that fields follow, is the caller's.
 * @param {Scene} scene @returns {(reader: Reader) => Pose}
 */
export function poseReader({ bounds: [low, high] }) {
  // In single precision, as the server does it: a size may round up to a power of two.
  const sizes = [f(high.x - low.x), f(f(high.y - low.y) + HEADROOM), f(high.z - low.z)];
  const [x, y, z] = sizes.map((size) => 32 - Math.clz32(Math.ceil(size * STEPS_A_METRE)));
  const length = Math.ceil((1 + x + y + z + LEAST_FACING_BITS) / 8);
  if (length > 8 || Math.max(x, y, z) > 24 || Math.min(...sizes) < 0) throw new Malformed('the map is too large');
  const facing = length * 8 - 1 - x - y - z;
  return (reader) => {
    const start = reader.skip(length) * 8 + 1;
    return {
      x: f(low.x + bits(reader.data, start, x) / STEPS_A_METRE),
      y: f(low.y + bits(reader.data, start + x, y) / STEPS_A_METRE),
      z: f(low.z + bits(reader.data, start + x + y, z) / STEPS_A_METRE),
      facing: bits(reader.data, start + x + y + z, facing) << (16 - facing),
    };
  };
}

/** Up to 24 bits. Bytes past the end read as zero. @param {Uint8Array} data @param {number} from @param {number} count */
function bits(data, from, count) {
  const at = from >> 3;
  const word = data[at] | (data[at + 1] << 8) | (data[at + 2] << 16) | (data[at + 3] << 24);
  return (word >>> (from & 7)) & ((1 << count) - 1);
}
