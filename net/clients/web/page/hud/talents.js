// The talents of the avatar's class, and the spells that they teach.
import { icon } from '../art/icons.js';
import { button, el, watcher } from '../dom.js';

/**
 * @import { Resource } from '../../client/src/index.js'
 * @import { Game } from '../game.js'
 */

export class Talents {
  /** The spells that those learnt teach. It is replaced when they change. @type {string[]} */
  spells = [];
  /** @type {Map<string, number>} */
  #ranks = new Map();
  #points = 0;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const { client } = game;
    const when = () => client.schema?.event('talents') !== undefined && this.#own().length > 0;
    const window = game.windows.add('talents', 'Talents', () => this.#render(), { icon: 'talent', key: 'N', when });
    const update = () => {
      this.spells = [...this.#ranks.keys()].flatMap((key) => game.about('talent', key).spells ?? []);
      window.refresh();
    };
    game.onReset(() => (([this.#ranks, this.#points] = [new Map(), 0]), update()));
    client.on('content', update);
    client.onEvent(
      'talents',
      (/** @type {{points: number, learnt: {talent: string, ranks: number}[]}} */ { points, learnt }) => {
        [this.#points, this.#ranks] = [points, new Map(learnt.map(({ talent, ranks }) => [talent, ranks]))];
        update();
      },
    );
    client.onEvent('levelled', (_, { subject }) => {
      if (subject === client.stay?.avatar && when() && game.rules.talent_points !== 0 && !game.watching)
        game.chat.note('You have a talent point to spend. Press N.');
    });
    const changed = watcher();
    game.every(() => changed(game.level, game.me) && window.refresh(), 200);
  }

  /** Those that need others come last. */
  #own() {
    const game = this.#game;
    const own = game.client.content.all('talent').filter(([, talent]) => talent.class === game.me?.key);
    /** @param {[string, Resource]} entry */
    const tier = ([, { level = 0, requires = [] }]) => level + requires.length;
    return own.sort((a, b) => tier(a) - tier(b)).map(([key]) => key);
  }

  /** @param {string} key */
  #isWhole(key) {
    return (this.#ranks.get(key) ?? 0) >= (this.#game.about('talent', key).ranks ?? 1);
  }

  /** @param {string} key */
  #row(key) {
    const game = this.#game;
    const { name, description, icon: word, ranks = 1, level = 0, requires = [] } = game.about('talent', key);
    const needs = [
      ...(game.level < level ? [`level ${level}`] : []),
      ...requires
        .filter((/** @type {string} */ other) => !this.#isWhole(other))
        .map((/** @type {string} */ other) => `all of ${game.about('talent', other).name}`),
    ];
    const disabled = this.#points === 0 || needs.length > 0 || this.#isWhole(key);
    return el(
      'div',
      'ware',
      el('div', 'slot', icon(word, name)),
      el(
        'span',
        '',
        el('b', '', `${name} ${this.#ranks.get(key) ?? 0}/${ranks}`),
        el('small', '', description),
        needs.length > 0 && el('small', 'bad', `Needs ${needs.join(' and ')}`),
      ),
      game.can('learn_talent') &&
        button('Learn', () => game.send('learn_talent', { talent: key }), { ariaLabel: `Learn ${name}`, disabled }),
    );
  }

  #render() {
    const game = this.#game;
    const reset =
      this.#ranks.size > 0 && game.can('reset_talents') && button('Unlearn all', () => game.send('reset_talents'));
    return [
      el('div', 'row', el('b', '', `${this.#points} ${this.#points === 1 ? 'point' : 'points'} to spend`), reset),
      this.#own().map((key) => this.#row(key)),
    ];
  }
}
