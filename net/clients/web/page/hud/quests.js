// The quest log, the tracker, and the markers over those who matter to a quest.
import { button, byId, el, fill, watcher } from '../dom.js';
import { coins, itemSlot, sums } from './items.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{sign: string, colour: string, large: boolean}} Marker
 * @typedef {{verb: string, subject: string, to?: string, text: string, have: number, count: number}} Objective
 */

/** For each kind of objective: the kind of its subject, and how to say it. */
const VERBS = {
  kill: ['mob', 'Slay'],
  gather: ['item', 'Gather'],
  talk: ['mob', 'Talk to'],
  reach: ['place', 'Reach'],
  use: ['device', 'Use'],
  escort: ['mob', 'Escort'],
};
const REPEATS = new Map(Object.entries({ daily: 'Daily', always: 'Repeatable' }));
/** @type {Record<string, Marker>} */
const MARKERS = {
  ready: { sign: '?', colour: '#ffd83d', large: true },
  offered: { sign: '!', colour: '#ffd83d', large: true },
  again: { sign: '!', colour: '#7cc4ff', large: true },
  pending: { sign: '?', colour: '#b9b9c2', large: true },
  quarry: { sign: '◆', colour: '#ffd83d', large: false },
};

export class Quests {
  /** Each active quest's progress. @type {Map<string, number[]>} */
  active = new Map();
  /** @type {Set<string>} */
  #done = new Set();
  /** Daily quests that are known to be done for today. The server tells that only by not offering them. @type {Set<string>} */
  #resting = new Set();
  /** The quest that the player last abandoned. */
  #abandoned = '';
  /** By kind, such as `mob.elder`. @type {Map<string, Marker>} */
  #markers = new Map();
  /** The quest whose abandoning waits to be confirmed. */
  #doomed = '';
  #window;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const { client } = game;
    const entry = { icon: 'scroll', key: 'L', when: () => Boolean(client.schema?.event('quests')) };
    const log = (this.#window = game.windows.add('quests', 'Quest log', () => this.#log(), entry));
    let known = false;
    game.onReset(() => {
      [this.active, this.#done, known] = [new Map(), new Set(), false];
      this.#update();
      log.refresh();
    });
    log.opened = () => (this.#doomed = '');
    client.onEvent(
      'quests',
      (/** @type {{active: {quest: string, progress: number[]}[], done: string[]}} */ { active, done }) => {
        /** One that repeats is among the done already, and only leaves the log. @param {string} key */
        const isHandedIn = (key) =>
          this.active.has(key) && key !== this.#abandoned && !active.some((it) => it.quest === key);
        const finished = known ? done.filter((key) => !this.#done.has(key) || isHandedIn(key)) : [];
        for (const key of finished) this.#resting.add(key);
        if (!active.some((it) => it.quest === this.#abandoned)) this.#abandoned = '';
        for (const key of finished) game.notices.tell('title', `Quest completed: ${game.about('quest', key).name}`);
        [this.active, this.#done, known] = [
          new Map(active.map(({ quest, progress }) => [quest, progress])),
          new Set(done),
          true,
        ];
        this.#update();
        log.refresh();
      },
    );
    client.onEvent('dialog', ({ offers }, { other }) => {
      for (const [key, { giver }] of client.content.all('quest')) {
        if (offers.includes(key)) this.#resting.delete(key);
        else if (giver === game.figure(other)?.key && !this.active.has(key)) this.#resting.add(key);
      }
      this.#update();
    });
    client.on('content', () => this.#update());
    const levelled = watcher();
    game.every(() => levelled(game.level) && this.#update(), 200);
    byId('tracker').onclick = () => log.toggle();
  }

  /** @param {string} key */
  markerOf(key, family = 'mob') {
    return this.#markers.get(`${family}.${key}`) ?? null;
  }

  /** @param {string} key @returns {Objective[]} */
  objectives(key) {
    return (this.#game.about('quest', key).objectives ?? []).map(
      (/** @type {any} */ objective, /** @type {number} */ index) => {
        const [verb, [kind, said]] = Object.entries(VERBS).find(([name]) => name in objective) ?? ['', ['', '']];
        const [subject, count] = [objective[verb] ?? '', objective.count ?? 1];
        const { to } = objective;
        const whither = to ? ` to ${this.#game.about('place', to).name}` : '';
        const text = objective.text ?? `${said} ${this.#game.about(kind, subject).name}${whither}`;
        return { verb, subject, to, text, count, have: Math.min(this.active.get(key)?.[index] ?? 0, count) };
      },
    );
  }

  /** A quest's story, objectives and reward. @param {string} key */
  describe(key) {
    const game = this.#game;
    const { name, text, repeats, reward = {} } = game.about('quest', key);
    const rewards = [
      ...Object.entries(reward.items ?? {}).map(([item, count]) => itemSlot(game, item, count)),
      reward.gold > 0 && coins(reward.gold),
      ...sums(game, reward.currencies),
      reward.experience > 0 && el('span', 'xp', `${reward.experience} XP`),
    ].filter(Boolean);
    return [
      el('h3', '', name),
      REPEATS.has(repeats) && el('small', '', REPEATS.get(repeats)),
      el('p', 'story', text),
      this.#list(key),
      rewards.length > 0 && el('div', 'rewards', el('small', '', 'Reward'), rewards),
    ];
  }

  /** @param {string} key */
  #list(key) {
    const [game, objectives] = [this.#game, this.objectives(key)];
    const { giver, receiver = giver } = game.about('quest', key);
    const ready = this.active.has(key) && objectives.every(({ have, count }) => have >= count);
    return el(
      'ul',
      'objectives',
      objectives.map(({ text, have, count }) =>
        el('li', have >= count ? 'met' : '', text, count > 1 && ` ${have}/${count}`),
      ),
      ready && receiver && el('li', 'ready', `Return to ${game.about('mob', receiver).name}`),
    );
  }

  #log() {
    const game = this.#game;
    /** @param {string} quest */
    const doom = (quest) => () => ((this.#doomed = quest), this.#window.refresh());
    /** @param {string} quest */
    const abandon = (quest) => () => {
      if (game.send('abandon_quest', { quest })) this.#abandoned = quest;
      doom('')();
    };
    /** @param {string} quest */
    const confirm = (quest) => [
      button('Keep', doom('')),
      button('Abandon, and lose its progress', abandon(quest), 'bad'),
    ];
    const entries = [...this.active.keys()].map((quest) =>
      el(
        'article',
        '',
        this.describe(quest),
        game.can('abandon_quest') &&
          el('div', 'buttons', quest === this.#doomed ? confirm(quest) : button('Abandon', doom(quest))),
      ),
    );
    return [
      entries.length > 0 ? entries : el('p', '', 'You have no quests. Look for someone with a yellow ! overhead.'),
      this.#done.size > 0 &&
        el('small', '', `Completed: ${[...this.#done].map((key) => game.about('quest', key).name).join(', ')}`),
    ];
  }

  #update() {
    const game = this.#game;
    fill(
      byId('tracker'),
      [...this.active.keys()].map((key) => el('div', '', el('b', '', game.about('quest', key).name), this.#list(key))),
    );
    const rank = Object.values(MARKERS);
    this.#markers.clear();
    /** @param {string} key @param {Marker} marker */
    const mark = (key, marker, family = 'mob') => {
      const present = this.markerOf(key, family);
      if (!present || rank.indexOf(marker) < rank.indexOf(present)) this.#markers.set(`${family}.${key}`, marker);
    };
    for (const [key, { giver, receiver = giver, requires = [], level = 1, repeats }] of game.client.content.all(
      'quest',
    )) {
      if (this.active.has(key)) {
        const open = this.objectives(key).filter(({ have, count }) => have < count);
        mark(receiver, open.length > 0 ? MARKERS.pending : MARKERS.ready);
        // Talking to the giver counts only as the last.
        for (const { verb, subject } of open.filter(
          (it) => open.length === 1 || it.verb !== 'talk' || it.subject !== giver,
        ))
          mark(subject, MARKERS.quarry, VERBS[/** @type {keyof VERBS} */ (verb)]?.[0]);
      } else if (
        (!this.#done.has(key) || repeats === 'always' || (repeats === 'daily' && !this.#resting.has(key))) &&
        level <= game.level &&
        [requires].flat().every((before) => this.#done.has(before))
      ) {
        mark(giver, this.#done.has(key) ? MARKERS.again : MARKERS.offered);
      }
    }
  }
}
