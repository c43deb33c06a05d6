// Chooses between the 3D view and the flat one, and loads three.js only for the first.
import { button, byId, setText } from '../dom.js';

/** @import { Game } from '../game.js' */

const KEPT = 'throng-view';
/** Drivers that draw with the processor, at a few frames a second. */
const SOFTWARE = /swiftshader|llvmpipe|softpipe|software|basic render/i;

function hasGpu() {
  const gl = document.createElement('canvas').getContext('webgl2', { failIfMajorPerformanceCaveat: true });
  const names = gl?.getExtension('WEBGL_debug_renderer_info');
  const driver = String(gl?.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  gl?.getExtension('WEBGL_lose_context')?.loseContext();
  return gl !== null && !SOFTWARE.test(driver);
}

/** Reads the player's choice, after keeping a new one. @param {string} [choice] */
function remembered(choice) {
  try {
    if (choice) localStorage.setItem(KEPT, choice);
    return localStorage.getItem(KEPT);
  } catch {
    // The browser stores nothing.
    return null;
  }
}

/** @returns {Promise<{found: boolean, command?: string}>} */
const findThree = () => fetch('three').then((response) => response.json());

export class Views {
  /** Whether the first choice has been carried out, and no other is under way. */
  settled = false;
  #button = button('3D', () => this.toggle(), { id: 'view', title: 'Switch between 3D and the flat view.' });
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    byId('minimap').before(this.#button);
    game.signal.addEventListener('abort', () => this.#flatten());
    const choice = new URLSearchParams(location.search).get('view') ?? remembered();
    if (choice === 'flat') this.settled = true;
    else void this.#deepen(choice !== '3d');
  }

  async toggle() {
    if (!this.settled) return;
    const { world } = this.#game;
    const wasDeep = world.scene !== null;
    if (wasDeep) this.#flatten();
    else await this.#deepen(false);
    // A choice that has failed is not kept, or it would fail again at every visit.
    if (wasDeep || world.scene) remembered(wasDeep ? 'flat' : '3d');
  }

  /** @param {boolean} needsGpu */
  async #deepen(needsGpu) {
    const game = this.#game;
    this.settled = false;
    try {
      const { found, command } = await findThree();
      if (!found) {
        game.chat.note(`The view is flat, since this server lacks three.js. Its operator adds it with: ${command}`);
      } else if (!needsGpu || hasGpu()) {
        const { SceneView } = await import('../scene/view.js');
        if (game.signal.aborted) return;
        game.world.scene = new SceneView(game, () => this.#fail());
        setText(this.#button, '2D');
      }
    } catch (error) {
      console.warn(error);
      this.#fail();
    } finally {
      this.settled = true;
    }
  }

  #fail() {
    this.#flatten();
    if (!this.#game.signal.aborted) this.#game.chat.note('The view is flat, since 3D has failed in this browser.');
  }

  #flatten() {
    const { world } = this.#game;
    world.scene?.close();
    world.scene = null;
    setText(this.#button, '3D');
  }
}
