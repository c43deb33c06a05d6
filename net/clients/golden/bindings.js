// Written by `throng codegen`. Run it again when the schema changes, and do not edit this.

/** @typedef {{x: number, y: number, z: number}} Vec3 */

/**
 * @typedef {{
 *   'health.max': string,
 *   'health.current': number,
 *   'bag.best': {item: string, count: number | null} | null,
 *   class: number,
 *   'class.class': number,
 *   Class: number,
 *   'Class.Class': number,
 *   fields: number,
 *   'fields.fields': number,
 *   to_string: number,
 *   'to_string.to_string': number,
 *   '__proto__': number,
 *   '__proto__.__proto__': number,
 *   '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f': number,
 *   '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f.\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f': number,
 * }} Fields
 */

/**
 * @typedef {{
 *   cast: number,
 *   class: number,
 *   Class: number,
 *   fields: number,
 *   to_string: number,
 *   '__proto__': number,
 *   '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f': number,
 * }} Commands
 */

/**
 * @typedef {{
 *   scalars: {flag: boolean, byte: number, small: number, medium: number, large: bigint, signed: number, long: bigint, float: number, text: string, entity: bigint, place: Vec3},
 *   nested: {best: {item: string, count: number | null} | null, shelves: Array<Array<{item: string, count: number | null}>>, flags: Array<boolean>},
 *   awkward: {class: number, class_: number, Class: number, errno: number, std: number, key: number, name: number, members: number, read: number, to_string: number, awkward: number, throng: number, fields: number, '2d': number, '': number, '\u00e9': number, '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f': number, '__proto__': number, constructor: number},
 *   empty: Record<string, never>,
 *   u16: number,
 *   i64: bigint,
 *   f32: number,
 *   texts: Array<string> | null,
 *   content: number,
 * }} Events
 */

/**
 * @typedef {{
 *   health: {max?: Fields['health.max'], current?: Fields['health.current']},
 *   bag: {best?: Fields['bag.best']},
 *   class: {value?: Fields['class'], class?: Fields['class.class']},
 *   Class: {value?: Fields['Class'], Class?: Fields['Class.Class']},
 *   fields: {value?: Fields['fields'], fields?: Fields['fields.fields']},
 *   to_string: {value?: Fields['to_string'], to_string?: Fields['to_string.to_string']},
 *   '__proto__': {value?: Fields['__proto__'], '__proto__'?: Fields['__proto__.__proto__']},
 *   '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f': {value?: Fields['\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f'], '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f'?: Fields['\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f.\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f']},
 * }} Components
 */

/** @type {Record<Table, Map<string, string>>} */
const SIGNATURES = {
  field: new Map([
    ['health.max', 'text'],
    ['health.current', 'u32'],
    ['bag.best', 'option {item: text, count: option u32}'],
    ['class', 'u8'],
    ['class.class', 'u8'],
    ['Class', 'u8'],
    ['Class.Class', 'u8'],
    ['fields', 'u8'],
    ['fields.fields', 'u8'],
    ['to_string', 'u8'],
    ['to_string.to_string', 'u8'],
    ['__proto__', 'u8'],
    ['__proto__.__proto__', 'u8'],
    ['\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f', 'u8'],
    ['\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f.\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f', 'u8'],
  ]),
  command: new Map([
    ['cast', 'u8'],
    ['class', 'u8'],
    ['Class', 'u8'],
    ['fields', 'u8'],
    ['to_string', 'u8'],
    ['__proto__', 'u8'],
    ['\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f', 'u8'],
  ]),
  event: new Map([
    ['scalars', '{flag: bool, byte: u8, small: u16, medium: u32, large: u64, signed: i32, long: i64, float: f32, text: text, entity: entity, place: vec3}'],
    ['nested', '{best: option {item: text, count: option u32}, shelves: list list {item: text, count: option u32}, flags: list bool}'],
    ['awkward', '{class: u8, class_: u8, Class: u8, errno: u8, std: u8, key: u8, name: u8, members: u8, read: u8, to_string: u8, awkward: u8, throng: u8, fields: u8, 2d: u8, : u8, \u00e9: u8, \u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f: u8, __proto__: u8, constructor: u8}'],
    ['empty', '{}'],
    ['u16', 'u16'],
    ['i64', 'i64'],
    ['f32', 'f32'],
    ['texts', 'option list text'],
    ['content', 'u8'],
  ]),
};

/** @type {Map<string, string[][]>} */
const COMPONENTS = new Map([
  ['health', [['max', 'health.max'], ['current', 'health.current']]],
  ['bag', [['best', 'bag.best']]],
  ['class', [['value', 'class'], ['class', 'class.class']]],
  ['Class', [['value', 'Class'], ['Class', 'Class.Class']]],
  ['fields', [['value', 'fields'], ['fields', 'fields.fields']]],
  ['to_string', [['value', 'to_string'], ['to_string', 'to_string.to_string']]],
  ['__proto__', [['value', '__proto__'], ['__proto__', '__proto__.__proto__']]],
  ['\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f', [['value', '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f'], ['\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f', '\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f.\u002a\u002f \u0022\u005c\u0027\u000a\u003f\u003f\u002f']]],
]);

/**
 * @typedef {'field' | 'command' | 'event'} Table
 * @typedef {{get(field: string): any}} Holder An entity of the library's.
 * @typedef {{tick: number, subject: bigint | null, other: bigint | null}} Occasion
 * @typedef {Record<Table, (name: string) => {type: any} | undefined>} Schema
 * @typedef {object} Client The library's, as far as it is used here.
 * @property {Schema | null} schema
 * @property {(field: string) => any} own
 * @property {(name: string, value?: any) => boolean} command
 * @property {(name: string, listener: (value: any, event: any) => void) => () => void} onEvent
 */

/** @param {any} type @returns {string} */
function signature(type) {
  if (typeof type === 'string') return type;
  if ('option' in type) return `option ${signature(type.option)}`;
  if ('list' in type) return `list ${signature(type.list)}`;
  return `{${type.record.map((/** @type {any[]} */ [name, member]) => `${name}: ${signature(member)}`).join(', ')}}`;
}

/** @param {Schema} schema @returns {Map<string, string>} The cause of each difference, by table and name. */
function compare(schema) {
  const causes = new Map();
  for (const table of /** @type {Table[]} */ (['field', 'command', 'event'])) {
    for (const [name, expected] of SIGNATURES[table]) {
      const spec = schema[table](name);
      const found = spec && signature(spec.type);
      if (found === expected) continue;
      const changed = `the server's ${table} \`${name}\` is ${found}, and the bindings have ${expected}`;
      causes.set(`${table} ${name}`, spec ? changed : `the server has no ${table} \`${name}\``);
    }
  }
  return causes;
}

/**
 * A typed face on a client. Using a field, a command or an event that is not as the server has it is a TypeError.
 * @param {Client} client
 */
export function bind(client) {
  /** @type {Schema | null} */
  let compared = null;
  /** @type {Map<string, string>} */
  let causes = new Map();
  const differences = () => {
    if (client.schema && client.schema !== compared) [compared, causes] = [client.schema, compare(client.schema)];
    return causes;
  };
  /** @param {Table} table @param {string} name */
  const agreed = (table, name) => {
    const cause = differences().size > 0 && causes.get(`${table} ${name}`);
    if (cause) throw new TypeError(`${cause}; run \`throng codegen\` again`);
    return name;
  };
  /** @type {Holder} */
  const avatar = { get: (field) => client.own(field) };
  return {
    /** The avatar, with its owner-only fields, for `get` and `component`. */
    avatar,
    /** How the server's schema differs from these bindings. Ask once the login is accepted. */
    mismatches: () => [...differences().values()],
    /** @type {<Name extends keyof Fields>(entity: Holder, name: Name) => Fields[Name] | undefined} */
    get: (entity, name) => entity.get(agreed('field', name)),
    /** @type {<Name extends keyof Components>(entity: Holder, name: Name) => Components[Name]} */
    component: (entity, name) => {
      const parts = (COMPONENTS.get(name) ?? []).map(([part, field]) => [part, entity.get(agreed('field', field))]);
      return Object.fromEntries(parts);
    },
    /** @type {<Name extends keyof Commands>(name: Name, value: Commands[Name]) => boolean} */
    command: (name, value) => client.command(agreed('command', name), value),
    /** @type {<Name extends keyof Events>(name: Name, listener: (value: Events[Name], event: Occasion) => void) => () => void} */
    onEvent: (name, listener) => client.onEvent(name, (value, event) => {
      agreed('event', name);
      listener(value, event);
    }),
  };
}
