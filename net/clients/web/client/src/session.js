// One connection to a realm, without I/O: bytes and the time go in.
import { Malformed, Reader } from './bytes.js';
import { decode, encode } from './codec.js';
import { COMMAND_BYTES, COMMAND_RATE, SILENCE_MS } from './limits.js';
import { Closed, asClosed } from './reasons.js';
import { numbered, readSchema } from './schema.js';
import { Stay } from './stay.js';
import { Messages, commandMessage, greeting, pingMessage, readEndpoint, readScene } from './wire.js';

/**
 * @import { GameEvent } from './replica.js'
 * @import { Schema } from './schema.js'
 * @import { Endpoint, Login } from './wire.js'
 *
 * @typedef {object} Link An open connection.
 * @property {(bytes: Uint8Array) => void} write Appends to the stream.
 * @property {(bytes: Uint8Array) => void} send Sends a datagram.
 * @property {(code: number, detail: string) => void} close
 *
 * @typedef {object} Observer
 * @property {(name: string, token: string | null) => void} accepted
 * @property {(stay: Stay) => void} entered
 * @property {(event: GameEvent) => void} event
 * @property {(closed: Closed) => void} closed
 */

/** Milliseconds after which unconfirmed commands are sent again. */
const REPEAT_MS = 30;
/** Milliseconds between pings: in the first second on a map, and otherwise. They also keep the connection alive. */
const PING_MS = { first: 250, later: 2000 };
/** A longer gap between flushes was the page's own stall, and is not the server's silence. */
const STALL_MS = 1000;

class Allowance {
  #left = COMMAND_RATE.burst;
  #since = -Infinity;

  /** @param {number} now */
  take(now) {
    this.#left = Math.min(this.#left + ((now - this.#since) * COMMAND_RATE.perSecond) / 1000, COMMAND_RATE.burst);
    this.#since = now;
    if (this.#left < 1) return false;
    this.#left--;
    return true;
  }
}

export class Session {
  /** @type {Schema | null} */
  schema = null;
  /** @type {Stay | null} */
  stay = null;
  /** @type {Closed | null} */
  closed = null;
  /** Where to go on, if the reason is `redirected`. @type {{to: Endpoint, ticket: string} | null} */
  redirect = null;
  /** The last round trip in milliseconds, and counts of payload bytes and state packets. */
  stats = { ping: /** @type {number | null} */ (null), received: 0, sent: 0, packets: 0 };

  #messages = new Messages();
  #commands = new Allowance();
  #datagrams = new Allowance();
  #silence = 0;
  #enteredAt = -Infinity;
  #pingedAt;
  #flushedAt;
  #sentAt = -Infinity;
  #link;
  #observer;

  /** @param {number} now @param {Link} link @param {Login} login @param {Observer} observer */
  constructor(now, link, login, observer) {
    this.#link = link;
    this.#observer = observer;
    this.#pingedAt = this.#flushedAt = now;
    this.#write(greeting(login));
  }

  /**
   * Gives a command. Returns false if it was not sent: there is no map for it, or commands come too fast.
   * One that does not fit the schema is a TypeError or a RangeError.
   * @param {number} now @param {string} name @param {unknown} value
   */
  command(now, name, value) {
    if (!this.schema || this.closed) return false;
    const spec = this.schema.command(name);
    if (!spec) throw new TypeError(`this realm has no command ${name}`);
    const [payload, limit] = [encode(spec.type, value, name), COMMAND_BYTES[spec.delivery]];
    if (payload.length > limit)
      throw new RangeError(`${name} takes ${payload.length} bytes, and the limit is ${limit}`);
    if ((!this.stay && spec.delivery !== 'realm') || !this.#commands.take(now)) return false;
    if (spec.delivery === 'datagram') this.stay?.inputs.push(spec.id, payload);
    else this.#write(commandMessage(this.stay?.view ?? 0, spec.id, payload));
    return true;
  }

  /**
   * Takes one tick's step. Returns false if it was skipped.
   * @param {number} now @param {number} heading @param {number} pace @param {import('./prediction.js').Action | null} [action]
   */
  step(now, heading, pace, action) {
    const { stay } = this;
    return Boolean(stay?.prediction && !this.closed && this.#commands.take(now) && stay.step(heading, pace, action));
  }

  /** Sends what is due, and notices silence. Call it at least once a tick. @param {number} now */
  flush(now) {
    if (this.closed) return;
    const { stay } = this;
    this.#silence += Math.min(now - this.#flushedAt, STALL_MS);
    this.#flushedAt = now;
    if (this.#silence >= (stay ? SILENCE_MS.playing : SILENCE_MS.waiting)) {
      this.end(new Closed('idle', 'the server has gone silent'));
      return;
    }
    if (now - this.#pingedAt >= (now - this.#enteredAt < 1000 ? PING_MS.first : PING_MS.later)) {
      this.#pingedAt = now;
      this.#write(pingMessage(stamp(now)));
    }
    const due = stay && (stay.inputs.fresh || (!stay.inputs.empty && now - this.#sentAt >= REPEAT_MS));
    if (due && this.#datagrams.take(now)) {
      const datagram = stay.inputs.datagram(stay.view, stay.replica.ack);
      this.#sentAt = now;
      this.stats.sent += datagram.length;
      this.#link.send(datagram);
    }
  }

  /** Ends the session, and tells the server if it does not know. @param {Closed} closed */
  end(closed) {
    if (this.closed) return;
    this.closed = closed;
    this.#link.close(closed.code, closed.detail.slice(0, 64));
    this.#observer.closed(closed);
  }

  /** @param {number} now @param {Uint8Array} chunk */
  takeStream(now, chunk) {
    this.#take(chunk, () => {
      for (const message of this.#messages.take(chunk)) if (!this.closed) this.#message(now, message);
    });
  }

  /** A datagram may overtake the message that begins its view, or trail the one that ends it. @param {number} now @param {Uint8Array} datagram */
  takeDatagram(now, datagram) {
    this.#take(datagram, () => {
      const [stay, reader] = [this.stay, new Reader(datagram)];
      if (!stay || reader.left < 4 || reader.u8() !== 0 || reader.u8() !== stay.view) return;
      stay.inputs.confirm(reader.fixed16());
      if (reader.left === 0 || !stay.receive(now, reader.bytes(reader.left))) return;
      this.stats.packets++;
      for (const event of stay.replica.events) this.#observer.event(event);
    });
  }

  /** @param {Uint8Array} bytes @param {() => void} read */
  #take(bytes, read) {
    if (this.closed) return;
    this.#silence = 0;
    this.stats.received += bytes.length;
    try {
      read();
    } catch (error) {
      this.end(asClosed(error, 'malformed'));
    }
  }

  /** @param {Uint8Array} bytes */
  #write(bytes) {
    this.stats.sent += bytes.length;
    this.#link.write(bytes);
  }

  /** @param {number} now @param {Reader} reader */
  #message(now, reader) {
    const [tag, schema] = [reader.varint(), this.schema];
    if (tag === 4) return;
    if (tag === 5) {
      this.#pong(now, reader);
    } else if (tag === 0 && !schema) {
      this.schema = readSchema(reader);
    } else if (tag === 1 && schema) {
      this.#observer.accepted(
        reader.text(),
        reader.option(() => reader.text()),
      );
    } else if (tag === 2 && schema) {
      this.stay = new Stay(schema, reader.big(), readScene(reader), reader.u8(), Number(reader.big()), now);
      this.#enteredAt = now;
      this.#observer.entered(this.stay);
    } else if (tag === 3 && schema) {
      const [tick, { name, type }] = [Number(reader.big()), numbered(schema.events, reader.varint(16))];
      const [other, value] = [reader.option(() => reader.big()), decode(type, reader.bytes())];
      if (name === 'pace') this.stay?.setPace(now, value.percent);
      this.#observer.event({ name, value, tick, subject: this.stay?.avatar ?? null, other });
    } else if (tag === 6) {
      this.redirect = { to: readEndpoint(reader), ticket: reader.text() };
      this.end(new Closed('redirected'));
    } else {
      throw new Malformed(`the server's message ${tag} is unknown or out of order`);
    }
    reader.end();
  }

  /** @param {number} now @param {Reader} reader */
  #pong(now, reader) {
    const elapsed = (stamp(now) - reader.varint()) >>> 0;
    const [view, tick, micros] = [reader.u8(), reader.option(() => reader.big()), reader.varint()];
    // The time for which the server held the ping is no part of the way.
    const roundTrip = (this.stats.ping = Math.max(elapsed - reader.varint(), 0) / 1000);
    if (tick !== null && view === this.stay?.view) this.stay.clock.sample(now, roundTrip, Number(tick), micros / 1000);
  }
}

/** Microseconds, wrapped to 32 bits. @param {number} now */
function stamp(now) {
  return Math.round(now * 1000) >>> 0;
}
