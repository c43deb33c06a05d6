// The player's bank, and what a guild's has in common with it.
import { button, el } from '../dom.js';
import { form, numberField, sumIn } from './forms.js';
import { coins, itemName, itemOf, itemSlot } from './items.js';
import { pieceOf } from './pieces.js';
import { onOutdated, sparing } from './requests.js';
import { directions, exists, follow, isNear } from './services.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @import { Goods } from './items.js'
 * @typedef {object} Vault
 * @property {string} id Its tab, its event and its topic.
 * @property {string} title
 * @property {'bank' | 'guild'} service Its commands begin with this too.
 * @property {() => unknown} when
 * @property {(verb: string) => boolean} may
 * @property {() => Child[]} [footer]
 */

/** @param {Game} game */
export function bank(game) {
  const when = () => game.can('bank_open') && exists(game, 'bank');
  vault(game, { id: 'bank', title: 'Bank', service: 'bank', when, may: () => true });
}

/** @param {Game} game @param {Vault} vault */
export function vault(game, { id, title, service, when, may, footer }) {
  /** @type {{goods: Goods[], slots: number} | null} */
  let stored = null;
  let chosen = '';
  const gold = numberField('Gold');
  /** @param {string} verb */
  const can = (verb) => may(verb) && isNear(game, service);
  /** @param {string} verb @param {string} asset @param {bigint | number} amount */
  const move = (verb, asset, amount) => game.send(`${service}_${verb}`, { goods: [{ asset, amount }] });
  /** @param {Goods} goods */
  const stackOf = ({ asset, amount }) => Math.min(Number(amount), game.about('item', itemOf(asset)).stack ?? 1);

  /** @param {string} text @param {string} verb */
  const moveGold = (text, verb) =>
    button(
      text,
      () => {
        const sum = sumIn(gold);
        if (!sum) game.notices.warn('Give the gold as a whole number');
        else if (move(verb, 'gold', sum)) gold.value = '';
      },
      { disabled: !can(verb) },
    );
  /** @param {Goods} goods */
  const square = (goods) => {
    const slot = itemSlot(game, itemOf(goods.asset), goods.amount, () => ((chosen = goods.asset), tab.refresh()));
    slot.classList.toggle('chosen', goods.asset === chosen);
    slot.oncontextmenu = () => (move('withdraw', goods.asset, stackOf(goods)), false);
    return slot;
  };
  /** @param {Goods} goods */
  const withdrawal = (goods) => {
    const [{ asset, amount }, stack] = [goods, stackOf(goods)];
    /** @param {string} text @param {bigint | number} count */
    const take = (text, count) => button(text, () => move('withdraw', asset, count), { disabled: !can('withdraw') });
    return el(
      'div',
      'sums',
      itemName(game, itemOf(asset), amount),
      take('Withdraw one', 1),
      stack > 1 && stack < amount && take('Withdraw a stack', stack),
      amount > 1 && take('Withdraw all', amount),
    );
  };
  const render = () => {
    if (!stored) return [el('small', '', 'Loading…')];
    const { goods, slots } = stored;
    const [items, picked] = [goods.filter(({ asset }) => itemOf(asset)), goods.find(({ asset }) => asset === chosen)];
    return [
      directions(game, service),
      el(
        'div',
        'row',
        el('small', '', `${goods.length} of ${slots} slots`),
        el('span', 'balance', coins(goods.find(({ asset }) => asset === 'gold')?.amount ?? 0)),
      ),
      form('line', () => {}, gold, moveGold('Deposit gold', 'deposit'), moveGold('Withdraw gold', 'withdraw')),
      items.length > 0 && el('div', 'grid', items.map(square)),
      picked
        ? withdrawal(picked)
        : el('small', '', 'Choose an item in your bags to deposit it, or here to withdraw it.'),
      footer?.(),
    ];
  };

  const ask = sparing(game, () => game.send(`${id}_open`));
  const tab = game.services.add(id, { title, when, render, opened: ask });
  follow(game, tab, () => [service]);
  onOutdated(game, id, () => tab.isOpen && ask());
  game.client.onEvent(id, (value) => ((stored = value), tab.refresh()));
  game.bags.uses.push((item, held) => {
    if (!tab.isOpen || !can('deposit') || (service === 'guild' && pieceOf(item).bound)) return [];
    /** @param {string} text @param {number} count */
    const put = (text, count) => button(text, () => move('deposit', `item.${item}`, count), 'primary');
    return [held > 1 && put('Deposit all', held), put('Deposit one', 1)];
  });
  return tab;
}
