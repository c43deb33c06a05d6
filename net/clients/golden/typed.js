// Never run. `.ci/sdk` has tsc check that generated types fit the library, and catch mistakes.
import { bind } from './bindings.js';

/** @param {import('../web/client/src/index.js').Client} client @param {import('../web/client/src/index.js').Entity} entity */
export function use(client, entity) {
  const game = bind(client);
  game.command('cast', game.component(entity, 'health').current ?? 0);
  game.onEvent('nested', (nested) => nested.shelves[0][0].item.length + (nested.best?.count ?? 0));
  game.onEvent('awkward', (awkward) => awkward.class + awkward['2d'] + awkward['é']);
  // @ts-expect-error There is no such command.
  game.command('fly', 1);
  // @ts-expect-error Its value is a number.
  game.command('cast', 'strike');
  // @ts-expect-error An entity's id is a bigint.
  game.onEvent('scalars', (scalars) => scalars.entity + 1);
  // @ts-expect-error The entity may not have the field.
  return game.get(game.avatar, 'health.max').length;
}
