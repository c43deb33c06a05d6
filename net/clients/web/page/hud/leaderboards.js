// The leaderboards.
import { el, quoted } from '../dom.js';
import { chooser } from './forms.js';
import { sparing } from './requests.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{board: string, rows: {name: string, score: bigint}[], rank: number, score: bigint}} Standings
 */

/** @param {Game} game */
export function leaderboards(game) {
  const { client } = game;
  let chosen = '';
  /** @type {Standings | null} */
  let standings = null;
  const boards = () => client.content.all('leaderboard').map(([key]) => key);
  const current = () => (boards().includes(chosen) ? chosen : boards()[0]);
  const ask = sparing(game, () => game.send('leaderboard_open', { board: current() }));

  /** @param {Standings} standings */
  const table = ({ rows, rank, score }) => {
    const points = score.toLocaleString('en');
    const unranked = score === 0n ? 'You have no score here yet.' : `Your score is ${points}.`;
    const lines = rows.map(({ name, score }, index) =>
      el(
        'tr',
        name === client.name ? 'good' : '',
        [index + 1, quoted(name), score.toLocaleString('en')].map((cell) => el('td', '', cell)),
      ),
    );
    return [
      el('p', '', rank > 0 ? `You are number ${rank}, with ${points}.` : unranked),
      el('table', 'standings', lines),
    ];
  };
  const tab = game.social.add('leaderboards', {
    title: 'Rankings',
    when: () => game.can('leaderboard_open') && boards().length > 0,
    opened: ask,
    render: () => [
      chooser(
        boards().map((key) => [key, game.about('leaderboard', key).name]),
        current(),
        (key) => ((chosen = key), ask(), tab.refresh()),
      ),
      standings?.board === current() ? table(standings) : el('small', '', 'Loading…'),
    ],
  });
  client.onEvent('leaderboard', (value) => ((standings = value), tab.refresh()));
}
