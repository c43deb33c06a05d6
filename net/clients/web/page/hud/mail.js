// The mailbox.
import { button, el, quoted } from '../dom.js';
import { draft } from './draft.js';
import { chooser, wary } from './forms.js';
import { coins, goodsName, itemName, itemOf, itemSlot } from './items.js';
import { isSame, onOutdated, order, sparing } from './requests.js';
import { directions, exists, follow, isNear } from './services.js';
import { lasting } from './time.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @import { Goods } from './items.js'
 * @typedef {{id: bigint, from: string, topic: string, about: string, text: string, cod: bigint, goods: Goods[],
 *   seconds: number, unread: boolean}} Letter
 * @typedef {{total: number, unread: number, skip: number, letters: Letter[]}} Mailbox
 */

/** By a letter's topic: what comes before its sender, or before the item that it is about. */
const HEADINGS = new Map(
  Object.entries({
    returned: 'Returned by ',
    payment: 'Payment from ',
    won: 'Auction won: ',
    sold: 'Auction sold: ',
    outbid: 'Outbid: ',
    unsold: 'Not sold: ',
    gift: 'A gift from the realm',
  }),
);

/** @param {Game} game */
export function mail(game) {
  const { client } = game;
  /** @type {Mailbox | null} */
  let box = null;
  /** Where each page begins, up to the one that is shown. Pages differ in length. */
  let pages = [0];
  /** @type {bigint | null} */
  let reading = null;
  let view = 'inbox';

  const when = () => game.can('mail_open') && exists(game, 'mail');
  const ask = sparing(game, () => when() && game.send('mail_open', { skip: pages.at(-1) }));
  /** @param {string} next */
  const turn = (next) => ((view = next), tab.refresh(), game.bags.window.refresh());
  /** @param {number[]} next */
  const leaf = (next) => ((pages = next), ask(), tab.rewind());
  const writing = draft(
    game,
    () => tab.isOpen && view === 'write',
    () => tab.refresh(),
  );
  const take = order(game, 'mail_take', (/** @type {{letter: bigint, cod: bigint, goods: Goods[]}} */ { goods }) => {
    for (const line of goods) game.chat.note('You receive ', goodsName(game, line), '.');
  });

  /** @param {Letter} letter @returns {Child[]} */
  const heading = ({ topic, from, about }) => [
    HEADINGS.get(topic) ?? 'From ',
    topic !== 'gift' && (about ? itemName(game, itemOf(about) || about) : quoted(from)),
  ];
  /** How much of a line to offer by itself, since the whole may not fit in the bags or under a cap. @param {Goods} line */
  const portion = ({ asset, amount }) => {
    if (itemOf(asset)) return BigInt(game.about('item', itemOf(asset)).stack ?? 1);
    if (!asset.startsWith('currency.')) return amount;
    const key = asset.slice('currency.'.length);
    const room = (game.about('currency', key).cap ?? 0) - (game.wallet.currencies.get(key) ?? 0);
    return room > 0 && room < amount ? BigInt(room) : amount;
  };
  /** @param {Letter} letter */
  const contents = ({ id: letter, from, topic, text, cod, goods }) => {
    const [far, personal] = [!isNear(game, 'mail'), topic === 'letter'];
    /** @param {Goods[]} goods */
    const taker = (goods) => () => take({ letter, cod, goods });
    /** @param {Goods} line */
    const enclosure = (line) => {
      const [item, { amount }] = [itemOf(line.asset), line];
      const stack = portion(line);
      const part = cod === 0n && (goods.length > 1 || stack < amount);
      return el(
        'div',
        'ware',
        item && itemSlot(game, item, amount),
        el('span', '', goodsName(game, line)),
        part &&
          button(
            stack < amount ? `Take ${stack}` : 'Take',
            taker([{ ...line, amount: stack < amount ? stack : amount }]),
            { disabled: far },
          ),
      );
    };
    const takeAll =
      cod > 0
        ? wary(['Pay ', coins(cod), ' and take all'], 'Really pay?', taker(goods), far)
        : button('Take all', taker(goods), { className: 'primary', disabled: far });
    return [
      text && el('p', 'story', quoted(text)),
      ...goods.map(enclosure),
      el(
        'div',
        'buttons',
        goods.length > 0 ? takeAll : button('Delete', () => game.send('mail_delete', { letter })),
        personal && goods.length > 0 && button('Return', () => game.send('mail_return', { letter })),
        personal && button('Reply', () => (writing.address(from), turn('write'))),
      ),
    ];
  };
  /** @param {Letter} letter */
  const entry = (letter) => {
    const { id, unread, goods, cod, seconds } = letter;
    const toggle = () => {
      reading = reading === id ? null : id;
      if (unread && box && game.send('mail_read', { letter: id }))
        [letter.unread, box.unread] = [false, box.unread - 1];
      tab.refresh();
    };
    const notes = [
      goods.length > 0 && el('small', '', cod > 0 ? 'Pay on delivery' : 'With goods'),
      seconds > 0 && el('small', 'when', `${lasting(seconds)} left`),
    ];
    return el(
      'article',
      `letter ${unread ? 'unread' : ''}`,
      button([el('span', '', heading(letter)), ...notes], toggle, {
        className: 'link',
        ariaExpanded: String(reading === id),
      }),
      reading === id && contents(letter),
    );
  };
  const inbox = () => {
    if (!box) return [el('small', '', 'Loading…')];
    const { total, skip, letters } = box;
    const end = skip + letters.length;
    const before = pages.filter((start) => start < skip);
    return [
      ...letters.map(entry),
      total === 0 && el('p', '', 'You have no mail.'),
      letters.length < total &&
        el(
          'div',
          'row',
          button('Newer', () => leaf(before), { disabled: before.length === 0 }),
          el('small', '', `${skip + 1} to ${end} of ${total}`),
          button('Older', () => leaf([...before, skip, end]), { disabled: end >= total }),
        ),
    ];
  };

  const tab = game.services.add('mail', {
    title: 'Mail',
    when,
    waiting: () => box?.unread ?? 0,
    opened: () => ((pages = [0]), ask()),
    render: () => [
      chooser(Object.entries({ inbox: 'Inbox', write: 'Write' }), view, turn),
      directions(game, 'mail'),
      view === 'inbox' ? inbox() : writing.render(),
    ],
  });
  follow(game, tab, () => ['mail']);
  // Also with the window shut, for the dot on the menu.
  onOutdated(game, 'mail', ask);
  client.on('entered', ask);
  client.onEvent('wallet', () => tab.refresh());
  client.on('content', () => box ?? ask());
  client.onEvent('mailbox', (/** @type {Mailbox} */ value) => {
    if (isSame(box, value)) return;
    if (value.unread > (box?.unread ?? 0)) game.chat.note('You have new mail. Press V.');
    box = value;
    if (value.letters.length === 0 && pages.length > 1) (pages.pop(), ask());
    tab.refresh();
  });
}
