// A guild's ranks, which its leader defines.
import { button, el, quoted } from '../dom.js';
import { form, textField } from './forms.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @import { Rank } from './guild.js'
 * @import { Tab } from './tabs.js'
 */

const MOST_RANKS = 10;
const PERMISSIONS = Object.entries({
  speak: 'Speak',
  invite: 'Invite',
  kick: 'Expel',
  promote: 'Promote',
  motd: 'Set the message',
  deposit: 'Deposit',
  withdraw: 'Withdraw',
});

/** Gives what draws them. @param {Game} game @param {Tab} tab @returns {() => Child[]} */
export function ranks(game, tab) {
  /** @type {number | null} */
  let edited = null;
  const title = textField("The rank's name", 24);
  const boxes = PERMISSIONS.map(([value]) => el('input', { type: 'checkbox', value }));
  const stop = () => ((edited = null), tab.refresh());
  game.client.onEvent('confirmed', ({ command }) => command === 'guild_define_rank' && stop());

  /** @param {number} rank @param {Rank} present */
  const edit = (rank, { name, may }) => {
    [edited, title.value] = [rank, name];
    // The leader may do everything, whatever is stored.
    for (const box of boxes)
      Object.assign(box, { checked: rank === 0 || may.includes(box.value), disabled: rank === 0 });
    tab.refresh();
    title.focus();
  };
  const save = () => {
    const may = boxes.filter((box) => box.checked).map((box) => box.value);
    game.send('guild_define_rank', { rank: edited, name: title.value.trim(), may });
  };
  const editor = () =>
    form(
      'sheet',
      save,
      el('div', 'line', title, el('button', 'primary', 'Save'), button('Cancel', stop)),
      el(
        'div',
        'sums',
        PERMISSIONS.map(([, text], index) => el('label', 'check', boxes[index], text)),
      ),
    );

  return () => {
    const { ranks, rank: own } = game.guild.charter;
    /** @param {Rank} it @param {number} rank */
    const row = (it, rank) => {
      const may = PERMISSIONS.filter(([key]) => rank === 0 || it.may.includes(key));
      const rights = may.map(([, text]) => el('small', '', text));
      return el(
        'div',
        'ware',
        el('span', 'lines', el('b', '', quoted(it.name)), el('span', 'sums', rights)),
        own === 0 && button('Change', () => edit(rank, it)),
      );
    };
    const add = button('Add a rank', () => edit(ranks.length, { name: '', may: ['speak'] }));
    return [
      ...ranks.map((it, rank) => (own === 0 && rank === edited ? editor() : row(it, rank))),
      own === 0 && ranks.length < MOST_RANKS && (edited === ranks.length ? editor() : add),
    ];
  };
}
