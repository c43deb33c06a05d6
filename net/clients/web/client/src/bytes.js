// Postcard's primitives.

/** @typedef {{x: number, y: number, z: number}} Vec3 Metres, with y up. */

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

/** Bytes that do not follow the protocol or the schema. */
export class Malformed extends Error {}

/** Takes values from the front of some bytes. */
export class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.data = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.at = 0;
  }

  /** The number of bytes not yet read. */
  get left() {
    return this.data.length - this.at;
  }

  /** Passes over some bytes, and returns where they begin. @param {number} count */
  skip(count) {
    if (count > this.left) throw new Malformed('the bytes end too soon');
    return (this.at += count) - count;
  }

  /** Throws if any bytes are left. */
  end() {
    if (this.left > 0) throw new Malformed('bytes follow the end');
  }

  u8() {
    return this.data[this.skip(1)];
  }

  bool() {
    const byte = this.u8();
    if (byte > 1) throw new Malformed('a flag is neither 0 nor 1');
    return byte === 1;
  }

  fixed16() {
    return this.view.getUint16(this.skip(2), true);
  }

  fixed32() {
    return this.view.getUint32(this.skip(4), true);
  }

  f32() {
    const value = this.view.getFloat32(this.skip(4), true);
    if (!Number.isFinite(value)) throw new Malformed('a number is not finite');
    return value;
  }

  /** @returns {Vec3} */
  vec3() {
    return { x: this.f32(), y: this.f32(), z: this.f32() };
  }

  /** A varint of up to 32 bits. */
  varint(bits = 32) {
    for (let value = 0, shift = 0; shift < bits; shift += 7) {
      const byte = this.u8();
      value += (byte & 127) * 2 ** shift;
      if (value >= 2 ** bits) break;
      if (byte < 128) return value;
    }
    throw new Malformed(`a number has more than ${bits} bits`);
  }

  /** A varint of up to 64 bits. */
  big() {
    for (let value = 0n, shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.u8();
      value |= BigInt(byte & 127) << shift;
      if (value >> 64n) break;
      if (byte < 128) return value;
    }
    throw new Malformed('a number has more than 64 bits');
  }

  /** Some bytes, which are not copied. Without a count, their length comes first. */
  bytes(count = this.varint()) {
    return this.data.subarray(this.skip(count), this.at);
  }

  text() {
    const bytes = this.bytes();
    try {
      return decoder.decode(bytes);
    } catch {
      throw new Malformed('a text is not UTF-8');
    }
  }

  /** @template T @param {() => T} read @returns {T | null} */
  option(read) {
    return this.bool() ? read() : null;
  }

  /** @template T @param {() => T} read @returns {T[]} */
  list(read) {
    const count = this.varint();
    if (count > this.left) throw new Malformed('a list is longer than its bytes');
    return Array.from({ length: count }, read);
  }
}

/** Appends values. Each method returns the writer. */
export class Writer {
  /** @type {number[]} */
  #data = [];

  /** @param {number} byte */
  u8(byte) {
    this.#data.push(byte & 255);
    return this;
  }

  /** @param {number} value */
  fixed16(value) {
    return this.u8(value).u8(value >>> 8);
  }

  /** @param {number} value */
  fixed32(value) {
    return this.fixed16(value).fixed16(value >>> 16);
  }

  /** @param {number} value */
  f32(value) {
    return this.fixed32(new Uint32Array(Float32Array.of(value).buffer)[0]);
  }

  /** @param {number | bigint} value */
  varint(value) {
    let rest = BigInt(value);
    for (; rest > 127n; rest >>= 7n) this.u8(Number(rest & 127n) | 128);
    return this.u8(Number(rest));
  }

  /** Bytes with no length before them. @param {Uint8Array} bytes */
  raw(bytes) {
    for (const byte of bytes) this.#data.push(byte);
    return this;
  }

  /** @param {Uint8Array} bytes */
  bytes(bytes) {
    return this.varint(bytes.length).raw(bytes);
  }

  /** @param {string} text */
  text(text) {
    return this.bytes(encoder.encode(text));
  }

  finish() {
    return Uint8Array.from(this.#data);
  }
}

/** The bytes that a text takes on the wire, which is what limits count. @param {string} text */
export function byteLength(text) {
  return encoder.encode(text).length;
}

/** @param {Uint8Array} bytes */
export function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** @param {string} text */
export function unhex(text) {
  return Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}
