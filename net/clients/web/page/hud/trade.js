// Trading with another player.
import { button, el, quoted } from '../dom.js';
import { coins, itemName, itemSlot } from './items.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{gold: bigint, items: {item: string, count: number}[], accepted: boolean}} Offer
 * @typedef {{with: string, revision: number, mine: Offer, theirs: Offer}} Trade
 */

/** Milliseconds for which their changed offer cannot be accepted, so that it cannot be swapped under a click. */
const LOOK_MS = 1000;

/** @param {Game} game */
export function trade(game) {
  const { client, bags, notices } = game;
  /** @type {Trade | null} */
  let open = null;
  let changedAt = 0;
  /** @type {Map<string, HTMLElement>} */
  const prompts = new Map();
  /** @param {string} item */
  const offered = (item) => open?.mine.items.find((line) => line.item === item)?.count ?? 0;
  // It outlives each rebuilding of the window, and so does what is being typed in it.
  const gold = el('input', { id: 'trade-gold', inputMode: 'numeric', placeholder: '0', autocomplete: 'off' });
  gold.onchange = () => {
    const digits = gold.value.replace(/[\s,]/g, '') || '0';
    if (!/^\d{1,18}$/.test(digits)) notices.warn('Give the gold as a whole number');
    else if (BigInt(digits) > game.gold) notices.warn('You do not have that much gold');
    else if (game.send('trade_gold', { gold: BigInt(digits) })) return;
    gold.value = String(open?.mine.gold || '');
  };

  /** @param {Offer} offer @param {boolean} mine */
  const side = (offer, mine) =>
    el(
      'div',
      { id: mine ? 'my-offer' : 'their-offer', className: `offer ${offer.accepted ? 'accepted' : ''}` },
      el('h3', '', mine ? 'You give' : 'You get'),
      offer.items.map(({ item, count }) =>
        el(
          'div',
          'ware',
          itemSlot(game, item, count, () => mine && game.send('trade_item', { item, count: count - 1 })),
          itemName(game, item, count),
        ),
      ),
      offer.items.length === 0 && el('small', '', mine ? 'Choose items in your bags to offer them.' : 'No items'),
      mine ? el('label', 'row', 'Gold', gold) : el('div', 'row', 'Gold', coins(offer.gold)),
      el('small', 'state', offer.accepted ? 'Accepted' : 'Not accepted yet'),
    );

  const window = game.windows.add('trade', 'Trade', () => {
    if (!open) return [];
    const { mine, theirs, revision } = open;
    const text = mine.accepted ? (theirs.accepted ? 'Trading…' : 'Waiting for them…') : 'Accept trade';
    const disabled = mine.accepted || performance.now() - changedAt < LOOK_MS;
    return [
      el('div', 'sides', side(mine, true), side(theirs, false)),
      el(
        'div',
        'buttons',
        button(text, () => game.send('trade_accept', { revision }), { className: 'primary', disabled }),
        button('Cancel', () => window.dismiss()),
      ),
    ];
  });
  const close = () => {
    open = null;
    window.close();
    bags.window.refresh();
  };
  window.dismissed = () => (game.send('trade_cancel'), close());

  client.onEvent('trade_requested', ({ from: name, seconds }) => {
    const question = [quoted(name), ' wants to trade.'];
    prompts.set(
      name,
      notices.ask(
        question,
        seconds,
        () => game.send('trade_request', { name }),
        () => game.send('trade_cancel'),
      ),
    );
    setTimeout(() => prompts.get(name)?.isConnected || prompts.delete(name), seconds * 1000 + 100);
  });
  client.onEvent('trade', (/** @type {Trade} */ value) => {
    /** @param {Offer} [offer] */
    const goods = (offer) => `${offer?.gold} ${JSON.stringify(offer?.items)}`;
    if (open && goods(open.theirs) !== goods(value.theirs)) {
      changedAt = performance.now();
      setTimeout(() => window.refresh(), LOOK_MS + 20);
    }
    if (document.activeElement !== gold) gold.value = String(value.mine.gold || '');
    prompts.get(value.with)?.remove();
    open = value;
    window.title = ['Trade with ', quoted(value.with)];
    window.open();
    bags.window.open();
  });
  client.onEvent('trade_closed', ({ with: name, done, reason }) => {
    prompts.get(name)?.remove();
    if (open?.with === name) close();
    game.chat.note('The trade with ', quoted(name), done ? ' is done.' : ` is off: ${reason}.`);
    if (done) notices.tell('gain', 'Trade complete');
  });
  client.on('entered', close);

  bags.uses.push((item, held) => {
    /** @param {string} text @param {number} count */
    const offer = (text, count) => button(text, () => game.send('trade_item', { item, count }), 'primary');
    const left = open ? held - offered(item) : 0;
    return [left > 0 && offer('Offer one', offered(item) + 1), left > 1 && offer('Offer all', held)];
  });
}
