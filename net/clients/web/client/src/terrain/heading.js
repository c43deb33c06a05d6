// Directions as clients send them: a 16-bit fraction of a turn from +z towards +x.
import { f } from './plane.js';

const RADIANS = f(2 * Math.PI) / 65536;
// The coefficients by which the server's libm approximates sine and cosine. Math.sin differs between browsers.
const SINE = [1, -0.16666666641626524, 0.008333329385889463, -0.00019839334836096632, 0.000002718311493989822];
const COSINE = [1, -0.499999997251031, 0.04166662332373906, -0.001388676377460993, 0.00002439044879627741];

/** @param {number[]} terms @param {number} at */
const polynomial = (terms, at) => terms.reduceRight((sum, term) => sum * at + term);

/** The unit vector of a heading. Quarter turns are exact. @param {number} heading */
export function directionOf(heading) {
  const quarter = ((heading + 0x2000) & 0xffff) >> 14;
  const angle = f((((heading - (quarter << 14)) << 16) >> 16) * RADIANS);
  const [sin, cos] = [f(angle * polynomial(SINE, angle * angle)), f(polynomial(COSINE, angle * angle))];
  const turned = [sin, cos, -sin, -cos, sin];
  return { x: turned[quarter] + 0, z: turned[quarter + 1] + 0 };
}

/** The heading nearest to a direction of any length. @param {number} x @param {number} z */
export function headingOf(x, z) {
  return Math.round(Math.atan2(x + 0, z + 0) / RADIANS) & 0xffff;
}
