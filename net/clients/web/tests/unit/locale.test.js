import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import test from 'node:test';
import { Content, Locale, chooseLocale } from '../../client/src/index.js';
import { sha256 } from '../../client/src/sha256.js';
import { setLocale, settle, translate, translateParts } from '../../page/translate.js';
import { scriptTexts } from '../../tools/texts/page.js';

const german = (texts) => new Locale({ version: 1, tag: 'de', fields: { quest: ['name', 'text'] }, texts, sealed: {} });

test('SHA-256 agrees with Node for every length around a block', () => {
  for (let length = 0; length < 200; length++) {
    const bytes = Uint8Array.from({ length }, (_, index) => index * 37);
    const own = sha256(bytes.subarray(0, 7), bytes.subarray(7));
    assert.equal(Buffer.from(own).toString('hex'), createHash('sha256').update(bytes).digest('hex'));
  }
});

test('the nearest locale of the first language that has one is chosen', () => {
  const wishes = [['fr', 'de_ch'], ['de-AT', 'pt-BR'], ['pt-PT'], ['en-US', 'de'], ['en-GB'], ['fr']];
  assert.deepEqual(
    wishes.map((languages) => chooseLocale(['de', 'de-CH', 'en-GB', 'pt-BR'], languages)),
    ['de-CH', 'de', 'pt-BR', '', 'en-GB', ''],
  );
});

test("only a resource's text fields are translated", () => {
  const quest = { old_dog: { giver: 'dog', objectives: [{ kill: 'dog', text: 'dog' }], text: 'constructor' } };
  const locale = german({ dog: 'Hund', 'old dog': 'Alter Hund' });
  assert.deepEqual(new Content({ version: 1, resources: { quest } }).translated(locale).get('quest', 'old_dog'), {
    name: 'Alter Hund',
    giver: 'dog',
    objectives: [{ kill: 'dog', text: 'Hund' }],
    text: 'constructor',
  });
});

test("the page's strings are traced to their texts, and names and the content are left alone", () => {
  setLocale(
    german({
      Bags: 'Taschen',
      'out of range': 'außer Reichweite',
      '{0} s cooldown': 'Abklingzeit {0} s',
      '{0} and {1}': '{0} und {1}',
      'Forget {name}': '{name} vergessen',
      'Open {0}': '{0} öffnen',
    }),
  );
  settle({ name: 'Open Wounds' });
  for (const [shown, expected] of [
    ['Out of range', 'Außer Reichweite'],
    ['25 m · 8 s cooldown', '25 m · Abklingzeit 8 s'],
    ['+5 bags and 2 bags', '+5 Taschen und 2 Taschen'],
    ['Forget Bags', 'Bags vergessen'],
    ['Open Wounds 1/3', 'Open Wounds 1/3'],
    ['Wait and see', 'Wait and see'],
  ])
    assert.equal(translate(shown), expected);
  const name = { element: 'Bags' };
  assert.deepEqual(translateParts(['Open ', name, '.']), ['', name, ' öffnen.']);
  assert.deepEqual(translateParts([name, 'Bags']), [name, 'Taschen']);
});

test("the page's texts are told from its other strings", () => {
  const source = `
    el('p', 'big note', 'Hello', \`\${count} \${count === 1 ? 'point' : 'points'} for \${player.name}\`);
    note('You invite ', quoted(who), ' in.');
    if (code === 'Escape' || keys.KeyW('KeyW')) throw new Error('it is broken');
    send('party_leave', \`mob.\${key}\`);`;
  assert.deepEqual(scriptTexts(source), [
    'Hello',
    '{0} point for {name}',
    '{0} points for {name}',
    'You invite {name} in.',
  ]);
});
