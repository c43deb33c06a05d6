// The copies of a busy map, and changing between them.
import { button, byId, el, fill, show } from '../dom.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{limit: number, channels: {channel: number, players: number, party: number}[]}} Listing
 */

/** Milliseconds between askings while the list is open. */
const REFRESH_MS = 2000;

/** @param {Game} game */
export function channels(game) {
  const [{ client }, opener] = [game, byId('channel')];
  let present = 0;
  /** @type {Listing | null} */
  let listing = null;

  const window = game.windows.add('channels', 'Channels', () => [
    el('small', '', 'A busy map has several copies. You see the players in yours.'),
    listing?.channels.map(({ channel, players, party }) =>
      el(
        'div',
        'ware',
        el('b', '', `Channel ${channel}`),
        el('span', '', `${players} / ${listing?.limit}`, party > 0 && el('small', '', ` · ${party} of your party`)),
        button(channel === present ? 'You are here' : 'Switch', () => game.send('switch_channel', { channel }), {
          disabled: channel === present,
        }),
      ),
    ),
  ]);
  window.opened = () => game.send('list_channels');
  game.every(() => window.isOpen && game.send('list_channels'), REFRESH_MS);
  opener.onclick = () => window.toggle();

  client.onEvent('channel', ({ channel }) => {
    [present, listing] = [channel, null];
    show(fill(opener, `Channel ${channel}`), channel > 0 && game.can('list_channels'));
    window.close();
  });
  client.onEvent('channels', (value) => {
    // Rebuilding it would swallow a click that is under way.
    const same = JSON.stringify(value) === JSON.stringify(listing);
    listing = value;
    if (!same) window.refresh();
  });
}
