// The account: becoming a full one, its password and its logins, and exporting or erasing it.
import { hex } from '../../client/src/bytes.js';
import { sha256 } from '../../client/src/sha256.js';
import { button, el, quoted } from '../dom.js';
import { guests, news, playing } from '../logins.js';
import { form, labelled, wary } from './forms.js';
import { order } from './requests.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{id: string, address: string, age_seconds: number | null, left_seconds: number}} Login
 * @typedef {{kind: string, name: string, may_upgrade: boolean, logins: Login[]}} Account
 */

/** Milliseconds for which a download's address stays good. */
const DOWNLOAD_MS = 60_000;

/** @param {AutoFill} autocomplete @param {Partial<HTMLInputElement>} [properties] */
const field = (autocomplete, properties = {}) =>
  el('input', { required: true, maxLength: 64, spellcheck: false, autocomplete, ...properties });

/** @param {AutoFill} autocomplete */
const secret = (autocomplete) => field(autocomplete, { type: 'password', maxLength: 512 });

/** The realm lists a login by the start of its token's hash. @param {string} token */
function idOf(token) {
  return hex(sha256(new TextEncoder().encode(token)).subarray(0, 8));
}

/** Returns its window. @param {Game} game */
export function account(game) {
  const { client } = game;
  /** @type {Account | null} */
  let shown = null;
  /** This connection's token, and the id of its login. */
  let [token, ownId] = [playing.get()?.token ?? '', ''];
  /** The token that a new password has made void. */
  let replaced = '';
  /** What has just been done. */
  let note = '';
  let [erasing, exporting] = [false, false];
  const [name, confirmation] = [field('username'), field('off')];
  const [present, proof] = [secret('current-password'), secret('current-password')];
  const [chosen, again] = [secret('new-password'), secret('new-password')];

  /** The page would change characters with credentials that are now void, so it starts afresh. The avatar stays. @param {string} done */
  const logInAgain = (done) => {
    if (shown?.kind === 'guest') guests.forget(replaced);
    if (token === replaced) playing.set(null);
    news.set(done);
    location.reload();
  };
  const upgrade = order(game, 'upgrade_account', () => logInAgain('upgraded'));
  const change = order(game, 'change_password', () => logInAgain('changed'));
  /** @param {() => void} send */
  const withNewPassword = (send) => () => {
    replaced = token;
    if (chosen.value === again.value) send();
    else game.notices.warn('The two passwords differ');
  };
  const newPassword = () => [labelled('New password', chosen), labelled('New password again', again)];

  /** @param {Account} account */
  const credentials = ({ kind, may_upgrade: mayUpgrade }) => {
    if (kind === 'password') {
      const send = () => change({ old_password: present.value, new_password: chosen.value });
      const submit = el('button', '', 'Change password');
      return form('sheet', withNewPassword(send), labelled('Password', present), newPassword(), submit);
    }
    const send = () => upgrade({ name: name.value.trim(), password: chosen.value });
    return (
      mayUpgrade &&
      form(
        'sheet',
        withNewPassword(send),
        el('small', '', 'With a name and a password you can play from anywhere. You keep everything.'),
        labelled('Name to log in with', name),
        newPassword(),
        el('button', 'primary', 'Register'),
      )
    );
  };

  /** @param {Login} login */
  const login = ({ id, address, age_seconds: age }) => {
    const began = age !== null && new Date(Date.now() - age * 1000).toLocaleString(document.documentElement.lang);
    return el(
      'div',
      'ware',
      el(
        'span',
        '',
        el('b', '', address ? quoted(address) : 'Unknown address'),
        began && el('small', '', quoted(began)),
      ),
      id === ownId ? el('small', '', 'This login') : button('Revoke', () => game.send('revoke_logins', { ids: [id] })),
    );
  };

  /** @param {Account} account */
  const erasure = ({ kind }) => {
    const send = () =>
      game.send('erase_account', { proof: kind === 'guest' ? token : proof.value, confirm: confirmation.value });
    return el(
      'div',
      'sheet',
      el('small', 'bad', 'This erases the account with all its characters and their goods. It cannot be undone.'),
      kind === 'password' && labelled('Your password', proof),
      labelled("This character's name, to confirm", confirmation),
      el(
        'div',
        'buttons',
        wary('Erase for ever', 'Really erase?', send),
        button('Keep', () => ((erasing = false), window.refresh())),
      ),
    );
  };

  const window = game.windows.add('account', 'Account', () => [
    note && el('p', 'good', note),
    shown?.kind === 'password' && el('p', '', 'You log in as ', quoted(shown.name)),
    shown?.kind === 'guest' && el('p', '', 'You are a guest. Only this browser can play this account.'),
    shown && !erasing && credentials(shown),
    shown?.logins.length && !erasing ? [el('h3', '', 'Logins'), ...shown.logins.map(login)] : null,
    shown && el('h3', '', 'Your data'),
    shown &&
      (erasing
        ? erasure(shown)
        : el(
            'div',
            'buttons',
            button(exporting ? 'Exporting…' : 'Export', () => setExporting(game.send('export_account')), {
              disabled: exporting,
            }),
            shown.kind !== 'provider' && button('Erase account', () => ((erasing = true), window.refresh()), 'bad'),
          )),
  ]);
  window.opened = () => {
    [erasing, name.value] = [false, client.name?.startsWith('Guest-') ? '' : (client.name ?? '')];
    game.send('list_logins');
  };
  window.dismissed = () => {
    note = '';
    for (const input of [present, proof, chosen, again, confirmation]) input.value = '';
  };

  /** @type {string[]} */
  let parts = [];
  /** @param {unknown} isUnderWay */
  const setExporting = (isUnderWay) => {
    [exporting, parts] = [Boolean(isUnderWay), []];
    window.refresh();
  };
  const interrupt = () => {
    if (exporting) game.notices.warn('The export was interrupted. Ask for it again.');
    setExporting(false);
  };
  client.onEvent('denied', ({ command }) => command === 'export_account' && setExporting(false));
  client.onEvent('account_export', ({ part, last, text }) => {
    if (!exporting) return;
    if (parts.push(text) !== part + 1) return interrupt();
    if (!last) return;
    const href = URL.createObjectURL(new Blob(parts, { type: 'application/json' }));
    el('a', { href, download: 'throng-account.json' }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
    setExporting(false);
  });

  client.on('accepted', (accepted) => {
    token = accepted.token ?? token;
    // Its parts went to the last connection.
    if (exporting) interrupt();
  });
  client.onEvent('session', (session) => (token = session.token));
  client.onEvent('account_logins', (value) => {
    ownId = idOf(token);
    shown = value;
    window.refresh();
  });
  client.on('closed', ({ detail }) => detail === 'the account has been erased' && guests.forget(token));
  client.on('entered', () => {
    const done = news.take();
    if (!done) return;
    note =
      done === 'upgraded' ? 'You have a full account now.' : 'The password is changed, and other logins have ended.';
    window.open();
  });
  return window;
}
