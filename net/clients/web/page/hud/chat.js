// Chat, and the log of what happens to the player.
import { button, byId, el, quoted, show, typed } from '../dom.js';
import { translate } from '../translate.js';
import { titled } from '../words.js';
import { challenge } from './duel.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 */

/** Lines that are kept. */
const LINES = 200;
/** Characters of a line, as the realm limits them. */
const LONGEST = 240;
const CHANNELS = new Map(
  Object.entries({
    s: 'say',
    say: 'say',
    m: 'map',
    map: 'map',
    p: 'party',
    party: 'party',
    g: 'guild',
    guild: 'guild',
    world: 'world',
  }),
);
/** Those that take a player's name. */
const NAMED = new Map(
  Object.entries({
    invite: 'party_invite',
    kick: 'party_kick',
    promote: 'party_promote',
    trade: 'trade_request',
    ignore: 'ignore',
    unignore: 'unignore',
    friend: 'friend_add',
    unfriend: 'friend_remove',
    ginvite: 'guild_invite',
  }),
);
/** What is said when the realm has carried out a command on a player. @type {Record<string, [string, string]>} */
const CONFIRMATIONS = {
  party_invite: ['You invite ', ' to a party.'],
  trade_request: ['You ask ', ' to trade.'],
  ignore: ['You now ignore ', '.'],
  unignore: ['You no longer ignore ', '.'],
  guild_invite: ['You invite ', ' to your guild.'],
};
const HELP =
  '/say, /map, /party or /world TEXT · /w NAME TEXT · /r TEXT · /invite, /kick, /promote, /trade, /duel, /ignore or /unignore NAME · /leave · /yield · /unstuck · /ignored. Put a name with spaces in "quotes".';
/** More of it, by the command that a game needs for it. */
const MORE_HELP = {
  friend_add: '/friend or /unfriend NAME',
  guild_invite: '/guild TEXT · /ginvite NAME',
  report_player: '/report NAME',
};

/** @param {string} name */
const whisperPrefix = (name) => `/w ${/\s/.test(name) ? `"${name}"` : name} `;

export class Chat {
  #log = byId('chat-log');
  #input = typed('chat-input', HTMLInputElement);
  #channel = typed('chat-channel', HTMLSelectElement);
  /** Who whispered last, and who had when the line that is being typed was begun. */
  #whisperer = '';
  #replyTo = '';
  /** The last line that gave each command, until the realm has taken it. @type {Map<string, string>} */
  #unanswered = new Map();
  /** @type {string[]} */
  #ignored = [];
  #scrolls = false;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const [{ client }, form] = [game, byId('chat-form')];
    client.on('entered', () => show(form, game.can('chat')));
    client.onEvent('chat', (line) => this.#hear(line));
    client.onEvent('ignored', ({ names }) => (this.#ignored = names));
    client.onEvent('said', ({ text }, { subject }) =>
      this.#add('mob', quoted(game.figure(subject)?.name ?? ''), ': ', quoted(text)),
    );
    client.onEvent('confirmed', ({ command, name }) => {
      this.#unanswered.delete(command);
      const words = CONFIRMATIONS[command];
      if (words) this.note(words[0], quoted(name), words[1]);
    });
    client.onEvent('denied', ({ command }) => this.#giveBack(command));
    // In a recording the lines are those of another time or player.
    game.onReset(() => game.watching && this.#log.replaceChildren());
    this.#input.addEventListener('focus', () => (this.#replyTo = this.#whisperer));
    this.#input.addEventListener('input', () => this.#showReply());
    this.#channel.addEventListener('change', () => this.#input.focus());
    form.addEventListener('submit', (event) => {
      event.preventDefault();
      // A line that could not be sent stays, to be mended.
      if (!this.#submit(this.#input.value.trim())) return;
      this.#input.value = '';
      this.#input.blur();
    });
    // Measuring the log lays it out, so that is done once a frame and not once a line.
    let following = true;
    this.#log.addEventListener(
      'scroll',
      () => (following = this.#log.scrollHeight - this.#log.scrollTop - this.#log.clientHeight < 40),
    );
    game.every(() => {
      if (this.#scrolls && (following || !this.#log.matches(':hover'))) this.#log.scrollTop = this.#log.scrollHeight;
      this.#scrolls = false;
    });
  }

  /** Puts the cursor in the chat. @param {string} text */
  begin(text) {
    if (text) this.#input.value = text;
    this.#input.focus();
  }

  /** @param {string} name */
  whisperTo(name) {
    this.begin(whisperPrefix(name));
  }

  /** @param {string} name */
  ignores(name) {
    return this.#ignored.includes(name);
  }

  /** Adds a line that only this player sees. @param {...Child} text */
  note(...text) {
    this.#add('note', ...text);
  }

  /** Offers the guild's channel, or takes it away. @param {boolean} offered */
  offerGuild(offered) {
    const option = this.#channel.querySelector('[value=guild]');
    if (!offered) option?.remove();
    else if (!option) this.#channel.append(el('option', { value: 'guild' }, 'Guild'));
  }

  #help() {
    this.note(HELP);
    for (const [command, line] of Object.entries(MORE_HELP)) if (this.#game.can(command)) this.note(line);
  }

  /** Turns `/r` into a whisper as it is typed, so that the player sees whom it goes to. */
  #showReply() {
    const { value } = this.#input;
    if (value.length <= 1) this.#replyTo = this.#whisperer;
    if (this.#replyTo && /^\/r\s/i.test(value)) this.#input.value = whisperPrefix(this.#replyTo) + value.slice(3);
  }

  /** Puts a line that the realm has refused back, to be mended or sent again. @param {string} command */
  #giveBack(command) {
    const line = this.#unanswered.get(command);
    if (!this.#unanswered.delete(command) || !line) return;
    if (this.#input.value === '') this.#input.value = line;
    else this.note('Not sent: ', quoted(line));
  }

  /** @param {string} kind @param {...Child} text */
  #add(kind, ...text) {
    const line = el('p', '', ...text);
    line.dataset.kind = kind;
    this.#log.append(line);
    if (this.#log.children.length > LINES) this.#log.firstElementChild?.remove();
    this.#scrolls = true;
  }

  /** @param {{channel: string, from: string, to: string, text: string}} line */
  #hear({ channel, from, to, text }) {
    const game = this.#game;
    if (channel === 'system') {
      this.#add(channel, quoted(text));
      return;
    }
    const sent = channel === 'whisper' && from === game.client.name;
    const name = sent ? to : from;
    if (from === game.client.name) this.#unanswered.delete(sent ? 'whisper' : 'chat');
    if (channel === 'whisper' && !sent) this.#whisperer = from;
    const tag = channel === 'whisper' ? (sent ? 'To ' : 'From ') : channel === 'say' ? '' : `[${titled(channel)}] `;
    this.#add(
      channel,
      tag,
      button(quoted(name), () => this.whisperTo(name), 'link'),
      ': ',
      el('bdi', 'words', text),
    );
    const speaker =
      channel === 'say' && game.world.shown.find((figure) => figure.family === 'avatar' && figure.name === from);
    if (speaker) game.world.effects.speech(speaker, text);
  }

  /** Returns whether the line is dealt with. @param {string} line */
  #submit(line) {
    const game = this.#game;
    /** @param {string} why */
    const refuse = (why) => (game.notices.warn(why), false);
    /** @param {string} command @param {object} value */
    const send = (command, value) => {
      if (!game.send(command, value)) return refuse('That cannot be sent just now');
      if (command in CONFIRMATIONS || 'text' in value) this.#unanswered.set(command, line);
      return true;
    };
    /** @param {string} command @param {{text: string} & Record<string, string>} value */
    const say = (command, value) => {
      if ([...value.text].length > LONGEST) return refuse(`A line may have ${LONGEST} characters`);
      return value.text === '' || send(command, value);
    };
    if (!line.startsWith('/')) return say('chat', { channel: this.#channel.value, text: line });

    const [, typedWord = '', rest = ''] = /^\/(\S*)\s*(.*)$/s.exec(line) ?? [];
    const word = typedWord.toLowerCase();
    const [channel, named] = [CHANNELS.get(word), NAMED.get(word)];
    // It is for this line alone: a later one must not reach the whole realm unawares.
    if (channel) return rest ? say('chat', { channel, text: rest }) : refuse(`Write /${word} TEXT`);
    const reports = word === 'report' && game.can('report_player');
    if (named || reports || (word === 'duel' && game.can('duel'))) {
      const name = rest.replace(/^"(.*)"$/, '$1') || (game.target?.family === 'avatar' ? game.target.name : '');
      if (!name) return refuse(`Whom? Write /${word} NAME`);
      if (reports) return (game.person.open(name), true);
      return named ? send(named, { name }) : challenge(game, name);
    }
    if (word === 'w' || word === 'whisper') {
      const [, spaced, plain, text] = /^(?:"([^"]+)"|(\S+))\s+(.+)$/s.exec(rest) ?? [];
      return text ? say('whisper', { to: spaced ?? plain, text }) : refuse('Write /w NAME TEXT');
    }
    if (word === 'r') return refuse(this.#replyTo ? 'Write /r TEXT' : 'Nobody has whispered to you');
    if (word === 'leave') return game.send('party_leave');
    if ((word === 'yield' || word === 'unstuck') && game.can(word)) return send(word, {});
    if (word === 'ignored') this.note('You ignore ', quoted(this.#ignored.join(', ') || translate('nobody')), '.');
    else if (word === 'help') this.#help();
    else return refuse(`There is no /${word}. Try /help`);
    return true;
  }
}
