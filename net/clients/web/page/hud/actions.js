// The action bar, the player's cast bar, and experience.
import { distance } from '../../client/src/index.js';
import { icon } from '../art/icons.js';
import { Meter, button, byId, el, fill, setText, show, watcher } from '../dom.js';
import { countdown } from '../words.js';

/** @import { Game } from '../game.js' */

/** A cast asked for this soon before it is ready waits at the server. */
const QUEUE_SECONDS = 0.35;

/** Metres within which a spell finds a target. Just after a kill it is less, or one press too many would start a fight. */
const [SEEK, CLOSE] = [12, 5];
/** Metres that a spell walks to come into range. A target further off is one left behind. */
const WALK = 40;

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
      if (changed(spells, client.content)) {
        this.#slots = (spells ?? []).map((/** @type {string} */ key, /** @type {number} */ index) =>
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
    const spell = game.about('spell', key);
    const bar = game.client.own('casting.bar');
    const wait = Math.max(game.until(this.#cooldowns.get(key)?.until ?? 0), bar ? game.until(bar.end) : 0);
    if (wait > QUEUE_SECONDS || (repeated && game.until(this.#cooldowns.get('')?.until ?? 0) > 0)) {
      if (!repeated) game.notices.warn('Not ready yet');
      return;
    }

    let { target } = game;
    const aimless = spell.target === 'self';
    if (spell.target === 'friend') target = target && !target.dead && !target.attackable ? target : game.me;
    else if (!target?.attackable)
      target = aimless ? null : game.controls.nextEnemy(target?.dead ? CLOSE : Math.max(spell.range ?? 0, SEEK));
    const cast = () => game.send('cast', { spell: key, target: target?.entity.id ?? null });
    if (aimless || target === game.me || game.level < spell.level) {
      if (spell.cast_time || spell.channel) game.walker.path = [];
      cast();
    } else if (target && distance(target.pose, game.pose) > (spell.range ?? game.reach) + WALK) {
      if (!repeated) game.notices.warn('Your target is too far away');
    } else if (target) {
      game.errands.run(target, spell.range ?? game.reach, cast);
    } else if (!repeated) {
      game.notices.warn('You have no target');
    }
  }

  /** @param {string} key @param {number} index */
  #slot(key, index) {
    const game = this.#game;
    const spell = game.about('spell', key);
    const [sweep, count, changed] = [el('i', 'sweep'), el('span', 'timer'), watcher()];
    const parts = [icon(spell.icon, spell.name), sweep, count, index < 10 && el('kbd', '', (index + 1) % 10)];
    const element = button(parts, () => this.press(index, false), { className: 'slot', ariaLabel: spell.name });
    game.tooltip.attach(element, () => describe(spell, game.level));
    const update = () => {
      const [own, global] = [this.#cooldowns.get(key), this.#cooldowns.get('')];
      const { from, until } = (own && own.until > (global?.until ?? 0) ? own : global) ?? { from: 0, until: 0 };
      const left = until > game.tick ? Math.min((until - game.tick) / Math.max(until - from, 1), 1) : 0;
      const seconds = game.until(own?.until ?? 0);
      const locked = game.level < (spell.level ?? 1);
      setText(count, locked ? `Lv ${spell.level}` : countdown(seconds));
      const poor = (spell.cost ?? 0) > (game.mana?.points ?? 0);
      if (!changed(Math.ceil(left * 60), locked, poor)) return;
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

/** @param {Record<string, any>} spell @param {number} level */
function describe(spell, level) {
  /** @param {{min: number, max?: number}} amount */
  const span = ({ min, max = min }) => (min === max ? min : `${min}–${max}`);
  const facts = [
    spell.cost && `${spell.cost} mana`,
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
    level < spell.level && el('p', 'bad', `Learnt at level ${spell.level}`),
  ];
}
