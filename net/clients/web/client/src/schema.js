// The fields, commands and events that a server has. Their numbers differ between builds, and their names do not.
import { Malformed } from './bytes.js';
import { TYPE_DEPTH } from './limits.js';

/**
 * @import { Reader } from './bytes.js'
 * @import { Scalar, Type } from './codec.js'
 * @typedef {{id: number, name: string, type: Type, audience: 'everyone' | 'owner', focus: boolean}} Spec
 * @typedef {{id: number, name: string, type: Type, delivery: 'stream' | 'datagram' | 'realm'}} CommandSpec
 */

/** @type {Scalar[]} */
const SCALARS = ['bool', 'u8', 'u16', 'u32', 'u64', 'i32', 'i64', 'f32', 'text', 'entity', 'vec3'];

export class Schema {
  #fields;
  #commands;
  #events;

  /** @param {Spec[]} fields @param {CommandSpec[]} commands @param {Spec[]} events @param {Uint8Array} bytes */
  constructor(fields, commands, events, bytes) {
    /** As the server sent it, for the core. */
    this.bytes = bytes;
    this.fields = fields;
    this.commands = commands;
    this.events = events;
    this.#fields = new Map(fields.map((spec) => [spec.name, spec]));
    this.#commands = new Map(commands.map((spec) => [spec.name, spec]));
    this.#events = new Map(events.map((spec) => [spec.name, spec]));
  }

  /** @param {string} name */
  field(name) {
    return this.#fields.get(name);
  }

  /** @param {string} name */
  command(name) {
    return this.#commands.get(name);
  }

  /** @param {string} name */
  event(name) {
    return this.#events.get(name);
  }
}

/** The entry of a list that the server names by number. @template T @param {readonly T[]} list @param {number} index */
export function numbered(list, index) {
  if (index >= list.length) throw new Malformed(`there is no choice ${index} among ${list.length}`);
  return list[index];
}

/** @param {Reader} reader */
export function readSchema(reader) {
  const start = reader.at;
  const head = () => ({ name: reader.text(), type: readType(reader) });
  const audience = () => numbered(/** @type {const} */ (['everyone', 'owner']), reader.varint());
  const delivery = () => numbered(/** @type {const} */ (['stream', 'datagram', 'realm']), reader.varint());
  const spec = () => ({ ...head(), audience: audience(), focus: reader.bool() });
  /** @template T @param {() => T} read */
  const list = (read) => reader.list(read).map((entry, id) => ({ ...entry, id }));
  return new Schema(
    list(spec),
    list(() => ({ ...head(), delivery: delivery() })),
    list(spec),
    reader.data.slice(start, reader.at),
  );
}

/** @param {Reader} reader */
function readType(reader) {
  let tokens = reader.varint();
  /** @param {number} depth @returns {Type} */
  const next = (depth) => {
    if (tokens-- === 0 || depth > TYPE_DEPTH) throw new Malformed('a type is unfinished or too deep');
    switch (reader.varint()) {
      case 0:
        return numbered(SCALARS, reader.u8());
      case 1:
        return { option: next(depth + 1) };
      case 2:
        return { list: next(depth + 1) };
      case 3:
        return { record: reader.list(() => reader.text()).map((name) => [name, next(depth + 1)]) };
      default:
        throw new Malformed('a type has an unknown token');
    }
  };
  const type = next(0);
  if (tokens > 0) throw new Malformed('tokens follow the end of a type');
  return type;
}
