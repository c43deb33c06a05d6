// How a move goes over its length, from 0 to 1.

/** Swings between -1 and 1. @param {number} share */
export const wave = (share, lag = 0) => Math.sin((share - lag) * 2 * Math.PI);
/** Goes to 1 and back. @param {number} share */
export const arc = (share) => Math.sin(share * Math.PI);
/** Gathers speed, as what falls does. @param {number} share */
export const fall = (share) => Math.min(share * 1.2, 1) ** 2;

/** Goes through some values in turn. @param {number} share @param {number[]} values */
export function through(share, ...values) {
  const at = Math.min(share, 0.9999) * (values.length - 1);
  return values[Math.floor(at)] * (1 - (at % 1)) + values[Math.floor(at) + 1] * (at % 1);
}
