// The character sheet: the avatar's stats, with its gear and its buffs; its skills and its lockouts.
import { el, quoted, watcher } from '../dom.js';
import { titled } from '../words.js';
import { lasting } from './time.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {Record<string, bigint> & {resistances: {school: string, percent: number}[]}} Stats In thousandths.
 */

/** Each stat's unit, and the value at which it does nothing and is left out. @type {Record<string, [string, number?]>} */
const UNITS = {
  mana: ['', 0],
  speed: [' m/s'],
  critical: ['%'],
  haste: ['%'],
  regeneration: [' a second', 0],
  mana_regeneration: [' a second', 0],
  damage_done: ['%', 100],
  damage_taken: ['%', 100],
  healing_taken: ['%', 100],
};

/** @param {Game} game */
export function sheet(game) {
  const { client } = game;
  /** @type {Stats | null} */
  let stats = null;
  /** In thousandths too. @type {{attribute: string, value: bigint}[]} */
  let attributes = [];

  /** @param {string} name @param {string} value */
  const row = (name, value) => el('tr', '', el('th', '', name), el('td', '', value));
  const render = () => {
    if (!stats) return [];
    const { resistances, ...amounts } = stats;
    const rows = Object.entries(amounts).map(([stat, thousandths]) => {
      const [value, [unit, idle] = ['']] = [Number(thousandths) / 1000, UNITS[stat]];
      return value !== idle && row(titled(stat), `${value.toLocaleString('en')}${unit}`);
    });
    const shields = resistances.map(({ school, percent }) =>
      row(`${game.about('school', school).name} resistance`, `${percent}%`),
    );
    const traits = attributes.map(({ attribute, value }) => {
      const { name, gives = {} } = game.about('attribute', attribute);
      const each = Object.entries(gives).map(([stat, amount]) => `${amount} ${stat.replaceAll('_', ' ')}`);
      return game.tooltip.attach(row(name, (Number(value) / 1000).toLocaleString('en')), () => [
        el('b', '', name),
        each.length > 0 && el('p', '', `Each point gives ${each.join(' and ')}.`),
      ]);
    });
    const { skills, lockouts } = game.wallet;
    const professions = [...skills].map(([key, points]) => row(game.about('profession', key).name, String(points)));
    const locks = lockouts.map(({ mob, hours }) => row(game.about('mob', mob).name, lasting(hours * 3600)));
    return [
      el('h3', '', quoted(client.own('identity.name') ?? '')),
      el('small', '', `Level ${game.level} ${game.me?.resource.name ?? ''}`),
      el('table', '', traits, rows, shields),
      professions.length > 0 && [el('h3', '', 'Skills'), el('table', '', professions)],
      locks.length > 0 && [
        el('h3', '', 'Lockouts'),
        el('small', '', 'These give you nothing until the time is up.'),
        el('table', '', locks),
      ],
    ];
  };
  const window = game.windows.add('sheet', 'Character sheet', render, {
    icon: 'shield',
    key: 'P',
    when: () => Boolean(client.schema?.event('stats')),
  });
  game.onReset(() => (([stats, attributes] = [null, []]), window.refresh()));
  client.onEvent('attributes', (value) => ((attributes = value.attributes), window.refresh()));
  client.onEvent('stats', (value) => ((stats = value), window.refresh()));
  const changed = watcher();
  game.every(() => changed(game.level, game.me, game.wallet.skills, game.wallet.lockouts) && window.refresh(), 200);
}
