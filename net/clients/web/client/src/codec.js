// Values of the schema's types. Integers of 64 bits, entities among them, are bigints: a number would round them.
import { Reader, Writer } from './bytes.js';

/**
 * @typedef {'bool' | 'u8' | 'u16' | 'u32' | 'u64' | 'i32' | 'i64' | 'f32' | 'text' | 'entity' | 'vec3'} Scalar
 * @typedef {Scalar | {option: Type} | {list: Type} | {record: [string, Type][]}} Type
 */

/** The width of each integer. */
const BITS = { u8: 8, u16: 16, u32: 32, u64: 64, entity: 64, i32: 32, i64: 64 };

/** @param {Type} type @param {Reader} reader @returns {any} */
export function readValue(type, reader) {
  switch (type) {
    case 'bool':
    case 'u8':
    case 'f32':
    case 'text':
    case 'vec3':
      return reader[type]();
    case 'u16':
    case 'u32':
      return reader.varint(BITS[type]);
    case 'u64':
    case 'entity':
      return reader.big();
    case 'i32': {
      const folded = reader.varint();
      return (folded >>> 1) ^ -(folded & 1);
    }
    case 'i64': {
      const folded = reader.big();
      return (folded >> 1n) ^ -(folded & 1n);
    }
  }
  if ('option' in type) return reader.option(() => readValue(type.option, reader));
  if ('list' in type) return reader.list(() => readValue(type.list, reader));
  return Object.fromEntries(type.record.map(([name, member]) => [name, readValue(member, reader)]));
}

/** The one value that the bytes hold. @param {Type} type @param {Uint8Array} bytes */
export function decode(type, bytes) {
  const reader = new Reader(bytes);
  const value = readValue(type, reader);
  reader.end();
  return value;
}

/**
 * A value's bytes. One that does not fit its type is a TypeError that names the member.
 * @param {Type} type @param {unknown} value
 */
export function encode(type, value, name = 'the value') {
  const writer = new Writer();
  writeValue(type, value, writer, name);
  return writer.finish();
}

/** @param {Type} type @param {any} value @param {Writer} writer @param {string} path */
function writeValue(type, value, writer, path) {
  /** @param {boolean} fits @param {string} what */
  const expect = (fits, what) => {
    if (!fits) throw new TypeError(`${path} must be ${what}, and is ${String(value)}`);
  };
  if (type === 'bool') {
    expect(typeof value === 'boolean', 'true or false');
    writer.u8(Number(value));
  } else if (type === 'f32') {
    expect(typeof value === 'number' && Number.isFinite(Math.fround(value)), 'a finite number');
    writer.f32(value);
  } else if (type === 'text') {
    expect(typeof value === 'string', 'a string');
    writer.text(value);
  } else if (type === 'vec3') {
    for (const axis of 'xyz') writeValue('f32', value?.[axis], writer, `${path}.${axis}`);
  } else if (typeof type === 'string') {
    const signed = type.startsWith('i');
    const wrap = signed ? BigInt.asIntN : BigInt.asUintN;
    const whole = typeof value === 'bigint' || Number.isSafeInteger(value);
    expect(whole && wrap(BITS[type], BigInt(value)) === BigInt(value), `an integer that fits ${type}`);
    const number = BigInt(value);
    if (type === 'u8') writer.u8(Number(number));
    else writer.varint(signed ? (number << 1n) ^ (number >> 63n) : number);
  } else if ('option' in type) {
    writer.u8(Number(value != null));
    if (value != null) writeValue(type.option, value, writer, path);
  } else if ('list' in type) {
    expect(Array.isArray(value), 'an array');
    writer.varint(value.length);
    for (const [index, item] of value.entries()) writeValue(type.list, item, writer, `${path}[${index}]`);
  } else {
    expect(typeof value === 'object' && value !== null, 'an object');
    for (const [name, member] of type.record) writeValue(member, value[name], writer, `${path}.${name}`);
  }
}
