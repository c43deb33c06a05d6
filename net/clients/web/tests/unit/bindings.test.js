// The golden vectors that all the languages share, and the bindings that `throng codegen` wrote for their schema.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { bind } from '../../../golden/bindings.js';
import { Malformed, Reader } from '../../client/src/bytes.js';
import { decode, encode } from '../../client/src/codec.js';
import { readSchema } from '../../client/src/schema.js';

const golden = JSON.parse(readFileSync(new URL('../../../golden/values.json', import.meta.url), 'utf8'));
const bytes = (hex) => new Uint8Array(Buffer.from(hex, 'hex'));
const schema = () => readSchema(new Reader(bytes(golden.schema)));

/** The file's form of a value as the library's. */
function revive(type, value) {
  if (value === null) return null;
  if (['u64', 'i64', 'entity'].includes(type)) return BigInt(value);
  if (type === 'vec3') return { x: value[0], y: value[1], z: value[2] };
  if (type.option) return revive(type.option, value);
  if (type.list) return value.map((item) => revive(type.list, item));
  if (type.record) return Object.fromEntries(type.record.map(([name, member]) => [name, revive(member, value[name])]));
  return value;
}

test('values have the bytes that Rust gives them, and what Rust refuses is refused', () => {
  assert.ok(golden.values.length > 5 && golden.invalid.length > 5);
  for (const { event, bytes: hex, value } of golden.values) {
    const { type } = schema().event(event);
    assert.deepEqual(decode(type, bytes(hex)), revive(type, value));
    assert.deepEqual(encode(type, revive(type, value)), bytes(hex));
  }
  for (const { event, bytes: hex } of golden.invalid) {
    assert.throws(() => decode(schema().event(event).type, bytes(hex)), Malformed, `${event} ${hex}`);
  }
});

test('bindings pass on what agrees with the server, and say what does not', () => {
  const [sent, listeners] = [[], new Map()];
  const client = {
    schema: schema(),
    own: (field) => ({ 'health.current': 5, 'health.max': 'ten' })[field],
    command: (...given) => sent.push(given) > 0,
    onEvent: (name, listener) => listeners.set(name, listener),
  };
  const game = bind(client);
  assert.deepEqual(game.mismatches(), []);
  assert.deepEqual(game.component(game.avatar, 'health'), { max: 'ten', current: 5 });
  game.onEvent('u16', (value) => game.command('cast', value));
  listeners.get('u16')(7);
  assert.deepEqual(sent, [['cast', 7]]);

  client.schema = schema();
  for (const spec of [client.schema.field('health.max'), client.schema.event('u16')]) spec.type = { list: 'u32' };
  client.schema.command = () => undefined;
  assert.equal(game.mismatches()[0], "the server's field `health.max` is list u32, and the bindings have text");
  assert.equal(game.get(game.avatar, 'health.current'), 5);
  assert.throws(() => game.get(game.avatar, 'health.max'), /health.max.*throng codegen/);
  assert.throws(() => game.command('cast', 1), /the server has no command `cast`/);
  assert.throws(() => listeners.get('u16')([7]), /event `u16` is list u32/);
});
