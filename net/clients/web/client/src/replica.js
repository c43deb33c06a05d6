// What a client holds of the map around its avatar. The core reads the packets, and says what they have changed.
import { Writer } from './bytes.js';
import { readValue } from './codec.js';
import { adopt, answer, core, give, readPose } from './core.js';

/**
 * @import { Reader } from './bytes.js'
 * @import { Type } from './codec.js'
 * @import { Pose } from './geometry.js'
 * @import { Schema } from './schema.js'
 * @import { Scene } from './wire.js'
 *
 * @typedef {object} GameEvent
 * @property {string} name
 * @property {any} value
 * @property {number} tick
 * @property {bigint | null} subject The entity that it happened to. Off a map there is none.
 * @property {bigint | null} other The other party, if there is one and it is known.
 */

/** The kinds of the core's `Change`, in their order. */
const [ARRIVED, DEPARTED, FIELDS] = [0, 1, 2];

/** @returns {Pose} */
const newPose = () => ({ x: 0, y: 0, z: 0, facing: 0 });

/** A value after its length, which its type tells too. @param {Type} type @param {Reader} reader */
function readSized(type, reader) {
  reader.varint();
  return readValue(type, reader);
}

/** An entity in view. */
export class Entity {
  #replica;
  #handle;
  /** Where it was when it left the view. @type {Pose | null} */
  #last = null;

  /** @param {bigint} id @param {number} handle @param {Replica} replica */
  constructor(id, handle, replica) {
    this.id = id;
    /** Its public fields, by name. @type {Map<string, any>} */
    this.fields = new Map();
    /** Counts changes of its fields, so that what is derived from them can be cached. */
    this.revision = 0;
    this.#handle = handle;
    this.#replica = replica;
  }

  /** Its pose in the tick of the newest packet: a guess, unless it is at rest or in focus. `poseAt` is the one to draw. */
  get pose() {
    return this.#last ?? readPose(core().entity_guess(this.#replica.number, this.#handle), newPose());
  }

  /** A field's value, or `undefined` if it has none. @param {string} field */
  get(field) {
    return this.fields.get(field);
  }

  /** Where to draw it at `stay.drawTick()`. @param {number} tick @param {Pose} [out] Saves an allocation. */
  poseAt(tick, out = newPose()) {
    if (this.#last) return Object.assign(out, this.#last);
    return readPose(core().entity_draw(this.#replica.number, this.#handle, tick - this.#replica.tick), out);
  }

  /** For the replica alone. @param {Pose} last */
  depart(last) {
    this.#last = last;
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
  /** Which packets have come, as the server is told. @type {Uint8Array | null} */
  ack = null;

  /** @type {Entity[]} */
  #byHandle = [];
  #schema;

  /** @param {Schema} schema @param {Scene} scene @param {number} view @param {number} tick About the first packet's. */
  constructor(schema, scene, view, tick) {
    give(new Writer().raw(schema.bytes).raw(scene.bytes).finish());
    /** Its number in the core. @readonly */
    this.number = adopt(this, 'view_free', answer(core().view_new(view)));
    this.#schema = schema;
    /** The newest packet's tick. It does not wrap. */
    this.tick = tick;
  }

  /** Whether a packet has come. */
  get started() {
    return this.ack !== null;
  }

  /**
   * Takes a state packet. Returns false for one that is old or of another view.
   * @param {Uint8Array} packet @param {boolean} [delivered] The server has received every step.
   */
  receive(packet, delivered = true) {
    this.events = [];
    give(packet);
    const reader = answer(core().view_receive(this.number, Number(delivered)));
    while (reader.bool()) this.#change(reader);
    if (!reader.bool()) return false;
    this.tick += (reader.varint() - this.tick) | 0;
    this.ack = reader.bytes().slice();
    this.events = reader.list(() => {
      const { name, type } = this.#schema.events[reader.varint()];
      const [subject, other] = [reader.big(), reader.option(() => reader.big())];
      return { name, value: readSized(type, reader), tick: this.tick, subject, other };
    });
    return true;
  }

  /** @param {Reader} reader */
  #change(reader) {
    const kind = reader.u8();
    if (kind > FIELDS) {
      this.#fields(reader, this.own);
      return;
    }
    const handle = reader.varint();
    if (kind === ARRIVED) {
      const id = reader.big();
      const arrival = (this.#byHandle[handle] ??= new Entity(id, handle, this));
      arrival.fields.clear();
      this.entities.set(id, arrival);
    }
    const entity = this.#byHandle[handle];
    if (kind === DEPARTED) {
      entity.depart({ ...reader.vec3(), facing: reader.varint() });
      this.entities.delete(entity.id);
      delete this.#byHandle[handle];
    } else {
      this.#fields(reader, entity.fields);
      entity.revision++;
    }
  }

  /** @param {Reader} reader @param {Map<string, any>} values */
  #fields(reader, values) {
    for (let count = reader.varint(); count > 0; count--) {
      const { name, type } = this.#schema.fields[reader.varint()];
      if (reader.bool()) values.set(name, readSized(type, reader));
      else values.delete(name);
    }
  }
}
