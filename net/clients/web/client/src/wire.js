// The messages of the stream.
import { Malformed, Reader, Writer, byteLength, hex } from './bytes.js';
import { NAME_BYTES, SECRET_BYTES, SERVER_MESSAGE_BYTES, SIGNED_BYTES } from './limits.js';
import { Closed } from './reasons.js';

/**
 * @import { Vec3 } from './bytes.js'
 *
 * @typedef {{guest: true} | {token: string} | {name: string, password: string, register?: boolean}
 *   | {jwt: string} | {ticket: string}} Credentials
 *
 * @typedef {object} Login
 * @property {Credentials} credentials
 * @property {string} [map] Without it, the realm chooses.
 * @property {string} [character] Which of the account's characters to play. A new name makes one.
 * @property {string} [avatar] The class of a new character.
 *
 * @typedef {object} Scene
 * @property {string} map
 * @property {number} tickHz
 * @property {[Vec3, Vec3]} bounds
 * @property {number} innerRadius
 * @property {number} outerRadius
 * @property {string} terrainHash
 * @property {Uint8Array} bytes As the server sent it, for the core.
 *
 * @typedef {{quic: string, certificates: string[], pinned: boolean, websocket?: string | null}} Endpoint
 */

/** The protocol's version. */
export const VERSION = 2;

/** The preamble and the login. @param {Login} login */
export function greeting({ credentials, map, character, avatar }) {
  const body = new Writer().varint(0);
  /** @param {string} what @param {string} value @param {number} limit */
  const text = (what, value, limit) => {
    if (byteLength(value) > limit) throw new Closed('oversized', `the ${what} is longer than ${limit} bytes`);
    body.text(value);
  };
  if ('token' in credentials) {
    body.varint(1);
    text('token', credentials.token, SECRET_BYTES);
  } else if ('password' in credentials) {
    body.varint(credentials.register ? 2 : 3);
    text('name', credentials.name, NAME_BYTES);
    text('password', credentials.password, SECRET_BYTES);
  } else if ('jwt' in credentials) {
    body.varint(4);
    text('JWT', credentials.jwt, SIGNED_BYTES);
  } else if ('ticket' in credentials) {
    body.varint(5);
    text('ticket', credentials.ticket, SIGNED_BYTES);
  } else {
    body.varint(0);
  }
  for (const [what, name] of Object.entries({ map, character, avatar })) {
    body.u8(name ? 1 : 0);
    if (name) text(`${what}'s name`, name, NAME_BYTES);
  }
  return new Writer().raw(new TextEncoder().encode('THRG')).fixed32(VERSION).bytes(body.finish()).finish();
}

/** @param {number} view @param {number} command @param {Uint8Array} payload */
export function commandMessage(view, command, payload) {
  return framed(new Writer().varint(1).u8(view).varint(command).bytes(payload));
}

/** @param {number} stamp */
export function pingMessage(stamp) {
  return framed(new Writer().varint(3).varint(stamp));
}

/** @param {Writer} body */
function framed(body) {
  return new Writer().bytes(body.finish()).finish();
}

/** @param {Reader} reader @returns {Scene} */
export function readScene(reader) {
  const start = reader.at;
  const scene = {
    map: reader.text(),
    tickHz: reader.varint(16),
    bounds: /** @type {[Vec3, Vec3]} */ ([reader.vec3(), reader.vec3()]),
    innerRadius: reader.f32(),
    outerRadius: reader.f32(),
    terrainHash: hex(reader.bytes(32)),
  };
  // The fixtures, which the core decodes.
  reader.bytes();
  if (scene.tickHz === 0) throw new Malformed('the scene has no ticks');
  return { ...scene, bytes: reader.data.slice(start, reader.at) };
}

/** @param {Reader} reader @returns {Endpoint} */
export function readEndpoint(reader) {
  return {
    quic: reader.text(),
    certificates: reader.list(() => hex(reader.bytes(32))),
    pinned: reader.bool(),
    websocket: reader.option(() => reader.text()),
  };
}

/** Cuts the stream into messages, wherever its chunks end. */
export class Messages {
  /** @type {Uint8Array} */
  #held = new Uint8Array();

  /** Takes a chunk, and yields each message that is now whole. @param {Uint8Array} chunk */
  *take(chunk) {
    const joined = new Uint8Array(this.#held.length + chunk.length);
    joined.set(this.#held);
    joined.set(chunk, this.#held.length);
    this.#held = joined;
    while (this.#held.length >= 5 || this.#held.some((byte) => byte < 128)) {
      const reader = new Reader(this.#held);
      const length = reader.varint();
      if (length > SERVER_MESSAGE_BYTES) throw new Closed('oversized', `the server sent a message of ${length} bytes`);
      if (length > reader.left) return;
      const message = reader.bytes(length);
      this.#held = this.#held.subarray(reader.at);
      yield new Reader(message);
    }
  }
}
