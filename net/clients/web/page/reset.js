// Setting a new password with a reset code, on the first screen.
import { button, el, fill, quoted } from './dom.js';
import { form, labelled } from './hud/forms.js';
import { locale } from './translate.js';
import { sentence } from './words.js';

/**
 * Gives the form, which is hidden.
 * @param {string} server @param {(name: string, password: string) => void} logIn @param {() => void} back
 */
export function resetForm(server, logIn, back) {
  const code = el('input', { name: 'code', required: true, maxLength: 64, autocomplete: 'one-time-code' });
  const [password, again] = [0, 1].map(() =>
    el('input', { type: 'password', required: true, maxLength: 512, autocomplete: 'new-password' }),
  );
  const [problem, submit] = [el('p', { className: 'bad', role: 'alert' }), el('button', 'primary', 'Set the password')];
  const send = async () => {
    if (password.value !== again.value) return fill(problem, 'The two passwords differ');
    submit.disabled = true;
    const body = JSON.stringify({ code: code.value, password: password.value });
    const answer = await fetch(`${server}account/reset`, { method: 'POST', body })
      .then((response) => response.json())
      .catch(() => null);
    submit.disabled = false;
    if (!answer?.name)
      return fill(problem, answer ? quoted(sentence(locale.text(answer.error))) : 'The realm does not answer');
    logIn(answer.name, password.value);
    fill(problem);
    return element.reset();
  };
  const element = form(
    'sheet',
    send,
    el('small', '', "The game's support or web site gives you a code. It works once."),
    labelled('Reset code', code),
    labelled('New password', password),
    labelled('New password again', again),
    problem,
    el('div', 'buttons', submit, button('Back', back)),
  );
  /** Whether the address has a code. A web site's link carries it after the `#`, which no server is sent. */
  const takeLink = () => {
    const linked = new URLSearchParams(location.hash.slice(1)).get('reset');
    if (!linked) return false;
    code.value = linked;
    history.replaceState(null, '', location.pathname + location.search);
    return true;
  };
  return { element: Object.assign(element, { id: 'reset', hidden: true }), takeLink };
}
