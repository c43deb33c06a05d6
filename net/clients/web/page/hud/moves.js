// Buttons to jump, dive and dodge, which a touch screen has no other way to; and the breath that is left.
import { icon } from '../art/icons.js';
import { Meter, byId, el, show, watcher } from '../dom.js';

/**
 * @import { Action } from '../../client/src/index.js'
 * @import { Game } from '../game.js'
 */

/** @type {Record<Action, {name: string, word: string, key: string, text: string}>} */
const MOVES = {
  up: {
    name: 'Jump',
    word: 'jump',
    key: 'Space',
    text: 'Hold it to rise in water, on a ladder or on a mount that flies.',
  },
  down: { name: 'Dive', word: 'dive', key: 'X', text: 'Hold it to sink in water, on a ladder or in flight.' },
  dodge: {
    name: 'Dodge',
    word: 'dodge',
    key: 'Q',
    text: 'Roll the way that you go. Spells and hazards miss you meanwhile.',
  },
};

/** @param {Game} game */
export function moves(game) {
  const { client, controls } = game;
  /** @param {Action} action */
  const slot = (action) => {
    const { name, word, key, text } = MOVES[action];
    const element = el(
      'button',
      { type: 'button', className: 'slot', ariaLabel: name },
      icon(word, name),
      el('i', 'sweep'),
      el('kbd', '', key),
    );
    element.onpointerdown = ({ pointerId }) => (element.setPointerCapture(pointerId), controls.act(action, true));
    element.onlostpointercapture = () => controls.act(action, false);
    // A click that no pointer made is the keyboard's.
    element.onclick = ({ detail }) => detail === 0 && game.walker.press(action);
    element.oncontextmenu = (event) => event.preventDefault();
    return game.tooltip.attach(element, () => [el('b', '', name), el('p', '', text)]);
  };
  const [up, down, dodge] = [slot('up'), slot('down'), slot('dodge')];
  const panel = el('div', { id: 'moves', className: 'panel', hidden: true }, down, dodge, up);
  byId('menu').before(panel);

  const [rested, changed] = [span(game), watcher()];
  game.every(() => {
    const [agility, mode] = [client.own('movement.agility'), game.me?.mode];
    const floats = mode === 'swimming' || mode === 'flying' || mode === 'climbing';
    const climbs = floats || controls.atLadder;
    show(panel, game.can('maneuver') && (agility || climbs));
    show(up, climbs || agility?.jump > 0 || agility?.flies);
    show(down, climbs);
    show(dodge, agility?.dodge > 0);
    const left = rested(agility?.dodge_at ?? 0);
    if (!changed(Math.ceil(left * 60))) return;
    dodge.style.setProperty('--left', `${left}turn`);
    dodge.classList.toggle('cooling', left > 0);
  }, 50);

  const [breath, held] = [new Meter('breath'), span(game)];
  byId('cast').before(el('div', { id: 'breath' }, breath.element));
  game.every(() => {
    const until = game.me?.dead ? undefined : client.own('breath.until');
    breath.set(until === undefined ? null : held(until), game.until(until ?? 0) > 0 ? 'Breath' : 'Drowning');
  }, 100);
}

/** Gives a function for the share that is left of a time whose end alone is told. @param {Game} game */
function span(game) {
  let [from, end] = [0, 0];
  return (/** @type {bigint | number} */ until) => {
    if (Number(until) !== end) [from, end] = [game.tick, Number(until)];
    return end > game.tick ? Math.min((end - game.tick) / Math.max(end - from, 1), 1) : 0;
  };
}
