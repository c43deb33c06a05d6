// What else can be done about another player: befriending, recruiting and reporting them.
import { button, el, quoted } from '../dom.js';
import { form, textField } from './forms.js';
import { order } from './requests.js';

/** @import { Game } from '../game.js' */

export class Person {
  #name = '';
  #reason = textField('What have they done?', 240);
  #report;
  #window;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    this.#window = game.windows.add('person', 'Player', () => this.#render());
    this.#report = order(game, 'report_player', (/** @type {{name: string, reason: string}} */ { name }) => {
      game.chat.note('Your report of ', quoted(name), ' is with the operators.');
      game.notices.tell('gain', 'Report sent');
      this.#reason.value = '';
      this.#window.close();
    });
    game.client.onEvent('ignored', () => this.#window.refresh());
  }

  get offered() {
    return ['friend_add', 'guild_invite', 'report_player'].some((command) => this.#game.can(command));
  }

  /** @param {string} name */
  open(name) {
    // What was written of one player must not be sent about another.
    if (name !== this.#name) this.#reason.value = '';
    this.#name = name;
    this.#window.title = quoted(name);
    this.#window.open();
  }

  #render() {
    const [game, name] = [this.#game, this.#name];
    /** @param {string} text @param {string} command */
    const ask = (text, command) => game.can(command) && button(text, () => game.send(command, { name }));
    const report = () => this.#report({ name, reason: this.#reason.value.trim() });
    return [
      el(
        'div',
        'buttons',
        ask('Add friend', 'friend_add'),
        game.guild.may('invite') && ask('Invite to guild', 'guild_invite'),
        game.chat.ignores(name) ? ask('Stop ignoring', 'unignore') : ask('Ignore', 'ignore'),
      ),
      game.can('report_player') && [
        el('h3', '', 'Report to the operators'),
        form('line', report, this.#reason, el('button', '', 'Report')),
        el('small', '', 'The last lines of chat that you were sent go with it.'),
      ],
    ];
  }
}
