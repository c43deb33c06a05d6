// Datagram commands, repeated in every datagram until the server confirms them.
import { Writer } from './bytes.js';
import { INPUT_BYTES, UNCONFIRMED } from './limits.js';

export class Inputs {
  /** There is a command or an acknowledgement that has never been sent. */
  fresh = false;
  /** The number of the oldest. */
  #first = 0;
  /** @type {Uint8Array[]} */
  #waiting = [];

  get empty() {
    return this.#waiting.length === 0;
  }

  /** @param {number} command @param {Uint8Array} payload */
  push(command, payload) {
    this.#waiting.push(new Writer().varint(command).bytes(payload).finish());
    this.fresh = true;
    const size = () => this.#waiting.reduce((sum, bytes) => sum + bytes.length, 0);
    while (this.#waiting.length > UNCONFIRMED || size() > INPUT_BYTES) this.confirm(this.#first + 1);
  }

  /** Takes the server's word, unless it is an old one. @param {number} expected */
  confirm(expected) {
    const count = (expected - this.#first) & 0xffff;
    if (count > this.#waiting.length) return;
    this.#waiting.splice(0, count);
    this.#first = expected & 0xffff;
  }

  /** @param {number} view @param {Uint8Array | null} ack */
  datagram(view, ack) {
    const writer = new Writer()
      .u8(0)
      .u8(view)
      .fixed16(this.#first)
      .u8(Number(ack !== null));
    if (ack) writer.raw(ack);
    for (const bytes of this.#waiting) writer.raw(bytes);
    this.fresh = false;
    return writer.finish();
  }
}
