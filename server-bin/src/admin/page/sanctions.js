// Kicks, mutes and bans of the character that is shown.
import { byId, report, valuesOf } from './view.js';

/** @import {Found, Sanction} from './api.js' */

const form = /** @type {HTMLFormElement} */ (byId('sanction'));
const term = /** @type {HTMLSelectElement} */ (form.elements.namedItem('seconds'));
const unchanged = /** @type {HTMLOptionElement} */ (byId('unchanged'));

/** @param {number} time */
export const date = (time) => new Date(time).toLocaleString([], { dateStyle: 'short', timeStyle: 'medium' });

/** @param {Sanction} sanction */
export const lasting = ({ until }) => (until === null ? 'for good' : `until ${date(until)}`);

/** @type {Found | undefined} */
let shown;

/** One who is banned or muted stays so for as long, unless the operator chooses another time. @param {Found} found */
export function show(found) {
  shown = found;
  const sanctioned = Boolean(found.ban ?? found.mute);
  if (unchanged.hidden === sanctioned) {
    unchanged.hidden = !sanctioned;
    unchanged.defaultSelected = sanctioned;
    /** @type {HTMLOptionElement} */ (byId('an-hour')).defaultSelected = !sanctioned;
    term.value = sanctioned ? unchanged.value : '3600';
  }
  for (const [id, possible] of Object.entries({ kick: found.online ?? found.queued, unmute: found.mute, unban: found.ban })) {
    byId(id).toggleAttribute('disabled', !possible);
  }
}

/**
 * What to ban or mute with, or null if the operator thinks better of it.
 * @param {'ban' | 'mute'} command @param {Found} found
 */
function sentence(command, { name, [command]: present }) {
  const [{ reason, seconds }, state] = [valuesOf(form), { ban: 'banned', mute: 'muted' }[command]];
  if (seconds === unchanged.value) {
    if (!present) throw new Error(`${name} is not ${state} yet, so choose for how long`);
    return { reason: reason || present.reason, seconds: present.left_ms === null ? null : Math.ceil(present.left_ms / 1000) };
  }
  const time = seconds ? `for ${term.selectedOptions[0].text}` : 'for good';
  const question = present ? `${name} is ${state} ${lasting(present)}. Change that to ${time} from now?` : command === 'ban' && `Ban the account of ${name} ${time}?`;
  if (question && !confirm(question)) return null;
  return { reason: reason || present?.reason, seconds: seconds ? Number(seconds) : null };
}

/** @param {(command: string, values: object) => Promise<string>} order */
export function listen(order) {
  form.addEventListener('submit', (event) => event.preventDefault());
  for (const command of /** @type {const} */ (['kick', 'mute', 'unmute', 'ban', 'unban'])) {
    byId(command).addEventListener('click', () => report(async () => {
      if (!shown) return;
      const values = command === 'ban' || command === 'mute' ? sentence(command, shown) : command === 'kick' ? { reason: valuesOf(form).reason } : {};
      if (!values) return;
      const message = await order(command, values);
      form.reset();
      return message;
    }));
  }
}
