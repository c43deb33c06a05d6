// What the page makes of each entity. A game may lack any stock field, so each has a fallback.
import { MODES, surfaceAt } from '../../client/src/index.js';
import { VARIANTS, lookOf } from '../art/looks.js';
import { SADDLE, mountOf } from '../art/mounts.js';
import { locale } from '../translate.js';
import { titled } from '../words.js';

/**
 * @import { Content, Entity, Mode, Resource, Stay } from '../../client/src/index.js'
 * @import { Sprites } from '../art/looks.js'
 * @import { Look } from '../art/pen.js'
 * @typedef {'self' | 'party' | 'friend' | 'neutral' | 'enemy' | 'thing'} Relation
 * @typedef {{id?: bigint, fields?: Map<string, any>}} Viewer The player's avatar.
 */

/** @type {Record<Relation, string>} */
export const COLOURS = {
  self: '#ffffff',
  party: '#7cc4ff',
  friend: '#9be88a',
  neutral: '#ffdd66',
  enemy: '#ff7a6b',
  thing: '#f0dfb4',
};

/** Metres over the navmesh from which a figure is in the air. */
const ALOFT = 0.2;
const THINGS = ['object', 'item', 'portal', 'spell', 'device', 'lift', 'hazard'];

export class Figure {
  /** The two halves of `identity.kind`. */
  family = '';
  key = '';
  name = '';
  /** @type {Resource} */
  resource = {};
  /** @type {Relation} */
  relation = 'thing';
  look = lookOf('avatar', '');
  /** @type {Sprites | null} */
  sprites = null;
  size = 1;
  /** Its share of health, or null if it has none. @type {number | null} */
  health = null;
  dead = false;
  lootable = false;
  stealthy = false;
  /** What it rides. @type {Look | null} */
  mount = null;
  /** The buff that gives the mount. @type {Resource} */
  ridden = {};
  /** Metres to the top of its model, in the 3D view. @type {number | null} */
  drawnHeight = null;
  /** Others' falls are not told. @type {Mode | null} */
  mode = null;
  /** Metres over the ground or the water, and under the water, in the last frame that showed it. */
  altitude = 0;
  depth = 0;
  /** Of a door or a bridge. */
  open = false;
  broken = false;
  /** What can be clicked of one. @type {Path2D | null} */
  outline = null;
  /** Whether a hazard would hit the player. */
  threatens = false;
  /** Where its feet are on the canvas, in the last frame that showed it. */
  x = 0;
  y = 0;
  /** Metres walked without a stop, which time its legs. */
  walked = 0;
  movedAt = 0;
  /** When it last cast a spell, and which way. */
  struckAt = -Infinity;
  aim = 0;
  /** Counts what it has said, so that only the last is shown. */
  speeches = 0;
  /** The quarter turn that it is drawn in. */
  quarter = 1;
  /** What it was described from. */
  revision = -1;
  edition = -1;

  /** @param {Entity} entity */
  constructor(entity) {
    this.entity = entity;
    this.pose = { ...entity.pose };
    this.variant = Number((entity.id % 1009n) % BigInt(VARIANTS));
  }

  get attackable() {
    return !this.dead && (this.relation === 'enemy' || this.relation === 'neutral');
  }

  /** It may be far over any ground, and stay there. */
  get carried() {
    return this.mode === 'riding' || this.mode === 'climbing' || this.mode === 'flying';
  }

  /** Metres from its feet to its top. */
  get stature() {
    return this.drawnHeight ?? (((this.dead ? 55 : this.look.height) + (this.mount ? SADDLE : 0)) * this.size) / 100;
  }

  /** Finds how high it is over the ground or the water, and how deep in that. @param {Stay} stay */
  measure({ terrain, fixtures }) {
    const { pose, mode } = this;
    this.depth = (surfaceAt(fixtures, pose) ?? pose.y) - pose.y;
    this.altitude = 0;
    if (this.depth > 0 || this.look.still || mode === 'riding' || mode === 'standing') return;
    const floor = terrain?.storeys(pose).findLast((y) => y < pose.y + 0.5) ?? pose.y;
    const height = pose.y - (surfaceAt(fixtures, { ...pose, y: floor }) ?? floor);
    if (height > ALOFT) this.altitude = height;
  }

  /** @param {Content} content @param {Viewer} me */
  describe(content, me) {
    const { entity } = this;
    const [family, ...rest] = String(entity.get('identity.kind') ?? (entity.id === me.id ? 'avatar' : '')).split('.');
    [this.family, this.key] = [family, rest.join('.')];
    this.resource = content.get(family, this.key) ?? {};
    const given = entity.get('identity.name');
    // An avatar's name is its player's. Any other is the content's, or the NAME of a resource that has none.
    const translated = family === 'avatar' || !given ? undefined : locale.find(String(given).replaceAll('_', ' '));
    this.name = translated || given || this.resource.name || titled(this.key);
    // A player keeps one face from map to map.
    if (family === 'avatar')
      this.variant = [...this.name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % VARIANTS;
    const [look, size] = [
      lookOf(family, this.key, this.resource.icon),
      // The size of a door or a lift is a box.
      typeof this.resource.size === 'number' ? Math.min(Math.max(this.resource.size, 0.5), 4) : 1,
    ];
    if (look !== this.look || size !== this.size) [this.look, this.size, this.sprites] = [look, size, null];

    const [current, most] = [entity.get('health.current'), entity.get('health.max')];
    this.health = current === undefined || !most ? null : Number(current) / Number(most);
    this.broken = family === 'door' && this.health === 0;
    this.dead = this.health === 0 && !this.broken;
    this.open = entity.get('switch.state')?.is_open === true;
    this.mode = MODES[entity.get('movement.mode')] ?? null;
    /** @type {Resource[]} */
    const buffs = (entity.get('buffs.shown') ?? []).map(
      (/** @type {{buff: string}} */ it) => content.get('buff', it.buff) ?? {},
    );
    const ridden = this.dead ? undefined : buffs.find((buff) => buff.mount);
    this.mount = ridden ? mountOf(ridden.mount, ridden.flight === true) : null;
    this.ridden = ridden ?? {};
    this.stealthy = buffs.some((buff) => buff.stealth !== undefined || buff.invisible);
    this.lootable = entity.get('loot.lootable') === true || family === 'item';
    const side = this.#side(content, me);
    this.threatens = (side === 'enemy' || side === 'neutral') && this.resource.area?.affects !== 'friends';
    const isThing = family === 'door' ? !this.health || !this.threatens : THINGS.includes(family);
    this.relation = isThing ? 'thing' : side;
  }

  /** @param {Content} content @param {Viewer} me @returns {Relation} */
  #side(content, me) {
    const { entity } = this;
    if (entity.id === me.id) return 'self';
    if (entity.id === me.fields?.get('keeping.pet')) return 'party';
    const [own, other] = [me.fields?.get('identity.rivalry'), entity.get('identity.rivalry')];
    if (own && other) {
      // What the player lays has the player's duel, and is told from the rival's by its team.
      const duels = own.duel && own.duel === other.duel && (this.family !== 'hazard' || own.team !== other.team);
      if (duels || (own.pvp && other.pvp && own.team !== other.team)) return 'enemy';
    }
    const party = entity.get('party.id');
    if (party && party === me.fields?.get('party.id')) return 'party';
    const [mine, theirs] = [me.fields?.get('identity.faction'), entity.get('identity.faction')];
    if (mine === undefined || theirs === undefined) return this.family === 'avatar' ? 'friend' : 'neutral';
    /** @param {string} list */
    const listed = (list) =>
      content.get('faction', mine)?.[list]?.includes(theirs) || content.get('faction', theirs)?.[list]?.includes(mine);
    return mine === theirs || listed('friends') ? 'friend' : listed('neutral') ? 'neutral' : 'enemy';
  }
}
