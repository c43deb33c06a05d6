// The keyboard, the mouse and touch.
import { covers, distance } from '../client/src/index.js';
import { byId, el, fill, quoted, show, watcher } from './dom.js';
import { gestures } from './gestures.js';

/**
 * @import { Action, Vec3 } from '../client/src/index.js'
 * @import { Game } from './game.js'
 */

/** By the place of the key, whatever is printed on it. */
const DIRECTIONS = new Map(
  Object.entries({
    KeyW: [0, -1],
    ArrowUp: [0, -1],
    KeyS: [0, 1],
    ArrowDown: [0, 1],
    KeyA: [-1, 0],
    ArrowLeft: [-1, 0],
    KeyD: [1, 0],
    ArrowRight: [1, 0],
  }),
);
/** @type {Map<string, Action>} */
const ACTIONS = new Map([
  ['Space', 'up'],
  ['KeyX', 'down'],
  ['KeyQ', 'dodge'],
]);
/** Metres over or under the player at which a surface is a wall or a pit, and not where anyone stands. */
const LEVEL = 3;
/** Metres within which Tab finds enemies, and within which the use key walks to something. */
const [TAB_METRES, USE_METRES] = [40, 8];
/** Milliseconds between paths while the button is held, and between steps of zoom. */
const [DRAG_MS, WHEEL_MS] = [150, 90];
/** How far the camera turns for each pixel of a drag, and in each second that a key is held. */
const [DRAG_RADIANS, KEY_RADIANS] = [0.006, 2.4];
/** In the 3D view, these turn the camera. */
const TURNS = new Map(Object.entries({ ArrowLeft: -1, ArrowRight: 1 }));

export class Controls {
  /** @type {Set<string>} */
  #held = new Set();
  /** Where the pointer is on the canvas, and whether it is leading the avatar. @type {{x: number, y: number} | null} */
  #pointer = null;
  #leading = false;
  /** A finger leaves no pointer to aim with. */
  #touched = false;
  /** The actions that are held, the newest last. @type {Action[]} */
  #actions = [];
  #ledAt = 0;
  /** Where the stick is pushed, to the right and down. */
  #stick = [0, 0];
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const [canvas, { signal }] = [byId('world'), game];
    addEventListener('keydown', (event) => this.#key(event), { signal });
    addEventListener('keyup', (event) => this.#release(event.code), { signal });
    addEventListener('blur', () => [...this.#held, ...ACTIONS.keys()].forEach((code) => this.#release(code)), {
      signal,
    });
    // A clicked button must not keep the keys, or Enter would press it again.
    game.element.addEventListener(
      'click',
      (event) =>
        event.detail > 0 && document.activeElement instanceof HTMLButtonElement && document.activeElement.blur(),
    );

    gestures(canvas, {
      turns: () => game.world.scene !== null,
      point: (event) => {
        const { density } = game.world.camera;
        this.#touched = event?.pointerType === 'touch';
        this.#pointer = event && { x: event.clientX * density, y: event.clientY * density };
      },
      press: (secondary) => this.#pointer && this.#press(this.#pointer, secondary),
      release: () => (this.#leading = false),
      turn: (right, down) => game.world.scene?.camera.turn(right * DRAG_RADIANS, down * DRAG_RADIANS),
      zoom: (steps) => game.world.camera.zoom(steps),
    });
    canvas.addEventListener('contextmenu', (event) => event.preventDefault());
    let wheeledAt = 0;
    canvas.addEventListener(
      'wheel',
      (event) => {
        if (event.timeStamp - wheeledAt < WHEEL_MS) return;
        wheeledAt = event.timeStamp;
        game.world.camera.zoom(Math.sign(event.deltaY));
      },
      { passive: true },
    );

    let turnedAt = 0;
    game.every((now) => {
      const turn = [...this.#held].reduce((sum, code) => sum + (TURNS.get(code) ?? 0), 0);
      game.world.scene?.camera.turn((turn * KEY_RADIANS * Math.min(now - turnedAt, 250)) / 1000, 0);
      turnedAt = now;
      // The camera may have turned.
      if (this.steering) this.#steer();
    });

    const [hint, changed] = [byId('hint'), watcher()];
    game.every((now) => {
      const hovered = (game.world.hovered = this.#pointer && game.world.figureAt(this.#pointer.x, this.#pointer.y));
      canvas.style.cursor = hovered ? (hovered.attackable ? 'crosshair' : 'pointer') : '';
      if (this.#leading && this.#pointer && now - this.#ledAt > DRAG_MS) this.#lead(this.#pointer);
      const near = game.me?.dead || game.windows.isOpen('dialog') ? null : game.errands.nearest(game.reach);
      const verb = near && game.errands.useOf(near)?.verb;
      const lack = near && game.errands.lackFor(near);
      const climbs = this.atLadder;
      show(hint, near || climbs);
      if (!changed(near, verb, lack, climbs)) return;
      const deed = near && el('span', '', verb, quoted(near.name));
      if (deed) fill(hint, el('kbd', '', 'F'), ' ', deed, lack ? el('small', 'bad', lack) : null);
      else fill(hint, el('kbd', '', 'Space'), ' ', 'Climb up', ' ', el('kbd', '', 'X'), ' ', 'Climb down');
    }, 50);
  }

  /** Whether a movement key is down, or the stick is pushed. */
  get steering() {
    return this.#walkingKeys.length > 0 || this.#stick.some(Boolean);
  }

  get #walkingKeys() {
    const { world, watching } = this.#game;
    return watching ? [] : [...this.#held].filter((code) => !(world.scene && TURNS.has(code)));
  }

  /** Walks by the stick, until it is given as zero. @param {number} right @param {number} down */
  push(right, down) {
    this.#stick = [right, down];
    if (this.steering) this.#game.errands.cancel();
    this.#steer();
  }

  get atLadder() {
    const { client, pose } = this.#game;
    const ladders = this.#game.can('maneuver') ? (client.stay?.fixtures ?? []) : [];
    return ladders.some(
      (it) => it.kind === 'ladder' && covers(it, pose) && pose.y >= it.at.y && pose.y <= it.at.y + it.size.y,
    );
  }

  /** Begins an action, or lets go of it. @param {Action} action @param {boolean} begins */
  act(action, begins) {
    const { walker } = this.#game;
    // Pressed too, since a tap may be over before the next step.
    if (begins) walker.press(action);
    this.#actions = this.#actions.filter((other) => other !== action);
    if (begins && action !== 'dodge') this.#actions.push(action);
    walker.holdAction(this.#actions.at(-1) ?? null);
  }

  /** The place that the mouse points at: the feet of a creature, or else the ground. @returns {Vec3 | null} */
  aim() {
    const { world, pose, me } = this.#game;
    if (!this.#pointer || this.#touched) return null;
    const { x, y } = this.#pointer;
    const figure = world.figureAt(x, y);
    if (figure && figure.relation !== 'thing') return { x: figure.pose.x, y: figure.pose.y, z: figure.pose.z };
    const point = world.pointAt(x, y);
    const isGround = world.ground?.terrain.storeys(point).some((floor) => Math.abs(floor - point.y) < 0.5);
    return isGround || Math.abs(point.y - pose.y) < LEVEL
      ? point
      : world.camera.point(x, y, pose.y - (me?.altitude ?? 0));
  }

  /** Targets the nearest enemy, or the one after the present target. Returns it. */
  nextEnemy(metres = TAB_METRES) {
    const game = this.#game;
    const enemies = game.figures().filter((figure) => figure.attackable && distance(figure.pose, game.pose) < metres);
    enemies.sort((a, b) => distance(a.pose, game.pose) - distance(b.pose, game.pose));
    const next = enemies[(enemies.findIndex((figure) => figure === game.target) + 1) % enemies.length] ?? null;
    if (next) game.target = next;
    return next;
  }

  /** @param {string} code */
  #release(code) {
    const action = ACTIONS.get(code);
    if (action) this.act(action, false);
    if (this.#held.delete(code)) this.#steer();
  }

  #steer() {
    const [right, down] = [0, 1].map(
      (axis) =>
        this.#stick[axis] +
        Math.sign(this.#walkingKeys.reduce((sum, code) => sum + (DIRECTIONS.get(code)?.[axis] ?? 0), 0)),
    );
    const { x, z } = this.#game.world.camera.steer(right, down);
    this.#game.walker.hold(x, z);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const [game, { code, target }] = [this.#game, event];
    if (game.element.hidden || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
      if (code === 'Escape') target.blur();
      return;
    }
    // Someone who has tabbed to a button goes on using the page by keyboard.
    if (
      (target instanceof HTMLButtonElement && ['Tab', 'Enter', 'Space'].includes(code)) ||
      (code === 'Tab' && event.shiftKey)
    )
      return;

    const action = ACTIONS.get(code);
    if (game.world.scene && TURNS.has(code) && !game.watching) {
      this.#held.add(code);
    } else if (DIRECTIONS.has(code) && !game.watching) {
      this.#held.add(code);
      game.errands.cancel();
      this.#steer();
    } else if (action && game.can('maneuver')) {
      if (!event.repeat) this.act(action, true);
    } else if (/^Digit\d$/.test(code)) {
      game.actions.press((Number(code.slice(5)) + 9) % 10, event.repeat);
    } else if (event.repeat) {
      if (code !== 'Tab') return;
    } else if (code === 'Tab') {
      if (!this.nextEnemy()) game.notices.warn('No enemy is near');
    } else if (code === 'KeyF') {
      const near = game.errands.nearest(USE_METRES);
      if (near) game.errands.use(near);
    } else if (code === 'KeyG') {
      void game.views.toggle();
    } else if (code === 'Escape') {
      game.errands.cancel();
      if (game.client.own('casting.bar')) game.send('stop_casting');
      else if (!game.windows.closeLast()) game.target = null;
    } else if (event.key === 'Enter' || event.key === '/') {
      game.chat.begin(event.key === '/' ? '/' : '');
    } else if (event.key === '+' || event.key === '=' || event.key === '-') {
      game.world.camera.zoom(event.key === '-' ? 1 : -1);
    } else if (!game.windows.press(code)) {
      return;
    }
    event.preventDefault();
  }

  /** @param {{x: number, y: number}} at @param {boolean} secondary */
  #press(at, secondary) {
    const game = this.#game;
    const figure = game.world.figureAt(at.x, at.y);
    game.errands.cancel();
    // In a crowd there is no bare ground to click, so the second button walks through players.
    if (!figure || (secondary && figure.family === 'avatar' && !figure.attackable)) {
      this.#leading = game.world.scene === null;
      this.#lead(at);
      return;
    }
    const again = figure === game.target;
    if (figure.relation !== 'thing') game.target = figure;
    if (!game.errands.use(figure) && figure.attackable && (again || secondary)) game.actions.press(0, false);
  }

  /** @param {{x: number, y: number}} at */
  #lead({ x, y }) {
    this.#ledAt = performance.now();
    const { walker, world, pose, watching } = this.#game;
    if (watching) return;
    walker.goTo(world.pointAt(x, y));
    // No path knows of a deck, so the last of the way to one is straight.
    const deck = world.deckAt(x, y);
    if (deck && Math.abs(deck.y - (walker.path.at(-1) ?? pose).y) < 1) walker.path.push(deck);
  }
}
