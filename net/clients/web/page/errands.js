// "Go there and do that": the avatar walks into range of something, and then acts on it.
import { distance } from '../client/src/index.js';
import { kindOf } from './hud/pieces.js';

/**
 * @import { Game } from './game.js'
 * @import { Figure } from './world/figures.js'
 */

/** Milliseconds between paths to something that may move. */
const REPLAN_MS = 250;
/** The share of a range that is walked into, since the server sees both a little elsewhere. */
const INSIDE = 0.85;
/** The server refuses a talk that follows another too closely. */
const TALK_PAUSE_MS = 400;

export class Errands {
  /** @type {{id: bigint, range: number, act: () => unknown, plannedAt: number} | null} */
  #errand = null;
  /** @type {{sentAt: number, timer: number, target: bigint | null}} */
  #talk = { sentAt: -Infinity, timer: 0, target: null };
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    game.every((now) => this.#pursue(now));
    game.client.on('entered', () => this.cancel());
  }

  cancel() {
    this.#errand = null;
  }

  /** @param {Figure} figure @param {number} range @param {() => unknown} act */
  run(figure, range, act) {
    this.#errand = { id: figure.entity.id, range, act, plannedAt: -Infinity };
    this.#pursue(performance.now());
  }

  /** What using a figure would do, if anything. @param {Figure} figure */
  useOf(figure) {
    const {
      family,
      entity: { id },
      lootable,
      dead,
      relation,
    } = figure;
    /** @param {string} verb The figure's name follows it. @param {string} command @param {object} value */
    const use = (verb, command, value) => (this.#game.can(command) ? { verb, command, value } : null);
    if (family === 'portal') return use('Enter ', 'travel', { portal: id });
    if (family === 'device') return use('Use ', 'interact', { target: id });
    if (family === 'door') {
      const { key, locked, bridge } = figure.resource;
      const yields = key ? this.#game.bags.count(key) > 0 : !locked;
      // A locked door says so when it is tried, unless it is there to be broken down.
      if (figure.broken || (!yields && (figure.attackable || (bridge && !key)))) return null;
      return use(bridge ? (figure.open ? 'Lower ' : 'Raise ') : figure.open ? 'Shut ' : 'Open ', 'interact', {
        target: id,
      });
    }
    if (lootable) {
      const search = figure.resource.skill || figure.resource.tool ? 'Gather ' : 'Search ';
      return use(family === 'mob' ? 'Loot ' : family === 'item' ? 'Pick up ' : search, 'loot', { target: id });
    }
    return family === 'mob' && !dead && relation === 'friend' ? use('Talk to ', 'talk', { target: id }) : null;
  }

  /** What the player lacks to gather from a node, if anything. @param {Figure} figure */
  lackFor({ family, resource: { skill, tool } }) {
    const game = this.#game;
    if (family !== 'object') return '';
    if (skill && game.wallet.skill(skill.profession) < (skill.needs ?? 0))
      return `Needs ${game.about('profession', skill.profession).name} ${skill.needs}`;
    const has = !tool || game.bags.count(tool) > 0 || game.bags.held.worn.map(kindOf).includes(tool);
    return has ? '' : `Needs ${game.about('item', tool).name}`;
  }

  /** Walks to a figure and uses it. Returns false if it has no use. @param {Figure} figure */
  use(figure) {
    const use = this.useOf(figure);
    if (use)
      this.run(figure, this.#game.reach, () =>
        use.command === 'talk' ? this.talk(figure.entity.id) : this.#game.send(use.command, use.value),
      );
    return use !== null;
  }

  /** Talks as soon as the server allows, by default to the same one again. Only the latest wish waits. */
  talk(target = this.#talk.target) {
    const talk = Object.assign(this.#talk, { target });
    const send = () => ((talk.sentAt = performance.now()), this.#game.send('talk', { target }));
    clearTimeout(talk.timer);
    talk.timer = Number(setTimeout(send, talk.sentAt + TALK_PAUSE_MS - performance.now()));
  }

  /** Drops a talk that waits, which would open a dialog that was just closed. @param {bigint | null} target */
  hush(target) {
    if (target === this.#talk.target) clearTimeout(this.#talk.timer);
  }

  /** The nearest thing on screen that can be used within some metres. @param {number} metres */
  nearest(metres) {
    const { pose, world } = this.#game;
    const near = world.shown.filter(
      (figure) => figure.family !== 'avatar' && distance(figure.pose, pose) <= metres && this.useOf(figure),
    );
    return near.sort((a, b) => distance(a.pose, pose) - distance(b.pose, pose)).at(0) ?? null;
  }

  /** @param {number} now */
  #pursue(now) {
    const [game, errand] = [this.#game, this.#errand];
    if (!errand) return;
    const [figure, prediction] = [game.figure(errand.id), game.client.stay?.prediction];
    const at = prediction?.spot.position ?? game.pose;
    if (!figure || game.me?.dead) {
      this.cancel();
    } else if (!prediction || game.controls.steering || distance(figure.entity.pose, at) <= errand.range * INSIDE) {
      game.walker.path = [];
      // A command could overtake the steps that bring the avatar into range.
      const arrived =
        !prediction?.unconfirmed || distance(figure.entity.pose, prediction.footing.position) <= errand.range * INSIDE;
      if (!arrived && !game.controls.steering) return;
      this.cancel();
      errand.act();
    } else if (now - errand.plannedAt > REPLAN_MS) {
      errand.plannedAt = now;
      game.walker.goTo(figure.entity.pose);
      if (!game.client.stay?.terrain || distance(game.walker.path.at(-1) ?? at, at) > 0.1) return;
      this.cancel();
      game.notices.warn('You cannot get there');
    }
  }
}
