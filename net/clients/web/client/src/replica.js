// What a client holds of the map around its avatar, kept from state packets.
import { Malformed, Reader } from './bytes.js';
import { readValue } from './codec.js';
import { Glide } from './glide.js';
import { poseReader } from './poses.js';
import { numbered } from './schema.js';

/**
 * @import { Pose } from './glide.js'
 * @import { Schema } from './schema.js'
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

const HANDLE_BITS = 21;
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
  #glide;

  /** @param {bigint} id @param {Pose} pose @param {number} tick */
  constructor(id, pose, tick) {
    this.id = id;
    /** Its public fields, by name. Entities may share a value, so do not change one. @type {Map<string, any>} */
    this.fields = new Map();
    /** Counts changes of its fields, so that what is derived from them can be cached. */
    this.revision = 0;
    this.#glide = new Glide(pose, tick);
  }

  /** Its newest pose. `poseAt` is the one to draw. */
  get pose() {
    return this.#glide.to;
  }

  /** A field's value, or `undefined` if it has none. @param {string} field */
  get(field) {
    return this.fields.get(field);
  }

  /** Where to draw it at `stay.drawTick()`. @param {number} tick @param {Pose} [out] Saves an allocation. */
  poseAt(tick, out = { ...this.pose }) {
    return this.#glide.at(tick, out);
  }

  /**
   * For the replica alone.
   * @param {number} tick @param {number} period @param {number} lap @param {Pose} pose @param {Changes} changes
   */
  update(tick, period, lap, pose, changes) {
    this.#glide.aim(pose, tick, period, lap);
    if (changes.length === 0) return;
    apply(this.fields, changes);
    this.revision++;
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

  /** @type {Map<number, Entity>} */
  #handles = new Map();
  /** The longest period heard of lately. */
  #lap = 0;
  /** Of the packet being read. @type {Map<number, Entity>} */
  #departed = new Map();
  /** @type {Changes} */
  #lastArrival = UNCHANGED;
  /** @type {{name: string, subject: number, other: number, value: any}[]} */
  #unnamed = [];
  #schema;
  #view;
  #readPose;

  /** @param {Schema} schema @param {Scene} scene @param {number} view @param {number} tick About the first packet's. */
  constructor(schema, scene, view, tick) {
    this.#schema = schema;
    this.#view = view;
    this.#readPose = poseReader(scene);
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
    this.#lastArrival = UNCHANGED;
    this.#lap = Math.max(this.#lap - 1, 0);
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
      apply(this.own, this.#update(reader, handle(), 1));
    } else if (tag === 1) {
      apply(this.own, this.#fields(reader));
    } else if (tag === 2) {
      counted(() => this.#depart(handle()));
    } else if (tag === 3) {
      counted(() => this.#arrive(reader, handle(), reader.big()));
    } else if (tag === 4) {
      const period = reader.u8();
      counted(() => this.#update(reader, handle(), period));
    } else if (tag === 5) {
      const [period, page, mask] = [reader.u8(), reader.varint(HANDLE_BITS - 6), reader.bytes(8)];
      for (let bit = 0; bit < 64; bit++) {
        if ((mask[bit >> 3] >> (bit & 7)) & 1) this.#update(reader, page * 64 + bit, period);
      }
    } else if (tag === 6) {
      counted(() => {
        const { name, type } = numbered(this.#schema.events, reader.varint(16));
        const [subject, other] = [handle(), reader.varint(HANDLE_BITS + 1) - 1];
        this.#unnamed.push({ name, subject, other, value: readValue(type, reader) });
      });
    } else {
      throw new Malformed(`a state packet has the unknown section ${tag}`);
    }
  }

  /** @param {Reader} reader @param {number} handle @param {number} period */
  #update(reader, handle, period) {
    const hasFields = reader.data[reader.at] & 1;
    const pose = this.#readPose(reader);
    const changes = hasFields ? this.#fields(reader) : UNCHANGED;
    const entity = this.#handles.get(handle);
    if (entity) {
      this.#lap = Math.max(this.#lap, period);
      entity.update(this.tick, period, this.#lap, pose, changes);
    }
    return changes;
  }

  /** @param {Reader} reader @param {number} handle @param {bigint} id */
  #arrive(reader, handle, id) {
    const hasFields = reader.data[reader.at] & 1;
    const pose = this.#readPose(reader);
    const changes = hasFields ? this.#fields(reader) : UNCHANGED;
    for (const change of changes.filter(([, value]) => value === undefined)) {
      const same = this.#lastArrival.find(([name]) => name === change[0]);
      if (!same) throw new Malformed('an arrival repeats a field that the one before it lacks');
      change[1] = same[1];
    }
    this.#lastArrival = changes;

    let entity = this.#handles.get(handle);
    if (entity?.id !== id) {
      this.#depart(handle);
      entity = new Entity(id, pose, this.tick);
    }
    entity.fields.clear();
    entity.update(this.tick, 1, this.#lap, pose, changes);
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
