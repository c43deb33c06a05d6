// Finds the page's words in its source. They are not marked there: a string counts if it starts with a capital or
// has several words, unless it is compared, thrown, or given as a class or a style.
import ts from 'typescript';
import { sources } from './files.js';

const PAGE = 'net/clients/web/page';
/** These only draw. */
const WORDLESS = /^(art|ground|scene)\//;

/** Words that the page makes of the stock game's identifiers, or joins from several strings. */
const COMPOSED = {
  'hud/quests.js': ['Slay {0}', 'Gather {0}', 'Talk to {0}', 'Reach {0}', 'Use {0}', 'Escort {0}', 'Escort {0} to {1}'],
  'hud/pet.js': ['attack', 'follow', 'stay', 'defend', 'passive', 'dismiss'],
  'hud/items.js': ['hand', 'body', 'back', 'finger', 'neck'],
  'hud/auctions.js': ['material', 'other'],
  'hud/finder.js': ['tank', 'healer', 'damage'],
  'hud/chat.js': ['nobody'],
  'hud/trade.js': ['The trade with {name} is done.', 'The trade with {name} is off: {reason}.'],
  'hud/sheet.js': [
    ...['health', 'mana', 'speed', 'power', 'armour', 'critical', 'haste', 'regeneration', 'mana regeneration'],
    ...['damage done', 'damage taken', 'healing taken'],
  ],
};

/** What it finds of those, and is never shown alone. */
const PARTS = new Set([
  ...['Slay', 'Gather', 'Talk to', 'Reach', 'Escort', '{0} to {name}', ': {0} XP', '+{0} XP'],
  ...['The trade with {name}', '{name} is done.', '{name} is off: {name2}.'],
]);
/** A capital that starts no key's code, such as `KeyW`; or several words. */
const WORDS = /^[A-Z](?![a-z]+[A-Z]\w*$)[a-z]|[a-z]{2} [A-Za-z]/;

/** Where a value goes in a string. A word after it names a placeholder whose value is never translated. */
const [HOLE, HOLES] = ['\0', /(?:\0[a-z]*\0)+/g];
const VERBATIM = /(?:^|[.#])(name|who|from|to|with|leader|sender|text|subject|word)$/;
const hole = (name = '') => HOLE + name + HOLE;

const SILENT_CALLS =
  /(^console\.|Error$|^(byId|typed|addEventListener)$|\.(querySelector(All)?|matches|closest|includes|startsWith|endsWith|replace(All)?|split|setProperty|getContext|has|send|can|classList\.\w+)$)/;
const SILENT_NAMES = /(^|\.)(className|id|font|cursor|transform|filter|\w+Style|style\.\w+|dataset\.\w+)$/;
/** Which argument is a class. */
const CLASSES = { el: 1, button: 2, Meter: 0 };
const COMPARISONS = ['===', '!==', '==', '!=', 'in'];

/** Whether nothing in a node is shown. @param {ts.Node} node */
function isSilent(node) {
  const { parent } = node;
  if (ts.isImportDeclaration(node)) return true;
  if (ts.isCaseClause(parent)) return node === parent.expression;
  if (ts.isPropertyAssignment(parent)) return node === parent.name || SILENT_NAMES.test(parent.name.getText());
  if (ts.isBinaryExpression(parent)) {
    const operator = parent.operatorToken.getText();
    return (
      COMPARISONS.includes(operator) ||
      (operator === '=' && node === parent.right && SILENT_NAMES.test(parent.left.getText()))
    );
  }
  if (!(ts.isCallExpression(parent) || ts.isNewExpression(parent)) || node === parent.expression) return false;
  const callee = parent.expression.getText();
  return (
    SILENT_CALLS.test(callee) || (parent.arguments[CLASSES[callee]] === node && !ts.isObjectLiteralExpression(node))
  );
}

const isString = (node) => ts.isStringLiteralLike(node) || ts.isTemplateExpression(node);
const isCall = (node, name) => ts.isCallExpression(node) && name.test(node.expression.getText());

/** Every string that an expression may give. `rest` gets the expressions that became holes. @returns {string[]} */
function forms(node, rest) {
  if (ts.isStringLiteralLike(node)) return [node.text];
  if (ts.isParenthesizedExpression(node)) return forms(node.expression, rest);
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap((it) => forms(it, rest));
  if (ts.isTemplateExpression(node)) {
    const parts = node.templateSpans.flatMap((span) => [forms(span.expression, rest), [span.literal.text]]);
    return joined([[node.head.text], ...parts]);
  }
  rest.push(node);
  return [hole(isCall(node, /^quoted$/) ? 'name' : VERBATIM.exec(node.getText())?.[1])];
}

/** @param {string[][]} parts */
const joined = (parts) => parts.reduce((all, part) => all.flatMap((head) => part.map((tail) => head + tail)), ['']);

/** The runs of a list that are one sentence: strings that leave a space for the values beside them. */
function sentences(nodes) {
  const text = (node) => (ts.isStringLiteralLike(node) && !isSilent(node) ? node.text : null);
  const continues = (node) => /^([ ,:.]\W*\w|'s |\.$)/.test(text(node) ?? '');
  const opens = (node) => /\w\W* $/.test(text(node) ?? '');
  const runs = [];
  nodes.forEach((node, index) => {
    const [last, isValue] = [nodes[index - 1], ts.isCallExpression(node) || ts.isIdentifier(node)];
    const isWithin = last && (ts.isCallExpression(last) || (runs.at(-1).length > 1 && !isString(last)));
    const follows = last && (isValue ? opens(last) : continues(node) && (opens(last) || isWithin));
    if (follows) runs.at(-1).push(node);
    else runs.push([node]);
  });
  return runs;
}

/** The texts of one string, as the page looks them up. @param {string} form */
function keys(form, isSeparator) {
  // A space at an end leaves room for a value. Before the rest of a sentence, that is a name.
  const subject = !isSeparator && /^('s | [a-z]+ .*( |\.$))/.test(form) ? 'name' : '';
  const whole = form.replace(/^(?=%? \S|'s )/, hole(subject)).replace(/(?<=\S )$/, hole());
  if (!whole.includes(HOLE)) return WORDS.test(whole) ? [whole] : [];
  return whole.split(' · ').flatMap((part) => {
    const [names, words] = [[], part.replace(HOLES, '')];
    // Letters that only touch a value make an identifier, a path or a unit of style.
    if (!/[a-z]{2}|^ [a-z]$/i.test(words) || (part.includes(HOLE) && !words.includes(' '))) return [];
    return part.replace(HOLES, (holes) => {
      const name = holes.split(HOLE).length > 3 ? '' : holes.replaceAll(HOLE, '');
      const count = names.filter((it) => it === name).length;
      names.push(name);
      return `{${name}${name ? (count ? count + 1 : '') : count}}`;
    });
  });
}

/** @param {string} source @returns {string[]} */
export function scriptTexts(source) {
  const found = [];
  const read = (run) => {
    const rest = [];
    // Two strings in a row are the halves of a sentence, as in a table of them.
    const parts = run.flatMap((node, index) => [
      ...(index > 0 && isString(node) && isString(run[index - 1]) ? [[hole('name')]] : []),
      forms(node, rest),
    ]);
    const isSeparator = isCall(run[0].parent, /\.join$/);
    found.push(...joined(parts).flatMap((form) => keys(form, isSeparator)));
    rest.forEach(visit);
  };
  const visit = (node) => {
    if (isSilent(node)) return;
    if (isString(node)) return read([node]);
    // The keys of such a table are the words on buttons.
    if (
      ts.isPropertyAssignment(node) &&
      ts.isCallExpression(node.parent.parent) &&
      /^[A-Z][a-z]+$/.test(node.name.text)
    )
      found.push(node.name.text);
    const list = ts.isCallExpression(node) ? node.arguments : ts.isArrayLiteralExpression(node) && node.elements;
    if (!list) return ts.forEachChild(node, visit);
    if (ts.isCallExpression(node)) visit(node.expression);
    for (const run of sentences(list)) run.length > 1 ? read(run) : visit(run[0]);
  };
  ts.forEachChild(ts.createSourceFile('page.js', source, ts.ScriptTarget.Latest, true), visit);
  return found;
}

/** @param {string} html */
function markupTexts(html) {
  const body = html.slice(html.indexOf('<body')).replace(/<(noscript|h1)>.*?<\/\1>|<!--.*?-->/gs, '');
  const found = body.matchAll(/>([^<]+)(?=<)|\s(?:title|placeholder|aria-label)="([^"]+)"/g);
  return [...found].map((it) => (it[1] ?? it[2]).trim().replace(/\s+/g, ' ')).filter((it) => /[a-z]/.test(it));
}

export function pageTexts() {
  const scripts = sources(PAGE, '.js').filter(({ path }) => !WORDLESS.test(path));
  return [
    ...sources(PAGE, '.html').map(({ path, text }) => [path, markupTexts(text)]),
    ...scripts.map(({ path, text }) => [path, scriptTexts(text).filter((it) => !PARTS.has(it))]),
    ...Object.entries(COMPOSED),
  ].flatMap(([path, texts]) => texts.map((text) => ({ text, place: `page/${path}` })));
}
