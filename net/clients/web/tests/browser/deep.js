// What the tests and tools of the 3D view share.
import { launch } from '../../tools/browser.js';

export const SOFTWARE_GL = ['--use-angle=swiftshader', '--enable-unsafe-swiftshader'];

/** A browser that draws WebGL with the processor. The page takes that for no GPU, so ask for `?view=3d`. */
export const launchDeep = () => launch(SOFTWARE_GL, { 'webgl.force-enabled': true });

/** Waits until the 3D view has its level, and has drawn a few frames of it. */
export async function drawn(player) {
  await player.until(() => {
    const { world, client } = globalThis.throng ?? {};
    const level = world?.scene?.level;
    return level && level.stay === client.stay && level.source !== 'loading';
  });
  await player.read(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });
}

/** Where a point of the world is on the page, in CSS pixels. */
export function pixelOf(player, point) {
  return player.read((point) => {
    const { camera } = globalThis.throng.world;
    const { x, y } = camera.above(point, 0);
    return [x / camera.density, y / camera.density];
  }, point);
}
