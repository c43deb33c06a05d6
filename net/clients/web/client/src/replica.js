// What a client holds of the map around its avatar, kept from state packets.
import { Bits, HANDLE_BITS } from './bits.js';
import { Malformed, Reader } from './bytes.js';
import { readValue } from './codec.js';
import { Follower } from './follower.js';
import { motionReader, periodBits, readBasis } from './motion.js';
import { numbered } from './schema.js';

/**
 * @import { Told } from './follower.js'
 * @import { Basis, Motion, Pose } from './motion.js'
 * @import { Schema } from './schema.js'
 * @import { Terrain } from './terrain/terrain.js'
 * @import { Scene } from './wire.js'
 *
 * @typedef {object} GameEvent
 * @property {string} name
 * @property {any} value
 * @property {number} tick
 * @property {bigint | null} subject The entity that it happened to. Off a map there is none.
 * @property {bigint | null} other The other party, if there is one and it is known.
 *
 * @typedef {[string, any][]} Changes Fields with their values, or with `undefined` if they are lost.
 */

/** The low bits of an id, which those born in one cell share. */
const BIRTHPLACE_BITS = 20;
/** The order of a section of numbers whose handles follow one another. */
const RUN = 15;
/** Ticks after the newest packet at which all that is drawn stops, since the link has. */
const SILENT_TICKS = 32;
/** @type {Changes} */
const UNCHANGED = [];

/** @param {Map<string, any>} values @param {Changes} changes */
function apply(values, changes) {
  for (const [name, value] of changes) {
    if (value === undefined) values.delete(name);
    else values.set(name, value);
  }
}

/** An entity in view. */
export class Entity {
  #replica;
  /** @type {Told} */
  #told;
  /** The newest mark of a teleport. */
  #mark;
  #follower = new Follower();

  /** @param {bigint} id @param {Motion} motion @param {Replica} replica */
  constructor(id, motion, replica) {
    this.id = id;
    /** Its public fields, by name. Entities may share a value, so do not change one. @type {Map<string, any>} */
    this.fields = new Map();
    /** Counts changes of its fields, so that what is derived from them can be cached. */
    this.revision = 0;
    this.#replica = replica;
    this.#told = { motion, tick: replica.tick, teleports: 0 };
    this.#mark = motion.teleport ?? 0;
  }

  /** Its pose in the tick of the newest packet: a guess, unless it is at rest or in focus. `poseAt` is the one to draw. */
  get pose() {
    const [{ motion, tick }, now] = [this.#told, this.#replica.tick];
    return tick === now || motion.still ? motion.pose : motion.guess(now - tick, { ...motion.pose });
  }

  /** A field's value, or `undefined` if it has none. @param {string} field */
  get(field) {
    return this.fields.get(field);
  }

  /** Where to draw it at `stay.drawTick()`. @param {number} tick @param {Pose} [out] Saves an allocation. */
  poseAt(tick, out = { ...this.#told.motion.pose }) {
    const replica = this.#replica;
    return this.#follower.draw(this.#told, replica.terrain, Math.min(tick, replica.tick + SILENT_TICKS), out);
  }

  /** For the replica alone. @param {Motion} motion */
  move(motion) {
    const [{ tick }, mark] = [this.#replica, motion.teleport ?? this.#mark];
    // A correction that many share may follow the exact motion of one in focus.
    if (this.#told.tick === tick) return;
    this.#told = { motion, tick, teleports: this.#told.teleports + Number(mark !== 0 && mark !== this.#mark) };
    this.#mark = mark;
  }

  /** For the replica alone. @param {Changes} changes */
  change(changes) {
    apply(this.fields, changes);
    if (changes.length > 0) this.revision++;
  }
}

/** The entities around one avatar. */
export class Replica {
  /** The entities in view by id, the avatar among them. @type {Map<bigint, Entity>} */
  entities = new Map();
  /** The avatar's fields, whoever may see them. @type {Map<string, any>} */
  own = new Map();
  /** The public events of the last packet. @type {GameEvent[]} */
  events = [];
  /** Whether a packet has come. */
  started = false;
  /** A bit for each of the 32 ticks before the newest, set if its packet came. */
  earlier = 0;
  /** The ground that entities are drawn along. @type {Terrain | null} */
  terrain = null;

  /** @type {Map<number, Entity>} */
  #handles = new Map();
  /** Of the packet being read. @type {Map<number, Entity>} */
  #departed = new Map();
  /** @type {Basis | null} */
  #basis = null;
  /** @type {Map<number, {birthplace: number, changes: Changes}>} */
  #templates = new Map();
  /** @type {{name: string, subject: number, other: number, value: any}[]} */
  #unnamed = [];
  #schema;
  #view;
  #readMotion;

  /** @param {Schema} schema @param {Scene} scene @param {number} view @param {number} tick About the first packet's. */
  constructor(schema, scene, view, tick) {
    this.#schema = schema;
    this.#view = view;
    this.#readMotion = motionReader(scene);
    /** The newest packet's tick. It does not wrap. */
    this.tick = tick;
  }

  /** Takes a state packet. Returns false for one that is old or of another view. @param {Uint8Array} packet */
  receive(packet) {
    const reader = new Reader(packet);
    const view = reader.u8();
    const newerBy = (reader.fixed32() - this.tick) | 0;
    this.events = [];
    if (view !== this.#view || (this.started && newerBy <= 0)) return false;
    this.earlier = this.started && newerBy <= 32 ? (((this.earlier << 1) | 1) << (newerBy - 1)) >>> 0 : 0;
    this.tick += newerBy;
    this.started = true;
    while (reader.left > 0) this.#section(reader);

    // Events are named last, since they may concern an entity that arrives or departs in this packet.
    /** @param {number} handle */
    const id = (handle) => (this.#handles.get(handle) ?? this.#departed.get(handle))?.id ?? null;
    for (const { name, subject, other, value } of this.#unnamed.splice(0)) {
      if (id(subject) !== null)
        this.events.push({ name, value, tick: this.tick, subject: id(subject), other: id(other) });
    }
    this.#departed.clear();
    this.#templates.clear();
    this.#basis = null;
    return true;
  }

  /** @param {Reader} reader */
  #section(reader) {
    const handle = () => reader.varint(HANDLE_BITS);
    /** @param {() => void} read */
    const counted = (read) => {
      for (let count = reader.u8(); count > 0; count--) read();
    };
    const tag = reader.u8();
    if (tag === 0) {
      apply(this.own, this.#update(reader, handle()));
    } else if (tag === 1) {
      apply(this.own, this.#fields(reader));
    } else if (tag === 2) {
      counted(() => this.#depart(handle()));
    } else if (tag === 3) {
      counted(() => this.#arrive(reader, handle()));
    } else if (tag === 4) {
      counted(() => this.#update(reader, handle()));
    } else if (tag === 5) {
      counted(() => {
        const [entity, changes] = [this.#handles.get(handle()), this.#fields(reader)];
        entity?.change(changes);
      });
    } else if (tag === 6) {
      counted(() => {
        const { name, type } = numbered(this.#schema.events, reader.varint(16));
        const [subject, other] = [handle(), reader.varint(HANDLE_BITS + 1) - 1];
        this.#unnamed.push({ name, subject, other, value: readValue(type, reader) });
      });
    } else if (tag === 7) {
      this.#motions(reader);
    } else if (tag === 8) {
      this.#numbers(reader);
    } else if (tag === 9) {
      this.#basis = readBasis(reader);
    } else if (tag === 10) {
      this.#templates.set(reader.u8(), { birthplace: reader.varint(BIRTHPLACE_BITS), changes: this.#fields(reader) });
    } else {
      throw new Malformed(`a state packet has the unknown section ${tag}`);
    }
  }

  /** @param {Reader} reader @param {number} handle */
  #update(reader, handle) {
    const bits = new Bits(reader);
    const [motion, hasFields] = [this.#readMotion(bits, 0, null), bits.take(1)];
    bits.end();
    const [entity, changes] = [this.#handles.get(handle), hasFields ? this.#fields(reader) : UNCHANGED];
    entity?.move(motion);
    entity?.change(changes);
    return changes;
  }

  /** @param {Reader} reader */
  #motions(reader) {
    const [form, count, bits] = [reader.u8(), reader.fixed16(), new Bits(reader)];
    const period = 2 ** periodBits(form >> 4);
    for (let index = 0, number = -1; index < count; index++) {
      number = bits.after(number, form & 15);
      const motion = this.#readMotion(bits, form >> 4, this.#basis);
      this.#handles.get(number * period + (this.tick % period))?.move(motion);
    }
    bits.end();
  }

  /** @param {Reader} reader */
  #numbers(reader) {
    const [order, count, width] = [reader.u8(), reader.fixed16(), reader.u8()];
    const [{ name, type }, least] = [numbered(this.#schema.fields, reader.varint(12)), reader.varint()];
    if (width > 32 || (type !== 'u16' && type !== 'u32' && type !== 'u64'))
      throw new Malformed(`${name} is no such number`);
    const bits = new Bits(reader);
    for (let index = 0, handle = -1; index < count; index++) {
      handle = order === RUN && index > 0 ? handle + 1 : bits.after(handle, order);
      const value = least + bits.take(width);
      this.#handles.get(handle)?.change([[name, type === 'u64' ? BigInt(value) : value]]);
    }
    bits.end();
  }

  /** @param {Reader} reader @param {number} handle */
  #arrive(reader, handle) {
    const [head, bits] = [reader.u8(), new Bits(reader)];
    const motion = this.#readMotion(bits, (head >> 4) & 7, this.#basis);
    bits.end();
    const template = head & 15 ? this.#templates.get(head & 15) : { birthplace: 0, changes: UNCHANGED };
    if (!template) throw new Malformed('an arrival has a template that its packet lacks');
    const id = (reader.big() << BigInt(BIRTHPLACE_BITS)) | BigInt(reader.varint(BIRTHPLACE_BITS) ^ template.birthplace);

    let entity = this.#handles.get(handle);
    if (entity?.id !== id) {
      this.#depart(handle);
      entity = new Entity(id, motion, this);
    }
    entity.move(motion);
    entity.fields.clear();
    entity.change(head >> 7 ? [...template.changes, ...this.#fields(reader)] : template.changes);
    this.#handles.set(handle, entity);
    this.entities.set(id, entity);
  }

  /** @param {number} handle */
  #depart(handle) {
    const entity = this.#handles.get(handle);
    if (!entity) return;
    this.#handles.delete(handle);
    this.#departed.set(handle, entity);
    // It may have come back under another handle before this departure got through.
    if (this.entities.get(entity.id) === entity) this.entities.delete(entity.id);
  }

  /** @param {Reader} reader */
  #fields(reader) {
    /** @type {Changes} */
    const changes = [];
    for (;;) {
      const tag = reader.varint(14);
      const { name, type } = numbered(this.#schema.fields, tag >> 2);
      changes.push([name, tag & 2 ? undefined : readValue(type, reader)]);
      if (tag & 1) return changes;
    }
  }
}
