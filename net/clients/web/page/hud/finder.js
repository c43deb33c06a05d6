// Queueing for a dungeon or an arena.
import { button, byId, el, fill, show } from '../dom.js';
import { titled } from '../words.js';
import { sums } from './items.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{activity: string, state: string, role: string, seconds: number, waiting: number}} Place
 */

/** Milliseconds of silence after which the queue counts as lost, with the service that kept it. */
const SILENCE_MS = 15_000;
/** @type {Place} */
const NOWHERE = { activity: '', state: 'none', role: '', seconds: 0, waiting: 0 };

/** @param {Game} game */
export function finder(game) {
  const [{ client, prompts, chat }, reminder, progress] = [game, byId('queued'), el('small', 'good')];
  let [place, heardAt] = [NOWHERE, 0];
  /** What was last asked for. @type {{activity: string, roles: string[]} | null} */
  let wish = null;
  const roles = new Set(['damage']);

  const activities = () =>
    ['dungeon', 'arena'].flatMap((kind) => client.content.all(kind).map(([key]) => `${kind}.${key}`));
  /** @param {string} activity */
  const about = (activity) => game.about(activity.split('.')[0], activity.slice(activity.indexOf('.') + 1));

  /** @param {string} role @param {number} count */
  const roleBox = (role, count) => {
    const box = el('input', { type: 'checkbox', checked: roles.has(role), disabled: place.state !== 'none' });
    box.onchange = () => (box.checked ? roles.add(role) : roles.delete(role), tab.refresh());
    return el('label', 'check', box, titled(role), count > 1 && ` ×${count}`);
  };
  /** @param {string} activity */
  const entry = (activity) => {
    const { name, roles: needed = {}, team = 1, reward } = about(activity);
    const [isArena, queued] = [activity.startsWith('arena.'), place.activity === activity];
    const join = () => {
      wish = { activity, roles: Object.keys(needed).filter((role) => roles.has(role)) };
      if (isArena || wish.roles.length > 0) game.send('finder_join', wish);
      else game.notices.warn('Choose a role');
    };
    const terms = isArena
      ? [el('small', '', `Arena, ${team} against ${team}`), ...sums(game, reward)]
      : Object.entries(needed).map(([role, count]) => roleBox(role, count));
    return el(
      'div',
      'ware listing',
      el('span', 'lines', el('b', '', name), el('span', 'sums', terms), queued && progress),
      queued
        ? button('Leave queue', () => game.send('finder_leave'), { disabled: place.state === 'matched' })
        : button('Join', join, { ariaLabel: `Join ${name}`, disabled: place.state !== 'none' }),
    );
  };
  const tab = game.social.add('finder', {
    title: 'Finder',
    when: () => game.can('finder_join') && activities().length > 0,
    render: () => [activities().map(entry), el('small', '', 'A party is matched together once all of it has joined.')],
  });
  reminder.onclick = tab.open;

  /** @param {Place} next */
  const learn = (next) => {
    const { activity, state, role, seconds, waiting } = next;
    const [was, { name }] = [place, about(activity)];
    [place, heardAt] = [state === 'none' ? NOWHERE : next, performance.now()];
    const status = {
      waiting: `In the queue: ${waiting} waiting`,
      ready: 'A group is found',
      accepted: 'Waiting for the others',
      matched: 'You go as soon as you are out of a fight',
    }[state];
    fill(progress, status);
    show(fill(reminder, status), status);
    // The queue reports every few seconds, and rebuilding the tab would swallow a click.
    if (state === was.state && place.activity === was.activity) return;
    prompts.drop('finder');
    if (state === 'ready') {
      const question = role ? `${name} is ready. Your role: ${titled(role)}.` : `${name} is ready.`;
      prompts.offer('finder', activity, [question], seconds, [
        ['Ready', () => game.send('finder_accept')],
        ['Decline', () => game.send('finder_leave')],
      ]);
    } else if (state === 'waiting') {
      chat.note(
        was.state === 'none' ? `You are in the queue for ${name}.` : 'Someone was not ready. You keep your place.',
      );
    } else if (state === 'none' && was.state !== 'matched') {
      chat.note('You have left the queue.');
    }
    tab.refresh();
  };
  client.onEvent('finder', learn);
  client.on('entered', () => place.state === 'matched' && learn(NOWHERE));
  game.every((now) => {
    if (place.state === 'none' || now - heardAt < SILENCE_MS + (place.state === 'waiting' ? 0 : place.seconds * 1000))
      return;
    if (place.state === 'matched') return;
    heardAt = now;
    if (wish?.activity === place.activity) game.send('finder_join', wish);
    else learn(NOWHERE);
  }, 1000);
}
