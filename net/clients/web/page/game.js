// One visit to the realm: what the parts of the page share, and the frame that runs them.
import { Walker } from '../client/src/index.js';
import { Casting } from './casting.js';
import { Controls } from './controls.js';
import { byId, typed } from './dom.js';
import { Errands } from './errands.js';
import { Actions } from './hud/actions.js';
import { arena } from './hud/arena.js';
import { auctions } from './hud/auctions.js';
import { Bags } from './hud/bags.js';
import { bank } from './hud/bank.js';
import { channels } from './hud/channels.js';
import { characters } from './hud/characters.js';
import { Chat } from './hud/chat.js';
import { crafting } from './hud/crafting.js';
import { dialog } from './hud/dialog.js';
import { duel } from './hud/duel.js';
import { finder } from './hud/finder.js';
import { friends } from './hud/friends.js';
import { guildBank } from './hud/guild-bank.js';
import { Guild } from './hud/guild.js';
import { help } from './hud/help.js';
import { leaderboards } from './hud/leaderboards.js';
import { mail } from './hud/mail.js';
import { minimap } from './hud/minimap.js';
import { moves } from './hud/moves.js';
import { Notices } from './hud/notices.js';
import { party } from './hud/party.js';
import { Person } from './hud/person.js';
import { pet } from './hud/pet.js';
import { kindOf } from './hud/pieces.js';
import { Prompts } from './hud/prompts.js';
import { Quests } from './hud/quests.js';
import { replay } from './hud/replay.js';
import { rolls } from './hud/rolls.js';
import { sheet } from './hud/sheet.js';
import { status } from './hud/status.js';
import { stick } from './hud/stick.js';
import { Tabs } from './hud/tabs.js';
import { Talents } from './hud/talents.js';
import { Tooltip } from './hud/tooltip.js';
import { trade } from './hud/trade.js';
import { units } from './hud/units.js';
import { Views } from './hud/views.js';
import { Wallet } from './hud/wallet.js';
import { Windows } from './hud/windows.js';
import { zone } from './hud/zone.js';
import { titled } from './words.js';
import { Figure } from './world/figures.js';
import { World } from './world/world.js';

/** @import { Client, Entity, Pose } from '../client/src/index.js' */

/** What the realm takes for each field that `economy.default` leaves out. */
const ECONOMY = {
  anywhere: /** @type {string[]} */ ([]),
  postage: 5,
  auction_seconds: [7200, 43_200, 172_800],
  listing_percent: 2,
  sale_percent: 5,
  guild_price: 100,
  repair_percent: 20,
};

export class Game {
  /** Where the avatar is drawn. @type {Pose} */
  pose = { x: 0, y: 0, z: 0, facing: 0 };
  /** The map's time, for casts, buffs and cooldowns. */
  tick = 0;
  /** In a recording, the tick that is being watched. @type {number | null} */
  playhead = null;
  /** Milliseconds that the page's own code took in the last frame. */
  workMs = 0;

  #aborter = new AbortController();
  /** Aborted when the visit ends. */
  signal = this.#aborter.signal;
  /** @type {((now: number) => void)[]} */
  #parts = [];
  /** @type {WeakMap<Entity, Figure>} */
  #figures = new WeakMap();
  /** Counts changes of what figures are described from, besides their own fields. */
  #edition = 0;
  #standing = '';
  /** @type {(() => void)[]} */
  #resets = [];
  /** @type {bigint | null} */
  #target = null;

  /** @param {Client} client @param {(character: string) => void} become Plays another character. */
  constructor(client, become) {
    document.body.append(typed('game-template', HTMLTemplateElement).content.cloneNode(true));
    this.element = byId('game');
    this.element.hidden = true;
    this.client = client;
    this.walker = new Walker(client);
    this.world = new World(this, typed('world', HTMLCanvasElement));
    this.tooltip = new Tooltip(this);
    this.windows = new Windows(this);
    this.chat = new Chat(this);
    this.notices = new Notices(this);
    this.prompts = new Prompts();
    this.errands = new Errands(this);
    this.casting = new Casting(this);
    this.actions = new Actions(this);
    this.wallet = new Wallet(this);
    this.bags = new Bags(this);
    this.quests = new Quests(this);
    this.talents = new Talents(this);
    this.controls = new Controls(this);
    this.views = new Views(this);
    stick(this);
    sheet(this);
    this.services = new Tabs(this, 'services', 'Services', { icon: 'coin', key: 'V' });
    this.social = new Tabs(this, 'social', 'Social', { icon: 'banner', key: 'O' });
    this.person = new Person(this);
    friends(this);
    this.guild = new Guild(this);
    for (const part of [units, pet, moves, dialog, trade, party, duel, channels, minimap, status, zone, replay])
      part(this);
    for (const part of [mail, auctions, bank, guildBank, crafting, rolls, finder, arena, leaderboards]) part(this);
    characters(this, become);
    help(this);

    client.on('content', () => this.#edition++);
    client.on('entered', () => {
      this.element.hidden = false;
      this.element.classList.toggle('watching', this.watching);
      this.#target = null;
      this.reset();
      this.send('refresh');
    });
    /** @param {number} now */
    const frame = (now) => {
      if (this.signal.aborted) return;
      requestAnimationFrame(frame);
      const began = performance.now();
      this.#frame(now);
      this.workMs = performance.now() - began;
    };
    requestAnimationFrame(frame);
  }

  close() {
    this.#aborter.abort();
    this.element.remove();
  }

  /** Whether this is a recording. */
  get watching() {
    return this.client.schema?.command('replay_seek') !== undefined;
  }

  get tickHz() {
    return this.client.stay?.scene.tickHz ?? 30;
  }

  get me() {
    return this.figure(this.client.stay?.avatar ?? null);
  }

  get level() {
    return Number(this.client.own('body.level') ?? 1);
  }

  get gold() {
    return BigInt(this.client.own('purse.gold') ?? 0);
  }

  /** Metres within which things can be used. */
  get reach() {
    return Number(this.rules.reach ?? 4);
  }

  get rules() {
    return this.client.content.all('rules')[0]?.[1] ?? {};
  }

  /** @returns {typeof ECONOMY} */
  get economy() {
    return { ...ECONOMY, ...this.client.content.get('economy', 'default') };
  }

  /** The avatar's mana in points, if it has any. */
  get mana() {
    const pool = this.client.own('mana.pool');
    if (!pool?.max) return null;
    const value = Number(pool.value) + Number(pool.rate) * Math.max(Math.floor(this.tick) - Number(pool.since), 0);
    return { points: Math.floor(Math.min(value, Number(pool.max)) / 1000), most: Math.floor(Number(pool.max) / 1000) };
  }

  /** The avatar's points of a pool. @param {string} key @returns {number} */
  points(key) {
    return this.client.own('pools.points')?.find((/** @type {{pool: string}} */ it) => it.pool === key)?.points ?? 0;
  }

  /** Whether the avatar has a buff. @param {string} key @returns {boolean} */
  bears(key) {
    return this.client.own('buffs.shown')?.some((/** @type {{buff: string}} */ it) => it.buff === key) ?? false;
  }

  get target() {
    return this.figure(this.#target);
  }

  set target(figure) {
    const target = figure?.entity.id ?? null;
    if (target !== this.#target) this.send('select', { target });
    this.#target = target;
  }

  /** @param {bigint | null} id */
  figure(id) {
    const entity = id === null ? undefined : this.client.stay?.replica.entities.get(id);
    return entity ? this.#figureOf(entity) : null;
  }

  /** Everything in view. */
  figures() {
    const figures = [];
    for (const entity of this.client.stay?.replica.entities.values() ?? []) figures.push(this.#figureOf(entity));
    return figures;
  }

  /** A resource of the content. One that is missing still has a name. @param {string} kind @param {string} key @returns {Record<string, any> & {name: string}} */
  about(kind, key) {
    if (kind === 'item') key = kindOf(key);
    return { name: titled(key), ...this.client.content.get(kind, key) };
  }

  /** Seconds until a tick. @param {bigint | number} tick */
  until(tick) {
    return (Number(tick) - this.tick) / this.tickHz;
  }

  /** How full a cast's bar is. A channel's empties. @param {{start: bigint, end: bigint, channel: boolean}} bar */
  progress({ start, end, channel }) {
    const share = (this.tick - Number(start)) / Number(end - start);
    return channel ? 1 - share : share;
  }

  /** Whether the game has a command, and the player may give it. @param {string} command */
  can(command) {
    return this.client.schema?.command(command) !== undefined && this.watching === command.startsWith('replay_');
  }

  /** Gives a command, if the game has it. @param {string} command @param {object} [value] */
  send(command, value = {}) {
    try {
      return this.can(command) && this.client.command(command, value);
    } catch (error) {
      // A studio's command may have a stock name and other members.
      this.notices.warn(error instanceof Error ? error.message : String(error));
      return false;
    }
  }

  /** Runs something when all that events have told is void: on entering a map, and after a seek. @param {() => void} forget */
  onReset(forget) {
    this.#resets.push(forget);
  }

  reset() {
    for (const forget of this.#resets) forget();
  }

  /** Runs something in every frame, or at intervals. @param {(now: number) => void} part */
  every(part, ms = 0) {
    let ranAt = -Infinity;
    this.#parts.push((now) => {
      if (now - ranAt < ms) return;
      ranAt = now;
      part(now);
    });
  }

  /** The avatar's own fields come before its entity does, which may be late in a busy view. */
  get #ownFields() {
    return this.client.stay?.replica.own;
  }

  /** @param {Entity} entity */
  #figureOf(entity) {
    let figure = this.#figures.get(entity);
    if (!figure) this.#figures.set(entity, (figure = new Figure(entity)));
    if (figure.revision !== entity.revision || figure.edition !== this.#edition) {
      const { stay, content } = this.client;
      [figure.revision, figure.edition] = [entity.revision, this.#edition];
      figure.describe(content, { id: stay?.avatar, fields: this.#ownFields });
    }
    return figure;
  }

  /** @param {number} now */
  #frame(now) {
    const { stay } = this.client;
    if (!stay) return;
    this.tick = this.playhead ?? stay.clock.tick(now);
    const sides = ['identity.faction', 'party.id', 'keeping.pet'].map((field) => this.client.own(field));
    const standing = [...sides, ...Object.values(this.client.own('identity.rivalry') ?? {})].join();
    if (standing !== this.#standing) [this.#standing, this.#edition] = [standing, this.#edition + 1];
    const pose = this.watching ? this.me?.entity.poseAt(stay.drawTick(now)) : this.walker.update(now);
    if (pose) Object.assign(this.pose, pose);
    const { me } = this;
    if (me && stay.prediction && !this.watching) me.mode = stay.prediction.mode;
    this.world.draw(now);
    for (const part of this.#parts) part(now);
  }
}
