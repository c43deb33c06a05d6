// The named part of the map that the player is in.
import { byId, el, setText, show, watcher } from '../dom.js';

/** @import { Game } from '../game.js' */

/** @param {Game} game */
export function zone(game) {
  const [line, changed] = [el('div', { id: 'zone', hidden: true }), watcher()];
  byId('storey').before(line);
  game.every(() => {
    const key = game.client.own('zone.shown');
    if (!changed(key, game.client.content)) return;
    show(line, key);
    if (!key) return;
    const { name, safe, pvp } = game.about('zone', key);
    const text = `${name}${safe ? ' · safe' : pvp ? ' · PvP' : ''}`;
    setText(line, text);
    line.className = safe ? 'good' : pvp ? 'bad' : '';
    game.notices.tell(pvp && !safe ? 'warning' : 'gain', text);
  }, 200);
}
