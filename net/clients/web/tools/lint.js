// Runs tsc and eslint over all the repository's JavaScript.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const runs = [
  [here('../node_modules/typescript/bin/tsc'), '--project', here('../tsconfig.json')],
  [here('../node_modules/eslint/bin/eslint.js'), '--config', here('../eslint.config.js'), '--max-warnings', '0', '.'],
];
const results = runs.map((run) => spawnSync(process.execPath, run, { cwd: here('../../../..'), stdio: 'inherit' }));
process.exit(results.every((result) => result.status === 0) ? 0 : 1);
