// The frames of the player and of its target.
import { icon } from '../art/icons.js';
import { portrait } from '../art/looks.js';
import { Meter, button, byId, el, fill, quoted, setText, show, watcher } from '../dom.js';
import { brief } from '../words.js';
import { COLOURS } from '../world/figures.js';
import { challenge } from './duel.js';
import { pools } from './pools.js';

/**
 * @import { Game } from '../game.js'
 * @import { Figure } from '../world/figures.js'
 */

/** A buff that lasts longer, in seconds, shows no timer. */
const LASTING = 6000;

/** @param {Game} game */
export function units(game) {
  const [showMe, showTarget] = [frame(game, byId('me'), true), frame(game, byId('target'), false)];
  const death = byId('death');
  game.every(() => {
    // The dead rise far away, where the old target would only lead back.
    if (game.me?.dead) game.target = null;
    showMe(game.me);
    showTarget(game.target);
    show(death, game.me?.dead && !game.watching);
  });
  game.client.onEvent('damaged', (_, { subject, other }) => {
    const attacker = game.figure(other);
    // A healer keeps the player that it has chosen.
    const engaged = game.target?.attackable || game.target?.family === 'avatar';
    if (subject === game.me?.entity.id && attacker?.attackable && !engaged) game.target = attacker;
  });
  game.client.onEvent('levelled', ({ level }, { subject }) => {
    if (subject === game.me?.entity.id) game.notices.tell('title', `Level ${level}`);
  });
}

/** @param {Game} game @param {HTMLElement} element @param {boolean} own */
function frame(game, element, own) {
  const [face, name, level, buffs, offers] = [
    el('div', 'face'),
    el('b', 'name'),
    el('span', 'level'),
    el('div', 'buffs'),
    el('div', 'offers'),
  ];
  const [health, mana, cast] = [new Meter('health'), new Meter('mana'), new Meter('cast')];
  const points = own ? pools(game) : null;
  fill(
    element,
    el(
      'div',
      'panel',
      face,
      level,
      el('div', 'bars', name, health.element, mana.element, points?.element, cast.element),
    ),
    offers,
    buffs,
  );
  face.onclick = () => (game.target = own ? game.me : game.target);
  const [renamed, rebuffed] = [watcher(), watcher()];
  /** @type {{until: bigint, timer: HTMLElement}[]} */
  let timers = [];

  /** @param {Figure | null} figure */
  return (figure) => {
    show(element, figure?.entity.fields.size);
    if (!figure) return;
    const { entity, relation } = figure;
    if (renamed(figure, figure.name, figure.look, relation)) {
      fill(face, portrait(figure.look, 128, figure.variant));
      fill(name, quoted(figure.name), figure.resource.boss && el('em', '', ' Boss')).style.color = COLOURS[relation];
      element.classList.toggle('hostile', relation === 'enemy' || relation === 'neutral');
      fill(offers, figure.family === 'avatar' && relation !== 'self' ? offersTo(game, figure) : null);
    }
    show(level, entity.get('body.level'));
    setText(level, String(entity.get('body.level')));
    health.set(
      figure.health,
      figure.dead ? 'Dead' : figure.broken ? 'Broken' : `${entity.get('health.current')} / ${entity.get('health.max')}`,
    );
    const pool = own ? game.mana : null;
    mana.set(pool && pool.points / pool.most, `${pool?.points} / ${pool?.most}`);
    points?.update();
    const bar = own ? null : entity.get('casting.bar');
    cast.set(bar ? game.progress(bar) : null, bar ? game.about('spell', bar.spell).name : '');

    /** @type {{buff: string, stacks: number, until: bigint}[] | undefined} */
    const shown = entity.get('buffs.shown');
    if (rebuffed(shown, game.client.content)) {
      timers = [];
      fill(
        buffs,
        (shown ?? []).map(({ buff: key, stacks, until }) => {
          const [buff, timer] = [game.about('buff', key), el('small')];
          timers.push({ until, timer });
          const parts = [icon(buff.icon, buff.name), stacks > 1 && el('span', 'count', stacks), timer];
          const cancels = own && !buff.harmful && game.can('cancel_buff');
          const badge = cancels
            ? button(parts, () => game.send('cancel_buff', { buff: key }), {
                className: 'buff',
                ariaLabel: `End ${buff.name}`,
              })
            : el(
                'div',
                { className: `buff ${buff.harmful ? 'harmful' : ''}`, role: 'img', ariaLabel: buff.name },
                parts,
              );
          return game.tooltip.attach(badge, () => [
            el('b', '', buff.name),
            el('p', '', buff.description),
            cancels && el('small', '', 'Click to end it.'),
          ]);
        }),
      );
    }
    for (const { until, timer } of timers)
      setText(timer, game.until(until) < LASTING ? brief(Math.max(game.until(until), 0)) : '');
  };
}

/** What can be asked of another player. @param {Game} game @param {Figure} player */
function offersTo(game, { name, relation }) {
  /** @param {string} command */
  const ask = (command) => () => game.send(command, { name });
  return [
    game.can('party_invite') && relation !== 'party' && button('Invite', ask('party_invite')),
    game.can('trade_request') && button('Trade', ask('trade_request')),
    game.can('duel') && relation !== 'enemy' && button('Duel', () => challenge(game, name)),
    game.can('whisper') && button('Whisper', () => game.chat.whisperTo(name)),
    game.person.offered && button('…', () => game.person.open(name), { ariaLabel: 'More', title: 'More' }),
  ];
}
