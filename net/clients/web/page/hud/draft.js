// The letter that is being written.
import { button, el, quoted } from '../dom.js';
import { form, labelled, numberField, sumIn, textField } from './forms.js';
import { coins, itemSlot } from './items.js';
import { pieceOf } from './pieces.js';
import { order } from './requests.js';
import { isNear } from './services.js';

/**
 * @import { Game } from '../game.js'
 * @import { Goods } from './items.js'
 */

/** Lines of goods in a letter, of which gold is one. */
const MOST_LINES = 8;

/** @param {Game} game @param {() => boolean} isOpen @param {() => void} refresh */
export function draft(game, isOpen, refresh) {
  const { bags, notices } = game;
  const [to, text] = [textField('To', 64), textField('Message', 240, false)];
  const [gold, cod] = [numberField('Gold to send'), numberField('Price on delivery')];
  /** @type {Map<string, number>} */
  const enclosed = new Map();

  /** @param {string} item @param {number} count */
  const enclose = (item, count) => {
    if (count > 0) enclosed.set(item, count);
    else enclosed.delete(item);
    refresh();
    bags.window.refresh();
  };
  game.client.onEvent('bags', () => {
    for (const [item, count] of enclosed) if (bags.count(item) < count) enclose(item, bags.count(item));
  });
  bags.uses.push((item, held) => {
    const count = enclosed.get(item) ?? 0;
    if (!isOpen() || pieceOf(item).bound || (count === 0 && enclosed.size >= MOST_LINES)) return [];
    return [
      held > count && button('Attach one', () => enclose(item, count + 1), 'primary'),
      held > count + 1 && button('Attach all', () => enclose(item, held), 'primary'),
    ];
  });

  const send = order(
    game,
    'mail_send',
    (/** @type {{to: string, text: string, cod: bigint, goods: Goods[]}} */ sent) => {
      game.chat.note('Your letter to ', quoted(sent.to), ' is sent.');
      notices.tell('gain', 'Letter sent');
      for (const field of [to, text, gold, cod]) field.value = '';
      enclosed.clear();
      refresh();
      bags.window.refresh();
    },
  );
  const submit = () => {
    const [sum, price] = [sumIn(gold), sumIn(cod)];
    if (sum === null || price === null) return notices.warn('Give the gold as a whole number');
    const goods = [...enclosed].map(([item, count]) => ({ asset: `item.${item}`, amount: BigInt(count) }));
    if (sum > 0) goods.push({ asset: 'gold', amount: sum });
    if (goods.length > MOST_LINES) return notices.warn(`A letter holds ${MOST_LINES} things, and gold is one`);
    send({ to: to.value.trim(), text: text.value.trim(), cod: price, goods });
  };

  return {
    /** @param {string} name */
    address: (name) => void (to.value = name),
    render: () => [
      form(
        'sheet',
        submit,
        to,
        text,
        enclosed.size > 0
          ? el(
              'div',
              'grid',
              [...enclosed].map(([item, count]) => itemSlot(game, item, count, () => enclose(item, count - 1))),
            )
          : el('small', '', 'Choose items in your bags to attach them.'),
        el('div', 'line', labelled('Gold to send', gold), labelled('Price on delivery', cod)),
        el(
          'div',
          'row',
          el('small', '', 'Postage: ', coins(game.economy.postage)),
          el('button', { className: 'primary', disabled: !isNear(game, 'mail') }, 'Send'),
        ),
      ),
    ],
  };
}
