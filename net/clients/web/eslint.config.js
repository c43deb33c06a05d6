// Paths are from the repository's root, where tools/lint.js runs, so that all its JavaScript is covered.
import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'srcdoc'];

export default [
  { ignores: ['**/target/', '**/node_modules/', '**/throng-data/'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'smart'],
      'no-eval': 'error',
      'no-implied-eval': 'error',
      'no-new-func': 'error',
      'no-redeclare': ['error', { builtinGlobals: false }],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
      'no-restricted-properties': [
        'error',
        ...markup.map((property) => ({ property, message: "Players' text must stay text: use textContent." })),
      ],
    },
  },
  { ignores: ['net/clients/web/client/**'], languageOptions: { globals: globals.browser } },
  {
    // The library has no DOM, so it runs in a worker too.
    files: ['net/clients/web/client/**'],
    languageOptions: { globals: globals.worker },
  },
  { files: ['**/tests/**', '**/tools/**', '**/examples/**', '**/*.mjs'], languageOptions: { globals: globals.node } },
];
