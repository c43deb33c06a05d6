// The bars of a class's pools, such as energy and combo points.
import { Meter, el, fill, watcher } from '../dom.js';
import { translate } from '../translate.js';

/** @import { Game } from '../game.js' */

/** A pool of at most so many points is shown as that many cells. */
const CELLS = 10;

/** Gives an element, and what keeps it up to date. @param {Game} game */
export function pools(game) {
  const [element, changed, replaced] = [el('div', 'pools'), watcher(), watcher()];
  /** @type {Meter[]} */
  let meters = [];
  const update = () => {
    const { content } = game.client;
    /** @type {{pool: string, points: number}[]} */
    const all = game.client.own('pools.points');
    if (!changed(all, content)) return;
    if (replaced(all?.length)) {
      meters = (all ?? []).map(() => new Meter('pool'));
      fill(
        element,
        meters.map((meter) => meter.element),
      );
    }
    for (const [index, { pool, points }] of (all ?? []).entries()) {
      const [{ name, colour = '#c4841a', max = points }, meter] = [game.about('pool', pool), meters[index]];
      meter.set(points / max, max > CELLS ? `${points} / ${max}` : '');
      meter.element.style.setProperty('--fill', colour);
      meter.element.style.setProperty('--cells', String(max));
      meter.element.classList.toggle('cells', max <= CELLS);
      Object.assign(meter.element, { role: 'img', title: name, ariaLabel: translate(`${name} ${points} of ${max}`) });
    }
  };
  return { element, update };
}
