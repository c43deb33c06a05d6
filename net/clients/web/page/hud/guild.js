// The player's guild: founding or joining one, and its message of the day.
import { button, el, quoted } from '../dom.js';
import { chooser, form, textField, wary } from './forms.js';
import { coins } from './items.js';
import { ranks } from './ranks.js';
import { onOutdated, order, sparing } from './requests.js';
import { roster } from './roster.js';
import { directions, exists, follow, isNear } from './services.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{name: string, may: string[]}} Rank
 * @typedef {{name: string, motd: string, rank: number, ranks: Rank[], size: number, invitations: string[]}} Charter
 */

/** Milliseconds between askings while the tab is shut. Each brings the whole roster, to every member who asks. */
const IDLE_MS = 20_000;

export class Guild {
  /** @type {Charter} */
  charter = { name: '', motd: '', rank: 0, ranks: [], size: 0, invitations: [] };
  #known = false;
  #view = 'members';
  #editing = false;
  #title = textField("The guild's name", 24);
  #motd = textField('Message of the day', 240, false);
  #found;
  #roster;
  #ranks;
  #tab;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const { client } = game;
    const when = () => game.can('guild_open') && exists(game, 'guild');
    const ask = sparing(game, () => when() && game.send('guild_open'));
    const askIdly = sparing(game, ask, IDLE_MS);
    const waiting = () => (this.name ? 0 : this.charter.invitations.length);
    this.#tab = game.social.add('guild', { title: 'Guild', when, waiting, opened: ask, render: () => this.#render() });
    this.#roster = roster(game, this.#tab);
    this.#ranks = ranks(game, this.#tab);
    this.#found = order(game, 'guild_found', () => (this.#title.value = ''));
    follow(game, this.#tab, () => ['guild']);
    client.on('entered', ask);
    client.on('content', () => this.#known || ask());
    onOutdated(game, 'guild', () => (this.#tab.isOpen || !this.name ? ask() : askIdly()));
    client.onEvent('guild', (charter) => this.#learn(charter));
    client.onEvent('confirmed', ({ command }) => command === 'guild_motd' && this.#edit(false));
  }

  get name() {
    return this.charter.name;
  }

  /** @param {string} permission */
  may(permission) {
    const { name, rank, ranks } = this.charter;
    return name !== '' && (rank === 0 || (ranks[rank]?.may.includes(permission) ?? false));
  }

  /** @param {Charter} charter */
  #learn(charter) {
    const [{ chat }, was, { name, motd, invitations }] = [this.#game, this.charter, charter];
    if (this.#known && name !== was.name) {
      if (name) chat.note('You are now in the guild ', quoted(name), '.');
      else chat.note('You are no longer in the guild ', quoted(was.name), '.');
    }
    if (motd && motd !== was.motd) chat.note('Message of the day: ', quoted(motd));
    for (const guild of name ? [] : invitations.filter((guild) => !was.invitations.includes(guild)))
      chat.note('The guild ', quoted(guild), ' invites you. Press O.');
    [this.charter, this.#known] = [charter, true];
    chat.offerGuild(name !== '');
    this.#tab.refresh();
  }

  /** @param {boolean} editing */
  #edit(editing) {
    [this.#editing, this.#motd.value] = [editing, this.charter.motd];
    this.#tab.refresh();
    if (editing) this.#motd.focus();
  }

  #outside() {
    const game = this.#game;
    /** @param {string} guild */
    const invitation = (guild) =>
      el(
        'div',
        'ware',
        el('span', '', quoted(guild), ' invites you.'),
        button('Join', () => game.send('guild_accept', { guild }), 'primary'),
        button('Decline', () => game.send('guild_decline', { guild })),
      );
    const found = el('button', { disabled: !isNear(game, 'guild') }, 'Found for ', coins(game.economy.guild_price));
    return [
      el('p', '', 'You are in no guild.'),
      this.charter.invitations.map(invitation),
      el('h3', '', 'Found a guild'),
      directions(game, 'guild'),
      form('line', () => this.#found({ name: this.#title.value.trim() }), this.#title, found),
    ];
  }

  #render() {
    const [game, { name, motd, size }] = [this.#game, this.charter];
    if (!this.#known) return [el('small', '', 'Loading…')];
    if (!name) return this.#outside();
    const save = () => game.send('guild_motd', { text: this.#motd.value.trim() });
    const leave = wary('Leave guild', size > 1 ? 'Really leave?' : 'End the guild?', () => game.send('guild_leave'));
    const views = Object.entries({ members: 'Members', ranks: 'Ranks' });
    return [
      el('div', 'row', el('h3', '', quoted(name)), leave),
      this.#editing
        ? form(
            'line',
            save,
            this.#motd,
            el('button', '', 'Save'),
            button('Cancel', () => this.#edit(false)),
          )
        : el(
            'div',
            'row',
            motd ? el('p', 'story', quoted(motd)) : el('small', '', 'There is no message of the day.'),
            this.may('motd') && button('Edit', () => this.#edit(true)),
          ),
      chooser(views, this.#view, (view) => ((this.#view = view), this.#tab.refresh())),
      this.#view === 'members' ? this.#roster() : this.#ranks(),
    ];
  }
}
