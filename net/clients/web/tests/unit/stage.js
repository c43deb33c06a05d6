// A realm in memory: it speaks the protocol's bytes, and walks an avatar by the server's rule.
import { createHash } from 'node:crypto';
import { Reader, Writer, unhex } from '../../client/src/bytes.js';
import { decode, encode } from '../../client/src/index.js';
import { stride } from '../../client/src/prediction.js';
import { Session } from '../../client/src/session.js';
import { levels } from './vectors.js';

const record = (members) => ({ record: Object.entries(members) });
const MOVE = record({ seq: 'u16', epoch: 'u8', heading: 'u16', pace: 'u8' });
const FOOTING = record({ position: 'vec3', polygon: 'u32', seq: 'u16', epoch: 'u8', queued: 'u8' });
/** A record inside a record has the same bytes as its members. */
export const MANEUVER = { record: [...MOVE.record, ['action', 'u8']] };
const AGILITY = record({ jump: 'f32', dodge: 'f32', dodge_at: 'u64', flies: 'bool' });
const SCALARS = ['bool', 'u8', 'u16', 'u32', 'u64', 'i32', 'i64', 'f32', 'text', 'entity', 'vec3'];

export const [{ terrain, bytes: terrainBytes }] = levels();
export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const framed = (writer) => new Writer().bytes(writer.finish()).finish();

/** Writes a schema's entry, whose type is a scalar or a record of scalars. */
function entry(writer, name, type, ...rest) {
  const members = type.record ?? [[null, type]];
  writer.text(name).varint(members.length + (type.record ? 1 : 0));
  if (type.record) members.reduce((names, [member]) => names.text(member), writer.u8(3).varint(members.length));
  for (const [, scalar] of members) writer.u8(0).u8(SCALARS.indexOf(scalar));
  writer.raw(rest);
}

/** Each has a `kind` that is the bytes of its variant. */
function fixtureBytes(fixtures) {
  const writer = fixtures.length > 0 ? new Writer().varint(fixtures.length) : new Writer();
  for (const { resource, kind, at, size, facing = 0 } of fixtures)
    writer.text(resource).raw(kind).raw(encode('vec3', at)).raw(encode('vec3', size)).varint(facing);
  return writer.finish();
}

/** The server's stream messages. */
export const say = {
  welcome() {
    const writer = new Writer().u8(0).varint(3);
    entry(writer, 'movement.footing', FOOTING, 1, 0);
    entry(writer, 'movement.speed', 'f32', 1, 0);
    entry(writer, 'movement.agility', AGILITY, 1, 0);
    entry(writer.varint(4), 'move', MOVE, 1);
    entry(writer, 'wave', record({ text: 'text' }), 0);
    entry(writer, 'ask', record({ text: 'text' }), 2);
    entry(writer, 'maneuver', MANEUVER, 1);
    entry(writer.varint(3), 'content', record({ hash: 'text' }), 1, 0);
    entry(writer, 'pace', record({ percent: 'u8' }), 1, 0);
    entry(writer, 'session', record({ token: 'text' }), 1, 0);
    return framed(writer);
  },
  accepted: (name, token) =>
    framed(
      new Writer()
        .u8(1)
        .text(name)
        .raw(encode({ option: 'text' }, token)),
    ),
  entered(view = 0, tick = 100, fixtures = []) {
    const writer = new Writer()
      .u8(2)
      .varint(2n ** 63n + 1n)
      .text('level')
      .varint(30);
    for (const number of [-16, 0, -16, 16, 4, 16, 50, 60]) writer.f32(number);
    return framed(
      writer
        .raw(unhex(sha256(terrainBytes)))
        .bytes(fixtureBytes(fixtures))
        .u8(view)
        .varint(tick),
    );
  },
  content: (hash) => framed(new Writer().raw([3, 0, 0, 0]).bytes(encode('text', hash))),
  pace: (percent) => framed(new Writer().raw([3, 0, 1, 0]).bytes(encode('u8', percent))),
  session: (token) => framed(new Writer().raw([3, 0, 2, 0]).bytes(encode('text', token))),
  pong: (stamp, tick, micros, held) =>
    framed(new Writer().u8(5).varint(stamp).raw([0, 1]).varint(tick).varint(micros).varint(held)),
  redirect: (quic, ticket) => framed(new Writer().u8(6).text(quic).raw([0, 0, 0]).text(ticket)),
};

/** A link that keeps what it is given. */
export function link() {
  const kept = { written: [], sent: [], closes: [] };
  return Object.assign(kept, {
    write: (bytes) => kept.written.push(bytes),
    send: (bytes) => kept.sent.push(bytes),
    close: (code) => kept.closes.push(code),
    listen: (receiver) => (kept.receiver = receiver),
  });
}

export function newStay() {
  const session = new Session(0, link(), { credentials: { guest: true } }, { entered() {} });
  session.takeStream(0, Uint8Array.of(...say.welcome(), ...say.entered()));
  return session.stay;
}

export const packet = (tick, ...sections) => new Writer().u8(0).fixed32(tick).raw(sections.flat()).finish();
export const departure = (handle) => [2, 1, handle];

/** A section with one arrival that has no fields, in the exact form. Its speed is 1,024ths of a metre a tick. */
export function arrival(handle, id, { x, y, z }, heading = 0, speed = 0) {
  const place = [
    [(x + 16) * 64, 12],
    [y * 64, 9],
    [(z + 16) * 64, 12],
    [heading >> 8, 8],
    [0, 2],
  ];
  const moving =
    speed > 0
      ? [
          [1, 1],
          [heading >> 4, 12],
          [speed, 11],
          [0, 21],
        ]
      : [[0, 1]];
  let [bits, count] = [0n, 0];
  for (const [value, width] of [...place, ...moving]) {
    bits |= BigInt(Math.round(value)) << BigInt(count);
    count += width;
  }
  const bytes = Array.from({ length: Math.ceil(count / 8) }, (_, at) => Number((bits >> BigInt(8 * at)) & 255n));
  return [
    ...new Writer()
      .raw([3, 1, handle, 0, ...bytes])
      .varint(id >> 20n)
      .varint(id & 0xfffffn)
      .finish(),
  ];
}

/** The server's side of one avatar. */
export class Avatar {
  tick = 100;
  speed = 5;
  agility = { jump: 1, dodge: 4, dodge_at: 0, flies: false };
  queue = [];
  #expected = 0;

  constructor(at, seq = 0) {
    this.footing = { ...terrain.locate(at, 1), seq, epoch: 0, queued: 0 };
  }

  take(datagram) {
    const reader = new Reader(datagram);
    reader.skip(2);
    let number = reader.fixed16();
    reader.skip(reader.bool() ? 9 : 0);
    for (; reader.left > 0; number++) {
      const move = (reader.varint(), decode(MOVE, reader.bytes()));
      if (number === this.#expected) this.#expected += (this.queue.push(move), 1);
    }
  }

  teleport(at) {
    Object.assign(this.footing, terrain.locate(at, 1), { epoch: this.footing.epoch + 1 });
  }

  /** Runs a tick, and gives its datagram. */
  advance(view = 0) {
    const { footing } = this;
    for (let move = this.queue.shift(); move; move = this.queue.shift()) {
      footing.seq = move.seq;
      if (move.epoch !== footing.epoch) continue;
      Object.assign(footing, terrain.step(footing, move.heading, stride(this.speed, move.pace, 30)));
      break;
    }
    footing.queued = this.queue.length;
    const writer = new Writer().raw([0, view]).fixed16(this.#expected).u8(view).fixed32(++this.tick);
    return writer
      .raw([1, 0, ...encode(FOOTING, footing), 4])
      .f32(this.speed)
      .raw([9, ...encode(AGILITY, this.agility)])
      .finish();
  }
}
