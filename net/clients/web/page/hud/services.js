// What mobs do for players: where it can be had, and its buttons in a dialog.
import { distance } from '../../client/src/index.js';
import { button, el, watcher } from '../dom.js';
import { coins } from './items.js';
import { pieceOf, repairPrice } from './pieces.js';

/**
 * @import { Game } from '../game.js'
 * @import { Tab } from './tabs.js'
 */

/** Metres past the reach at which the server is left to judge, since it sees both a little elsewhere. */
const SLACK = 0.5;

/** @param {Game} game @param {string} service */
const providers = (game, service) =>
  game.client.content.all('mob').filter(([, mob]) => mob.services?.includes(service));

/** Whether the game has a service at all. @param {Game} game @param {string} service */
export function exists(game, service) {
  return game.economy.anywhere.includes(service) || providers(game, service).length > 0;
}

/** @param {Game} game @param {string} service */
export function isNear(game, service) {
  return (
    game.economy.anywhere.includes(service) ||
    game.world.shown.some(
      ({ resource, dead, pose }) =>
        resource.services?.includes(service) && !dead && distance(pose, game.pose) <= game.reach + SLACK,
    )
  );
}

/** Says where to go for a service, unless the player is there. @param {Game} game @param {string} service */
export function directions(game, service) {
  const [key] = providers(game, service)[0] ?? [];
  if (isNear(game, service)) return null;
  return el('small', 'far', key ? `Go to ${game.about('mob', key).name} to use this.` : 'Nobody offers this.');
}

/** Keeps a tab and the bags true to the gold, and to which services are near. @param {Game} game @param {Tab} tab @param {() => string[]} services */
export function follow(game, tab, services) {
  const changed = watcher();
  game.every(() => {
    if (!tab.isOpen || !changed(game.gold, ...services().map((service) => isNear(game, service)))) return;
    tab.refresh();
    game.bags.window.refresh();
  }, 200);
}

/** @param {Game} game */
function repair(game) {
  const { items, worn } = game.bags.held;
  const damaged = [...worn, ...items.map(({ item }) => item)].filter((item) => pieceOf(item).wear > 0);
  const price = damaged.reduce((sum, item) => sum + repairPrice(game, item), 0);
  const text = damaged.length > 0 ? ['Repair all for ', coins(price)] : 'Nothing needs repair';
  return button(text, () => game.send('repair'), { disabled: damaged.length === 0 });
}

/** @param {Game} game @param {string[]} services A mob's. @param {() => void} leave Ends the talk. */
export function serviceButtons(game, services, leave) {
  const stations = game.client.content.all('recipe').map(([, { station }]) => station);
  const guild = services.includes('guild');
  /** @param {boolean} offered @param {string} text @param {string} id */
  const opens = (offered, text, id, tabs = game.services) =>
    offered &&
    tabs.has(id) &&
    button(text, () => {
      leave();
      tabs.open(id);
      if (tabs === game.services) game.bags.window.open();
    });
  return [
    opens(services.includes('bank'), 'Bank', 'bank'),
    opens(services.includes('mail'), 'Mail', 'mail'),
    opens(services.includes('auction'), 'Auctions', 'auction'),
    opens(guild, 'Guild bank', 'guild_bank'),
    opens(guild && !game.guild.name, 'Found a guild', 'guild', game.social),
    opens(
      services.some((service) => stations.includes(service)),
      'Craft',
      'crafting',
    ),
    services.includes('repair') && game.can('repair') && repair(game),
  ].filter(Boolean);
}
