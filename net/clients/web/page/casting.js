// From the wish to cast a spell to its command: finding whom or where, and walking into range.
import { distance } from '../client/src/index.js';

/**
 * @import { Resource, Vec3 } from '../client/src/index.js'
 * @import { Game } from './game.js'
 */

/** Metres within which a spell finds a target. Just after a kill it is less, or one press too many would start a fight. */
const [SEEK, CLOSE] = [12, 5];
/** Metres that a spell walks to come into range. A target further off is one left behind. */
const WALK = 40;

export class Casting {
  /** The last spell that was aimed at a point. @type {{key: string, at: Vec3} | null} */
  #aimed = null;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  /** A spell as it is cast: the last of its ranks whose level the avatar has. @param {string} key */
  spell(key) {
    const game = this.#game;
    const base = game.about('spell', key);
    /** @type {Resource[]} */
    const ranks = (base.ranks ?? []).map((/** @type {string} */ rank) => game.about('spell', rank));
    return /** @type {typeof base} */ ({
      ...(ranks.findLast((rank) => (rank.level ?? 0) <= game.level) ?? base),
      name: base.name,
    });
  }

  /** Where the player last aimed a spell, which its event does not say. @param {string} key */
  markOf(key) {
    return this.#aimed?.key === key ? this.#aimed.at : null;
  }

  /** Returns why it cannot, or nothing. @param {string} key */
  begin(key) {
    const [game, spell] = [this.#game, this.spell(key)];
    const stand = () => void ((spell.cast_time || spell.channel) && (game.walker.path = []));
    const isAimed = spell.target === 'ground' || spell.target === 'direction';
    const [at, { stay }] = [isAimed && game.can('cast_at') ? game.controls.aim() : null, game.client];
    this.#aimed = at && { key, at };
    if (at && stay) {
      stand();
      game.send('cast_at', { spell: key, at, seen: Math.floor(stay.drawTick()) >>> 0 });
      return '';
    }

    const target = this.#targetOf(spell);
    const cast = () => game.send('cast', { spell: key, target: target?.entity.id ?? null });
    const range = spell.range ?? game.reach;
    if (spell.target === 'self' || target === game.me || game.level < spell.level) {
      stand();
      cast();
    } else if (!target) {
      return spell.target === 'fallen' ? 'No fallen friend is near' : 'You have no target';
    } else if (distance(target.pose, game.pose) > range + WALK) {
      return 'Your target is too far away';
    } else {
      game.errands.run(target, range, cast);
    }
    return '';
  }

  /** @param {Resource} spell */
  #targetOf({ target: aim, range = 0 }) {
    const game = this.#game;
    const { target } = game;
    if (aim === 'friend')
      return target && !target.dead && !target.attackable && target.relation !== 'thing' ? target : game.me;
    if (aim === 'fallen') {
      const fallen = game
        .figures()
        .filter((it) => it.dead && it.family === 'avatar' && (it.relation === 'friend' || it.relation === 'party'));
      fallen.sort((a, b) => distance(a.pose, game.pose) - distance(b.pose, game.pose));
      return fallen.find((it) => it === target) ?? fallen.at(0) ?? null;
    }
    if (target?.attackable) return target;
    return aim === 'self' ? null : game.controls.nextEnemy(target?.dead ? CLOSE : Math.max(range, SEEK));
  }
}
