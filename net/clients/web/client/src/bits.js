// Runs of bits in a state packet, lowest first.
import { Malformed } from './bytes.js';

/** @import { Reader } from './bytes.js' */

export const HANDLE_BITS = 21;

export class Bits {
  #reader;
  #at;

  /** @param {Reader} reader It goes on after the padding, once `end` is called. */
  constructor(reader) {
    this.#reader = reader;
    this.#at = reader.at * 8;
  }

  /** The next 25 or more, with zeros past the end. */
  #peek() {
    const [data, at] = [this.#reader.data, this.#at >> 3];
    return (data[at] | (data[at + 1] << 8) | (data[at + 2] << 16) | (data[at + 3] << 24)) >>> (this.#at & 7);
  }

  /** @param {number} count Up to 32. @returns {number} */
  take(count) {
    if (count > 24) return this.take(16) + this.take(count - 16) * 65536;
    if (this.#at + count > this.#reader.data.length * 8) throw new Malformed('the bytes end too soon');
    const value = this.#peek() & ((1 << count) - 1);
    this.#at += count;
    return value;
  }

  /** In two's complement. @param {number} count */
  signed(count) {
    return (this.take(count) << (32 - count)) >> (32 - count);
  }

  /** The number that a gap leads to. @param {number} previous It is -1 before the first. @param {number} order */
  after(previous, order) {
    const next = this.#peek();
    const zeros = 31 - Math.clz32(next & -next);
    if (zeros < 0 || zeros + order > HANDLE_BITS) throw new Malformed('a gap is too long');
    this.take(zeros + 1);
    const gap = (1 << (zeros + order)) + this.take(zeros + order) - (1 << order);
    return (previous + 1 + gap) & ((1 << HANDLE_BITS) - 1);
  }

  end() {
    this.#reader.at = (this.#at + 7) >> 3;
  }
}
