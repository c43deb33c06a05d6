// Where the player is, how the connection does, and the veil while there is nothing to play.
import { surfaceAt } from '../../client/src/index.js';
import { describeQueue } from '../door.js';
import { byId, setText, show } from '../dom.js';

/** @import { Game } from '../game.js' */

/** Metres between floors below which they are one storey, as a ramp and the ground under it are. */
const STOREY = 1.8;

/** @param {Game} game */
export function status(game) {
  const { client } = game;
  let last = { now: performance.now(), stats: client.stats, received: 0, frames: 0 };
  let frames = 0;
  game.every(() => frames++);
  game.every((now) => {
    const [{ stats }, seconds] = [client, (now - last.now) / 1000];
    const bytes = stats.received - (stats === last.stats ? last.received : 0);
    setText(byId('ping'), stats.ping === null ? '–' : `${Math.round(stats.ping)} ms`);
    setText(byId('bandwidth'), `${(bytes / seconds / 1000).toFixed(1)} kB/s`);
    setText(byId('fps'), `${Math.round((frames - last.frames) / seconds)}/s`);
    last = { now, stats, received: stats.received, frames };
  }, 1000);

  const veil = byId('veil');
  byId('give-up').onclick = () => client.leave();
  const cover = (title = '', text = '') => {
    show(veil, title);
    setText(veil.children[0], title);
    setText(veil.children[1], text);
  };
  // These are shown at once: without a stay there are no frames.
  let troubled = false;
  /** @param {string} title @param {string} text */
  const trouble = (title, text) => ((troubled = true), cover(title, text));
  client.on('reconnecting', () => trouble('Connection lost', 'Reconnecting to your character…'));
  client.onEvent('queue', (place) => trouble('The realm is full', describeQueue(place)));
  client.on('entered', () => (troubled = false));

  let map = '';
  game.every(() => {
    const { stay } = client;
    if (!stay) return;
    const { name } = game.about('map', stay.scene.map);
    const loaded = stay.replica.started && game.world.ground?.overview;
    if (!troubled) cover(loaded ? '' : name, 'Loading the map…');
    if (loaded && map !== stay.scene.map) game.notices.tell('title', name);
    if (loaded) map = stay.scene.map;

    const { y } = game.pose;
    // A lake's bed is no storey.
    const floors = (stay.terrain?.storeys(game.pose) ?? []).filter(
      (floor) => surfaceAt(stay.fixtures, { ...game.pose, y: floor }) === null,
    );
    const [below, above] = [
      floors.filter((floor) => floor < y - STOREY).length,
      floors.filter((floor) => floor > y + STOREY).length,
    ];
    const storey = below + above === 0 ? 'Ground' : `Storey ${below + 1} of ${below + above + 1}`;
    const pace = Math.round((100 * stay.clock.hz) / stay.scene.tickHz);
    setText(byId('map-name'), name);
    setText(byId('pace'), pace < 100 ? `Overloaded: time runs at ${pace}%` : '');
    setText(byId('storey'), `${storey} · height ${Math.round(y) + 0} m`);
    setText(byId('in-view'), stay.replica.entities.size.toLocaleString('en'));
  }, 200);
}
