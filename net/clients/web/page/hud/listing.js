// Putting an item up for auction.
import { button, el, fill } from '../dom.js';
import { form, labelled, numberField, sumIn } from './forms.js';
import { coins, itemName, itemSlot } from './items.js';
import { pieceOf } from './pieces.js';
import { order } from './requests.js';
import { isNear } from './services.js';
import { lasting } from './time.js';

/** @import { Game } from '../game.js' */

/** @param {Game} game @param {{isOpen: () => boolean, begin: () => void, done: () => void}} house */
export function selling(game, { isOpen, begin, done }) {
  const { bags, notices } = game;
  let item = '';
  const [count, start, buyout] = [numberField('How many'), numberField('First bid'), numberField('Buy-out', 'None')];
  const [time, fee] = [el('select', { ariaLabel: 'For' }), el('small')];

  const showFee = () => {
    const hundredths = (sumIn(start) ?? 0n) * BigInt(game.economy.listing_percent);
    fill(fee, 'Fee: ', coins((hundredths + 99n) / 100n));
  };
  start.oninput = showFee;
  /** @param {string} chosen @param {number} held */
  const choose = (chosen, held) => {
    const { stack = 1, price = 0 } = game.about('item', chosen);
    const many = Math.min(held, stack);
    [item, count.value, start.value, buyout.value] = [chosen, String(many), String(Math.max(price * many, 1)), ''];
    const times = game.economy.auction_seconds;
    fill(
      time,
      times.map((seconds) => el('option', { value: String(seconds) }, lasting(seconds))),
    ).selectedIndex = times.length >> 1;
    showFee();
    begin();
  };
  bags.uses.push((key, held) => [
    isOpen() && !pieceOf(key).bound && button('Auction', () => choose(key, held), 'primary'),
  ]);

  const send = order(game, 'auction_sell', () => {
    item = '';
    notices.tell('gain', 'Your auction has begun');
    done();
  });
  const submit = () => {
    const [many, first, outright] = [count, start, buyout].map(sumIn);
    if (!many || many > bags.count(item)) notices.warn(`You have ${bags.count(item)} to sell`);
    else if (!first || outright === null) notices.warn('Give the gold as a whole number');
    else if (outright > 0 && outright < first) notices.warn('The buy-out cannot be below the first bid');
    else send({ item, count: Number(many), start: first, buyout: outright, seconds: Number(time.value) });
  };

  return {
    render: () => [
      item === ''
        ? el('p', '', 'Choose an item in your bags to auction it.')
        : form(
            'sheet',
            submit,
            el('div', 'ware', itemSlot(game, item, 1), itemName(game, item)),
            el('div', 'line', labelled('How many', count), labelled('For', time)),
            el('div', 'line', labelled('First bid', start), labelled('Buy-out', buyout)),
            el('small', '', `Prices are for the whole lot. The house keeps ${game.economy.sale_percent}% of a sale.`),
            el(
              'div',
              'row',
              fee,
              el('button', { className: 'primary', disabled: !isNear(game, 'auction') }, 'Start auction'),
            ),
          ),
    ],
  };
}
