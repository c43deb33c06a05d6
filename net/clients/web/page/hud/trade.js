// Trading with another player.
import { button, el, quoted, setText } from '../dom.js';
import { translate } from '../translate.js';
import { sumIn } from './forms.js';
import { coins, itemName, itemSlot } from './items.js';
import { pieceOf } from './pieces.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{gold: bigint, items: {item: string, count: number}[], accepted: boolean}} Offer
 * @typedef {{with: string, revision: number, mine: Offer, theirs: Offer}} Trade
 */

/** Milliseconds for which their changed offer cannot be accepted, so that it cannot be swapped under a click. */
const LOOK_MS = 1000;
/** By a refusal's code: how it reads if it is the player's own, and after the other's name. @type {Record<string, [string, string]>} */
const OBSTACLES = {
  bags_full: ['your bags are full', "'s bags are full"],
  not_held: ['you no longer have what you offered', ' no longer has what they offered'],
  not_enough_gold: ['you do not have that much gold', ' does not have that much gold'],
  too_much_gold: ['you cannot hold that much gold', ' cannot hold that much gold'],
};

/** @param {Game} game */
export function trade(game) {
  const { client, bags, notices, prompts } = game;
  /** @type {Trade | null} */
  let open = null;
  let changedAt = 0;
  /** @param {string} item */
  const offered = (item) => open?.mine.items.find((line) => line.item === item)?.count ?? 0;
  // It outlives each rebuilding of the window, and so does what is being typed in it.
  const gold = el('input', { id: 'trade-gold', inputMode: 'numeric', placeholder: '0', autocomplete: 'off' });
  const typed = () => sumIn(gold);
  // Only Enter or the button offers it: leaving the field, or a change of the trade, would send half of a sum.
  const setGold = el('button', '', 'Offer');
  const goldForm = el('form', 'row', el('label', 'row', 'Gold', gold), setGold);
  goldForm.onsubmit = () => {
    const sum = typed();
    if (sum === null) notices.warn('Give the gold as a whole number');
    else if (sum > game.gold) notices.warn('You do not have that much gold');
    else game.send('trade_gold', { gold: sum });
    return false;
  };
  const accept = button('', () => game.send('trade_accept', { revision: open?.revision }), 'primary');
  const showButtons = () => {
    if (!open) return;
    const { mine, theirs } = open;
    setGold.disabled = typed() === mine.gold;
    const text = mine.accepted ? (theirs.accepted ? 'Trading…' : 'Waiting for them…') : 'Accept trade';
    setText(accept, setGold.disabled || mine.accepted ? text : 'Offer the gold first');
    accept.disabled = !setGold.disabled || mine.accepted || performance.now() - changedAt < LOOK_MS;
  };
  gold.oninput = showButtons;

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
      mine ? goldForm : el('div', 'row', 'Gold', coins(offer.gold)),
      el('small', 'state', offer.accepted ? 'Accepted' : 'Not accepted yet'),
    );

  const window = game.windows.add('trade', 'Trade', () => {
    if (!open) return [];
    const { mine, theirs } = open;
    showButtons();
    return [
      el('div', 'sides', side(mine, true), side(theirs, false)),
      el(
        'div',
        'buttons',
        accept,
        button('Cancel', () => window.dismiss()),
      ),
    ];
  });
  const close = () => {
    open = null;
    window.close();
    bags.window.refresh();
  };
  window.dismissed = () => (open && game.send('trade_decline', { name: open.with }), close());

  client.onEvent('trade_requested', ({ from: name, seconds }) =>
    prompts.ask('trade', name, ' wants to trade.', seconds, (yes) =>
      game.send(yes ? 'trade_request' : 'trade_decline', { name }),
    ),
  );
  client.onEvent('trade_withdrawn', ({ from: name }) => prompts.drop('trade', name));
  client.onEvent('trade', (/** @type {Trade} */ value) => {
    /** @param {Offer} [offer] */
    const goods = (offer) => `${offer?.gold} ${JSON.stringify(offer?.items)}`;
    if (open && goods(open.theirs) !== goods(value.theirs)) {
      changedAt = performance.now();
      setTimeout(showButtons, LOOK_MS + 20);
    }
    if (open?.with !== value.with) gold.value = String(value.mine.gold || '');
    prompts.drop('trade', value.with);
    open = value;
    window.title = ['Trade with ', quoted(value.with)];
    window.open();
    bags.window.open();
  });
  client.onEvent('trade_closed', ({ with: name, done, reason, code, who }) => {
    prompts.drop('trade', name);
    if (open?.with === name) close();
    const [mine, theirs] = OBSTACLES[code] ?? [];
    const why = !who || !mine ? reason : who === client.name ? mine : `${who}${theirs}`;
    game.chat.note(
      'The trade with ',
      quoted(name),
      ...(done ? [' is done.'] : [' is off: ', quoted(translate(why)), '.']),
    );
    if (mine && who) notices.warn(why);
    if (done) notices.tell('gain', 'Trade complete');
  });
  client.on('entered', () => (close(), prompts.drop('trade')));

  bags.uses.push((item, held) => {
    /** @param {string} text @param {number} count */
    const offer = (text, count) => button(text, () => game.send('trade_item', { item, count }), 'primary');
    const left = open && !pieceOf(item).bound ? held - offered(item) : 0;
    return [left > 0 && offer('Offer one', offered(item) + 1), left > 1 && offer('Offer all', held)];
  });
}
