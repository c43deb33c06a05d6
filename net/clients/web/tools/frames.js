// Measures the page's frames in headless Chromium, while it walks through a crowd of real bots in the festival.
// node tools/frames.js [--bots 2000] [--seconds 15] [--screenshot FILE]
import { parseArgs } from 'node:util';
import { Player } from '../tests/browser/player.js';
import { serve, throng } from '../tests/browser/realm.js';
import { launch } from './browser.js';

const text = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({ options: { bots: text('2000'), seconds: text('15'), screenshot: { type: 'string' } } });
const [bots, seconds] = [Number(values.bots), Number(values.seconds)];

/** Runs in the page. */
function measure(ms) {
  const [game, gaps, work, began] = [globalThis.throng, [], [], performance.now()];
  const packets = game.client.stats.packets;
  const at = (list, share) => Number(list.toSorted((a, b) => a - b)[Math.floor((list.length - 1) * share)].toFixed(1));
  return new Promise((resolve) => {
    let last = null;
    // How fast others are drawn from one frame to the next, in metres a second. They run at 5.
    const [places, speeds] = [new Map(), { near: [], far: [] }];
    requestAnimationFrame(function frame(now) {
      if (last !== null) gaps.push(now - last);
      work.push(game.workMs);
      for (const { entity, pose } of game.figures().filter((_, index) => index % 8 === 1)) {
        const [before, far] = [places.get(entity), Math.hypot(pose.x - game.pose.x, pose.z - game.pose.z) > 10];
        if (before)
          speeds[far ? 'far' : 'near'].push((1000 * Math.hypot(pose.x - before.x, pose.z - before.z)) / (now - last));
        places.set(entity, { ...pose });
      }
      last = now;
      game.walker.hold(Math.sin(now / 1500), Math.cos(now / 1500));
      if (now - began < ms) return requestAnimationFrame(frame);
      return resolve({
        in_view: game.client.stay.replica.entities.size,
        on_screen: game.world.shown.length,
        frames_a_second: Math.round((gaps.length * 1000) / (now - began)),
        frame_ms_median: at(gaps, 0.5),
        frame_ms_p99: at(gaps, 0.99),
        script_ms_median: at(work, 0.5),
        script_ms_p99: at(work, 0.99),
        near_speed_median_p99_most: [0.5, 0.99, 1].map((share) => at(speeds.near, share)),
        far_speed_median_p99_most: [0.5, 0.99, 1].map((share) => at(speeds.far, share)),
        packets_a_second: Math.round(((game.client.stats.packets - packets) * 1000) / (now - began)),
      });
    });
  });
}

const [realm, browser] = [await serve(), await launch()];
const lasting = String(2 * seconds + 120);
const crowd = throng([
  'bots',
  '--server',
  realm.url,
  '--count',
  String(bots),
  '--script',
  'festival',
  '--seconds',
  lasting,
]);
try {
  const player = await Player.open(browser, `${realm.url}/?map=plaza`);
  await player.enter({ map: 'plaza' });
  await player.until((count) => globalThis.throng.client.stay.replica.entities.size > count, bots);
  await player.travel(0, 0);
  for (const [zoom, presses] of [
    ['default', 0],
    ['furthest', 4],
  ]) {
    for (let press = 0; press < presses; press++) await player.page.keyboard.press('-');
    await player.read(measure, 3000);
    console.log(JSON.stringify({ zoom, ...(await player.read(measure, seconds * 1000)) }));
    if (values.screenshot && presses === 0) await player.screenshot(values.screenshot);
  }
} finally {
  await Promise.all([browser.close(), crowd.stop()]);
  await realm.stop();
}
