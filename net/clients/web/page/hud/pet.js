// The pet's health, and its orders.
import { Meter, button, byId, el, show } from '../dom.js';
import { titled } from '../words.js';

/** @import { Game } from '../game.js' */

/** Each with what it means. The server does not tell which holds, so the page says so when it is given. */
const ORDERS = {
  attack: 'Attacks your target.',
  follow: 'Follows you.',
  stay: 'Stays where it is.',
  defend: 'Fights whoever attacks you.',
  passive: 'Fights only when told to.',
  dismiss: 'Leaves for good.',
};

/** @param {Game} game */
export function pet(game) {
  const figure = () => game.figure(game.client.own('keeping.pet') ?? null);
  /** @param {string} order @param {string} meaning */
  const give = (order, meaning) => {
    const target = order !== 'attack' ? null : game.target?.attackable ? game.target : game.controls.nextEnemy();
    if (order === 'attack' && !target) game.notices.warn('You have no target');
    else if (game.send('order_pet', { order, target: target?.entity.id ?? null }))
      game.notices.tell('gain', `${figure()?.name ?? 'Your pet'}: ${meaning.toLowerCase()}`);
  };
  const orders = Object.entries(ORDERS).map(([order, meaning]) =>
    game.tooltip.attach(
      button(titled(order), () => give(order, meaning)),
      () => [el('p', '', meaning)],
    ),
  );
  const health = new Meter('health');
  health.element.onclick = () => (game.target = figure() ?? game.target);
  const element = el('div', { id: 'pet', className: 'panel', hidden: true }, health.element, orders);
  byId('me').after(element);
  game.every(() => {
    const own = figure();
    show(element, game.client.own('keeping.pet') != null);
    for (const order of orders) show(order, game.can('order_pet'));
    health.set(own?.health ?? 0, own?.name ?? 'Out of sight');
  }, 100);
}
