// Chat, and the log of what happens to the player.
import { button, byId, el, quoted, show, typed } from '../dom.js';
import { titled } from '../words.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 */

/** Lines that are kept. */
const LINES = 200;
/** Characters of a line, as the realm limits them. */
const LONGEST = 240;
const CHANNELS = new Map(
  Object.entries({ s: 'say', say: 'say', m: 'map', map: 'map', p: 'party', party: 'party', world: 'world' }),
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
  }),
);
const HELP =
  '/say, /map, /party or /world TEXT · /w NAME TEXT · /r TEXT · /invite, /kick, /promote, /trade, /ignore or /unignore NAME · /leave · /ignored. Put a name with spaces in "quotes".';

export class Chat {
  #log = byId('chat-log');
  #input = typed('chat-input', HTMLInputElement);
  #channel = typed('chat-channel', HTMLSelectElement);
  #whisperer = '';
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
    this.begin(`/w ${/\s/.test(name) ? `"${name}"` : name} `);
  }

  /** Adds a line that only this player sees. @param {...Child} text */
  note(...text) {
    this.#add('note', ...text);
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
    /** @param {string} command @param {{text: string} & Record<string, string>} value */
    const say = (command, value) => {
      if ([...value.text].length > LONGEST) return refuse(`A line may have ${LONGEST} characters`);
      return value.text === '' || game.send(command, value);
    };
    if (!line.startsWith('/')) return say('chat', { channel: this.#channel.value, text: line });

    const [, typedWord = '', rest = ''] = /^\/(\S*)\s*(.*)$/s.exec(line) ?? [];
    const word = typedWord.toLowerCase();
    const [channel, named] = [CHANNELS.get(word), NAMED.get(word)];
    if (channel) return say('chat', { channel: (this.#channel.value = channel), text: rest });
    if (named) {
      const name = rest.replace(/^"(.*)"$/, '$1') || (game.target?.family === 'avatar' ? game.target.name : '');
      return name ? game.send(named, { name }) : refuse(`Whom? Write /${word} NAME`);
    }
    if (word === 'w' || word === 'whisper') {
      const [, spaced, plain, text] = /^(?:"([^"]+)"|(\S+))\s+(.+)$/s.exec(rest) ?? [];
      return text ? say('whisper', { to: spaced ?? plain, text }) : refuse('Write /w NAME TEXT');
    }
    if (word === 'r')
      return this.#whisperer
        ? say('whisper', { to: this.#whisperer, text: rest })
        : refuse('Nobody has whispered to you');
    if (word === 'leave') return game.send('party_leave');
    if (word === 'ignored') this.note('You ignore ', quoted(this.#ignored.join(', ') || 'nobody'), '.');
    else if (word === 'help') this.note(HELP);
    else return refuse(`There is no /${word}. Try /help`);
    return true;
  }
}
