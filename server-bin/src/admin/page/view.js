// Puts values on the page, always as text.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 */
export const byId = (id) => /** @type {T} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {string | Node} content
 */
export function element(tag, content, className = '') {
  const made = document.createElement(tag);
  made.append(content);
  made.className = className;
  return made;
}

/**
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  const made = element('button', label);
  made.addEventListener('click', action);
  return made;
}

/**
 * Leaves alone what has not changed, so that a refresh takes away no selection, focus or click.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function update(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child) && key(old) === key(child)) return;
    else if (old.tagName === 'TR' && key(old) === key(child)) update(old, [...child.children]);
    else old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}

/** @param {Element} row */
const key = (row) => row.getAttribute('data-key');

/**
 * @template T
 * @param {string} id
 * @param {T[]} items
 * @param {(item: T) => string | number} identify
 * @param {Record<string, (item: T) => string | number | Node>} columns
 * @param {string} empty What to say when there are no items.
 */
export function table(id, items, identify, columns, empty) {
  /** @type {(name: string, tag: string, cells: (string | number | Node)[]) => HTMLElement} */
  const row = (name, tag, cells) => {
    const made = document.createElement('tr');
    made.dataset.key = name;
    made.append(...cells.map((cell) => element(tag, typeof cell === 'number' ? cell.toLocaleString() : cell)));
    return made;
  };
  const rows = items.map((item) => row(`${identify(item)}`, 'td', Object.values(columns).map((cell) => cell(item))));
  update(byId(id), [row('', 'th', items.length ? Object.keys(columns) : [empty]), ...rows]);
}

let fading = 0;

/**
 * Shows how an order went. An error stays until it is dismissed.
 * @param {() => Promise<string | void>} order
 */
export async function report(order) {
  const outcome = byId('outcome');
  clearTimeout(fading);
  try {
    outcome.textContent = (await order()) ?? '';
    outcome.className = 'good';
    fading = setTimeout(() => outcome.replaceChildren(), 6000);
  } catch (error) {
    outcome.textContent = /** @type {Error} */ (error).message;
    outcome.className = 'bad';
  }
}

/**
 * The form takes no second submission until the first is answered, so a double click grants once.
 * @param {string} id
 * @param {(values: Record<string, string>, form: HTMLFormElement) => Promise<string | void>} order
 */
export function onSubmit(id, order) {
  const form = /** @type {HTMLFormElement} */ (byId(id));
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (form.ariaBusy === 'true') return;
    form.ariaBusy = 'true';
    await report(() => order(valuesOf(form), form));
    form.ariaBusy = 'false';
  });
}

/** @param {HTMLFormElement} form */
export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, `${value}`.trim()]));

/**
 * Shows a token or a code until it is dismissed. The server never tells it again.
 * @param {string} id @param {string} message @param {string | null} [secret]
 */
export function showSecret(id, message, secret) {
  const hide = () => byId(id).replaceChildren();
  if (secret) byId(id).replaceChildren(`${message}: `, element('code', secret), ' ', button('Hide', hide));
  else hide();
}
