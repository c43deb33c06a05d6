// What the watched map's rules cost, and what it has given up.
import { byId, table } from './view.js';

const SHOWN = 10;
const SHED = { nothing: '', detail: 'overloaded: less detail', thinking: 'overloaded: less detail and mob thinking' };

/** @param {import('./api.js').Load | null} load */
export function showLoad(load) {
  const pace = load && load.pace_percent < 100 ? `, at ${load.pace_percent}% of its pace` : '';
  byId('overload').textContent = SHED[load?.shedding ?? 'nothing'] + pace;
  table(
    'rules',
    load?.rules.slice(0, SHOWN) ?? [],
    (it) => it.rule,
    { Rule: (it) => it.rule, 'ms a tick': (it) => it.ms.toFixed(3), 'Turns a tick': (it) => it.turns.toFixed(1) },
    'No rule ran in the last second.',
  );
}
