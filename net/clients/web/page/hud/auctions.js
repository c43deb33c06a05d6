// The auction house: searching it, bidding and buying.
import { button, el, fill, quoted } from '../dom.js';
import { titled } from '../words.js';
import { chooser, form, labelled, numberField, sumIn, textField, wary } from './forms.js';
import { coins, itemName, itemSlot } from './items.js';
import { selling } from './listing.js';
import { isSame, onOutdated, order, sparing } from './requests.js';
import { directions, exists, follow, isNear } from './services.js';
import { lasting } from './time.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{id: bigint, item: string, count: number, seller: string, bid: bigint, next_bid: bigint, buyout: bigint,
 *   seconds: number}} Listing
 * @typedef {{listing: bigint, gold: bigint}} Offer
 */

const VIEWS = Object.entries({ search: 'Search', sell: 'Sell', mine: 'My auctions' });
const MOST_LEVEL = 1_000_000n;

/** @param {Game} game */
export function auctions(game) {
  const { client, notices } = game;
  let view = 'search';
  /** @type {{listings: Listing[], next: string} | null} */
  let found = null;
  /** @type {{selling: Listing[], bidding: Listing[]} | null} */
  let own = null;
  let query = { text: '', category: '', min_level: 0, max_level: 0, max_price: 0n };
  /** What each page comes after, up to the one that is shown. */
  let pages = [''];
  /** The listing for which a bid is being typed. @type {bigint | null} */
  let wanted = null;
  const [text, category] = [textField('Name of an item', 64, false), el('select', { ariaLabel: 'Category' })];
  const limits = ['Lowest level', 'Highest level', 'Most for one'].map((label) => numberField(label, 'Any'));
  const bid = numberField('Your bid');

  const ask = sparing(game, () => {
    if (view === 'search') game.send('auction_search', { ...query, after: pages.at(-1) });
    else if (view === 'mine') game.send('auction_mine');
  });
  /** @param {string} next */
  const turn = (next) => (([view, wanted] = [next, null]), ask(), tab.refresh());
  const sale = selling(game, { isOpen: () => tab.isOpen, begin: () => turn('sell'), done: () => turn('mine') });
  /** @param {string} note */
  const settled = (note) => () => ((wanted = null), notices.tell('gain', note), tab.refresh(), ask());
  /** @type {(offer: Offer) => void} */
  const sendBid = order(game, 'auction_bid', settled('Your bid is placed'));
  /** @type {(offer: Offer) => void} */
  const buy = order(game, 'auction_buy', settled('Bought: it comes by mail'));

  const search = () => {
    const [least, most, price] = limits.map(sumIn);
    if (least === null || most === null || price === null || least > MOST_LEVEL || most > MOST_LEVEL)
      return notices.warn('Give levels and prices as whole numbers');
    const levels = { min_level: Number(least), max_level: Number(most) };
    [query, pages] = [{ text: text.value.trim(), category: category.value, ...levels, max_price: price }, ['']];
    ask();
    tab.refresh();
  };
  category.onchange = search;
  const listCategories = () => {
    const all = new Set(client.content.all('item').map(([, item]) => item.category ?? item.slot ?? 'other'));
    const options = [...all].sort().map((value) => el('option', { value }, titled(value)));
    fill(category, el('option', { value: '' }, 'All kinds'), options).value = query.category;
  };

  /** @param {Listing} listing */
  const offers = ({ id, seller, bid: last, next_bid, buyout }, leads = false) => {
    const far = !isNear(game, 'auction');
    const outright =
      buyout > 0 && wary(['Buy ', coins(buyout)], 'Really buy?', () => buy({ listing: id, gold: buyout }), far);
    if (seller === client.name) {
      const cancel = () => game.send('auction_cancel', { listing: id });
      return [
        el('small', '', last > 0 ? 'Bid: ' : 'Starts at ', coins(last || next_bid)),
        buyout > 0 && el('small', '', 'Buy-out: ', coins(buyout)),
        last === 0n && wary('Cancel', 'Lose the fee?', cancel, far),
      ];
    }
    if (leads) return [el('small', '', 'Your bid: ', coins(last)), outright];
    const place = () => {
      const gold = sumIn(bid);
      if (gold === null || gold < next_bid) notices.warn(`Bid at least ${next_bid}`);
      else sendBid({ listing: id, gold });
    };
    if (id === wanted)
      return [
        form(
          'line',
          place,
          bid,
          el('button', 'primary', 'Place bid'),
          button('Back', () => turn(view)),
        ),
      ];
    const begin = () => (([wanted, bid.value] = [id, String(next_bid)]), tab.refresh(), bid.select());
    return [
      (buyout === 0n || next_bid < buyout) && button(['Bid ', coins(next_bid)], begin, { disabled: far }),
      outright,
    ];
  };
  /** @param {Listing} listing */
  const row = (listing, leads = false) => {
    const { item, count, seller, seconds } = listing;
    const facts = el('small', '', quoted(seller), ' · ', `${lasting(seconds)} left`);
    return el(
      'div',
      'ware listing',
      itemSlot(game, item, count),
      el('span', 'lines', itemName(game, item, count), facts),
      el('div', 'sums', offers(listing, leads)),
    );
  };
  const results = () => {
    if (!found) return [el('small', '', 'Loading…')];
    const { listings, next } = found;
    return [
      ...listings.map((listing) => row(listing)),
      listings.length === 0 && el('p', '', 'Nothing like that is on sale.'),
      (pages.length > 1 || next !== '') &&
        el(
          'div',
          'row',
          button('Previous', () => (pages.length > 1 && pages.pop(), ask(), tab.rewind()), {
            disabled: pages.length === 1,
          }),
          el('small', '', `Page ${pages.length}`),
          button('Next', () => (pages.includes(next) || pages.push(next), ask(), tab.rewind()), {
            disabled: next === '',
          }),
        ),
    ];
  };
  const searching = () => [
    form(
      'sheet',
      search,
      el('div', 'line', text, category, el('button', '', 'Find')),
      el(
        'div',
        'line',
        limits.map((field) => labelled(field.ariaLabel ?? '', field)),
      ),
    ),
    ...results(),
  ];
  const mine = () => {
    if (!own) return [el('small', '', 'Loading…')];
    return [
      own.selling.length > 0 ? el('h3', '', 'You are selling') : el('p', '', 'You are selling nothing.'),
      ...own.selling.map((listing) => row(listing)),
      own.bidding.length > 0 && el('h3', '', 'You have the highest bid'),
      ...own.bidding.map((listing) => row(listing, true)),
    ];
  };

  const tab = game.services.add('auction', {
    title: 'Auctions',
    when: () => game.can('auction_search') && exists(game, 'auction'),
    opened: () => (listCategories(), ask()),
    render: () => [
      chooser(VIEWS, view, turn),
      directions(game, 'auction'),
      view === 'search' ? searching() : view === 'sell' ? sale.render() : mine(),
    ],
  });
  follow(game, tab, () => ['auction']);
  onOutdated(game, 'auction', () => tab.isOpen && ask());
  // Most likely another was quicker.
  client.onEvent('denied', ({ command }) => /^auction_(bid|buy|cancel)$/.test(command) && ask());
  client.onEvent('auctions', (value) => isSame(found, value) || ((found = value), tab.refresh()));
  client.onEvent('own_auctions', (value) => isSame(own, value) || ((own = value), tab.refresh()));
}
