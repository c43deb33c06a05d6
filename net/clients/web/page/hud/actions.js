// The action bar, the player's cast bar, and experience.
import { icon } from '../art/icons.js';
import { Meter, button, byId, el, fill, setText, show, watcher } from '../dom.js';
import { countdown } from '../words.js';

/** @import { Game } from '../game.js' */

/** A cast asked for this soon before it is ready waits at the server. */
const QUEUE_SECONDS = 0.35;

export class Actions {
  /** @type {{key: string, element: HTMLElement, update: () => void}[]} */
  #slots = [];
  /** When each spell, and under '' every spell, is ready, and when that was learnt. @type {Map<string, {from: number, until: number}>} */
  #cooldowns = new Map();
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const { client } = game;
    game.onReset(() => this.#cooldowns.clear());
    client.onEvent('cooldowns', ({ global, spells }) => {
      const old = this.#cooldowns;
      this.#cooldowns = new Map(
        [{ spell: '', until: global }, ...spells].map(({ spell, until }) => {
          const known = old.get(spell);
          return [spell, known?.until === Number(until) ? known : { from: game.tick, until: Number(until) }];
        }),
      );
    });

    const [bar, cast, experience, changed] = [byId('actions'), new Meter('cast'), new Meter('experience'), watcher()];
    byId('cast').append(cast.element);
    byId('experience').append(experience.element);
    game.every(() => {
      const spells = client.schema?.command('cast') ? game.me?.resource.spells : null;
      if (changed(spells, game.talents.spells, game.level, client.content)) {
        this.#slots = [...new Set([...(spells ?? []), ...game.talents.spells])].map((key, index) =>
          this.#slot(key, index),
        );
        show(
          fill(
            bar,
            this.#slots.map((slot) => slot.element),
          ),
          this.#slots.length,
        );
      }
      for (const slot of this.#slots) slot.update();
      const casting = client.own('casting.bar');
      cast.set(casting ? game.progress(casting) : null, casting ? game.about('spell', casting.spell).name : '');
    });
    game.every(() => experience.set(...this.#experience()), 200);
  }

  /** Casts the spell of a slot, after finding a target and walking into range. @param {number} index @param {boolean} repeated A held key makes no complaint. */
  press(index, repeated) {
    const [game, key] = [this.#game, this.#slots[index]?.key];
    if (!key || !game.can('cast')) return;
    if (game.me?.dead) {
      if (!repeated) game.notices.warn('You are dead');
      return;
    }
    const bar = game.client.own('casting.bar');
    const wait = Math.max(game.until(this.#cooldowns.get(key)?.until ?? 0), bar ? game.until(bar.end) : 0);
    if (wait > QUEUE_SECONDS || (repeated && game.until(this.#cooldowns.get('')?.until ?? 0) > 0)) {
      if (!repeated) game.notices.warn('Not ready yet');
      return;
    }

    const objection = game.casting.begin(key);
    if (objection && !repeated) game.notices.warn(objection);
  }

  /** @param {string} key @param {number} index */
  #slot(key, index) {
    const game = this.#game;
    const spell = game.casting.spell(key);
    const [sweep, count, changed] = [el('i', 'sweep'), el('span', 'timer'), watcher()];
    const points = el('span', 'count');
    const parts = [icon(spell.icon, spell.name), sweep, count, points, index < 10 && el('kbd', '', (index + 1) % 10)];
    const element = button(parts, () => this.press(index, false), { className: 'slot', ariaLabel: spell.name });
    game.tooltip.attach(element, () => describe(game, spell));
    const update = () => {
      const [own, global] = [
        this.#cooldowns.get(key),
        spell.ignores_global_cooldown ? undefined : this.#cooldowns.get(''),
      ];
      const { from, until } = (own && own.until > (global?.until ?? 0) ? own : global) ?? { from: 0, until: 0 };
      const left = until > game.tick ? Math.min((until - game.tick) / Math.max(until - from, 1), 1) : 0;
      const seconds = game.until(own?.until ?? 0);
      const locked = game.level < (spell.level ?? 1);
      setText(count, locked ? `Lv ${spell.level}` : countdown(seconds));
      const poor =
        (spell.cost ?? 0) > (game.mana?.points ?? 0) ||
        Object.entries(spell.costs ?? {}).some(([pool, cost]) => game.points(pool) < cost);
      const spent = spell.consumes ? game.points(spell.consumes) : null;
      const barred = spent === 0 || Boolean(spell.requires && !game.bears(spell.requires));
      setText(points, spent ? `×${spent}` : '');
      if (!changed(Math.ceil(left * 60), locked, poor, barred)) return;
      element.classList.toggle('barred', barred);
      sweep.style.setProperty('--left', `${left}turn`);
      element.classList.toggle('cooling', left > 0);
      element.classList.toggle('locked', locked);
      element.classList.toggle('poor', poor);
    };
    return { key, element, update };
  }

  /** @returns {[number | null, string?]} */
  #experience() {
    const { client, level, rules } = this.#game;
    const [points, levels] = [client.own('experience.points'), /** @type {number[]} */ (rules.levels ?? [])];
    if (points === undefined || levels.length === 0) return [null];
    if (level > levels.length) return [1, `Level ${level}, the highest`];
    const into = Number(points) - levels.slice(0, level - 1).reduce((sum, needed) => sum + needed, 0);
    return [into / levels[level - 1], `Level ${level} · ${into} / ${levels[level - 1]} XP`];
  }
}

/** @param {Game} game @param {Record<string, any>} spell */
function describe(game, spell) {
  /** @param {{min: number, max?: number}} amount */
  const span = ({ min, max = min }) => (min === max ? min : `${min}–${max}`);
  const facts = [
    spell.cost && `${spell.cost} mana`,
    ...Object.entries(spell.costs ?? {}).map(([pool, cost]) => `${cost} ${game.about('pool', pool).name}`),
    spell.consumes && `all ${game.about('pool', spell.consumes).name}`,
    spell.range && spell.target !== 'self' && `${spell.range} m`,
    spell.channel ? `${spell.channel.duration} s channel` : spell.cast_time ? `${spell.cast_time} s cast` : 'Instant',
    spell.cooldown && `${spell.cooldown} s cooldown`,
  ];
  return [
    el('b', '', spell.name),
    el('small', '', facts.filter(Boolean).join(' · ')),
    spell.description && el('p', '', spell.description),
    spell.damage && el('p', 'good', `${span(spell.damage)} ${spell.damage.school ?? ''} damage`),
    spell.heal && el('p', 'good', `Heals ${span(spell.heal)}`),
    (spell.target === 'ground' || spell.target === 'direction') &&
      el('small', '', 'Its key aims at the pointer, and its button at your target.'),
    spell.requires &&
      el('p', game.bears(spell.requires) ? '' : 'bad', `Needs ${game.about('buff', spell.requires).name}`),
    spell.peaceful && el('p', '', 'Not in a fight'),
    game.level < spell.level && el('p', 'bad', `Learnt at level ${spell.level}`),
  ];
}
