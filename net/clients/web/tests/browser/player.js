// A page, used as a player uses it. Tests read `throng`, the page's game, and act only by keys and clicks.
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { IS_FIREFOX } from '../../tools/browser.js';

/** The machine may be very busy. */
const PATIENCE_MS = 90_000;

export class Player {
  /** Uncaught errors, and what the console called one, which includes breaches of the page's policy. */
  errors = [];

  static async open(
    browser,
    url,
    { viewport = { width: 1280, height: 720 }, prepare, frameMs, locale = 'en-US' } = {},
  ) {
    const player = new Player();
    const context = await browser.newContext({ viewport, locale });
    context.setDefaultTimeout(PATIENCE_MS);
    // Spares rebuilding the server while the page is being worked on.
    if (process.env.THRONG_PAGE === 'source') await context.route('**/web/**', fromSource);
    player.page = await context.newPage();
    player.page.on('pageerror', (error) => player.errors.push(error.stack));
    player.page.on('console', (message) => message.type() === 'error' && player.errors.push(message.text()));
    if (frameMs) {
      await player.page.addInitScript((ms) => {
        const request = requestAnimationFrame;
        globalThis.requestAnimationFrame = (frame) => setTimeout(() => request(frame), ms);
      }, frameMs);
    }
    await prepare?.(player.page);
    await player.page.goto(url);
    return player;
  }

  close() {
    return this.page.context().close();
  }

  /** Fills in the first screen and submits it. */
  async knock({ way = 'Guest', name = '', password, kind, map } = {}) {
    const { page } = this;
    await page.locator('#ways').getByText(way).click();
    if (kind) await page.locator(`#classes .card:has([value=${kind}])`).click();
    if (map) await page.locator('#map').selectOption(map);
    await page.locator('#name').fill(name);
    if (password) await page.locator('#password').fill(password);
    await page.locator('#play').click();
  }

  async enter(login) {
    await this.knock(login);
    await this.ready();
    return this;
  }

  /** Waits until there is a map to play on. */
  async ready() {
    await this.until(() => globalThis.throng?.me && globalThis.throng.world.ground?.overview);
    await this.page.locator('#veil').waitFor({ state: 'hidden' });
  }

  read(question, argument) {
    return this.page.evaluate(question, argument);
  }

  /** Waits until a function of the page gives something true, and gives that. */
  async until(question, argument) {
    const answer = await this.page.waitForFunction(question, argument, { polling: 50 });
    return answer.jsonValue();
  }

  /** Waits until an element holds a text. */
  sees(selector, text) {
    return this.page.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  press(name, within = 'body') {
    return this.page.locator(within).getByRole('button', { name }).first().click();
  }

  /** Where the server last said that the avatar is. */
  place() {
    return this.read(() => globalThis.throng.client.own('movement.footing').position);
  }

  async say(line) {
    await this.page.keyboard.press('Enter');
    // In Firefox, `:focus` matches only in the foremost window.
    await this.until(() => document.activeElement.id === 'chat-input');
    await this.page.locator('#chat-input').fill(line);
    await this.page.keyboard.press('Enter');
  }

  /** The text that a button saves. Firefox's driver allows no download, so there it is read from the page's link. */
  async download(name) {
    if (!IS_FIREFOX) {
      const [download] = await Promise.all([this.page.waitForEvent('download'), this.press(name)]);
      return readFileSync(await download.path(), 'utf8');
    }
    await this.read(() => {
      const link = URL.createObjectURL;
      URL.createObjectURL = (blob) => link((globalThis.saved = blob));
    });
    await this.press(name);
    return this.until(() => globalThis.saved !== undefined).then(() => this.read(() => globalThis.saved.text()));
  }

  /** WebDriver begins no native drag in Firefox, so there the page is sent its events. */
  async drag(from, to) {
    if (!IS_FIREFOX) return from.dragTo(to);
    await from.dispatchEvent('dragstart');
    for (const event of ['dragover', 'drop']) await to.dispatchEvent(event);
  }

  /** Walks to a point by a click on the map in its window. */
  async travel(x, z) {
    await this.page.keyboard.press('m');
    const position = await this.read(
      ([x, z]) => {
        const [{ pose, world }, canvas] = [globalThis.throng, document.querySelector('#atlas canvas')];
        const { pane } = world.ground.overview;
        const scale = Math.min(canvas.clientWidth / pane.width, canvas.clientHeight / pane.height);
        const v = (world.camera.y({ x, y: pose.y, z }) + world.camera.top) / world.camera.scale;
        return {
          x: canvas.clientWidth / 2 + ((x - pane.u) * pane.scale - pane.width / 2) * scale,
          y: canvas.clientHeight / 2 + ((v - pane.v) * pane.scale - pane.height / 2) * scale,
        };
      },
      [x, z],
    );
    await this.page.locator('#atlas canvas').click({ position });
    await this.page.keyboard.press('m');
    await this.stands();
  }

  /** Waits until the avatar has arrived, and the server knows. */
  stands() {
    return this.until(
      () => !globalThis.throng.walker.path.length && !globalThis.throng.client.stay.prediction.unconfirmed,
    );
  }

  /** Clicks a figure on screen, by its name or its id. */
  async click(name) {
    const { x, y } = await this.until((name) => {
      const { world } = globalThis.throng;
      for (const figure of world.shown.filter((figure) => figure.name === name || String(figure.entity.id) === name)) {
        for (const [across, up] of [
          [0, 0.4],
          [-0.4, 0.1],
          [0.4, 0.1],
          [0, 1.4],
        ]) {
          const [x, y] = [figure.x + across * world.camera.scale, figure.y - up * world.camera.scale];
          if (world.figureAt(x, y) === figure && document.elementFromPoint(x, y)?.id === 'world') return { x, y };
        }
      }
      return null;
    }, name);
    await this.page.mouse.click(x, y);
  }

  /** Presses Tab until the target is a living enemy of this name. */
  async aim(name) {
    const aimed = (name) => globalThis.throng.target?.attackable && globalThis.throng.target.name === name;
    for (let presses = 0; !(await this.read(aimed, name)); presses++) {
      if (presses > 200) throw new Error(`Tab finds no ${name}`);
      await this.page.keyboard.press('Tab', { delay: 50 });
    }
  }

  /** Presses the first keys of the action bar until the target is dead, and gives its id. */
  async kill() {
    const id = await this.until(() => globalThis.throng.target?.entity.id.toString());
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await this.read((id) => globalThis.throng.figure(BigInt(id)).dead, id))) {
      if (Date.now() > deadline) throw new Error('the target does not die');
      for (const key of '21') await this.page.keyboard.press(key, { delay: 100 });
    }
    return id;
  }

  /** Kills a dog for its gold, and goes back to the camp. */
  async earn() {
    await this.aim('Dog');
    await this.kill();
    await this.until(() => globalThis.throng.gold > 0n);
    await this.travel(0, 0);
  }

  /** Walks up to a corpse, and uses it until it is empty. Others may lie nearer, and living mobs may stand on it. */
  async loot(id) {
    const { x, z } = await this.until((id) => {
      const corpse = globalThis.throng.figure(BigInt(id));
      return corpse.lootable && corpse.pose;
    }, id);
    const here = await this.place();
    if (Math.hypot(x - here.x, z - here.z) > 6) await this.travel(x, z - 4 * Math.sign(z));
    for (let presses = 0; await this.read((id) => globalThis.throng.figure(BigInt(id))?.lootable, id); presses++) {
      if (presses > 200) throw new Error('the corpse cannot be looted');
      // The key would talk to one who stands nearer.
      if (await this.read(() => globalThis.throng.errands.nearest(Infinity)?.lootable))
        await this.page.keyboard.press('f', { delay: 300 });
      else await this.travel(x, z);
    }
  }

  /** How many of an item are in the bags, once that is at least `least`. */
  async carries(item, least = 1) {
    await this.until(([item, least]) => globalThis.throng.bags.count(item) >= least, [item, least]);
    return this.read((item) => globalThis.throng.bags.count(item), item);
  }

  gold() {
    return this.read(() => Number(globalThis.throng.gold));
  }

  async screenshot(path) {
    await this.until(() => globalThis.throng?.world.ground?.settled ?? true);
    await this.page.screenshot({ path });
  }
}

async function fromSource(route) {
  const path = fileURLToPath(new URL(`../..${new URL(route.request().url()).pathname.slice(4)}`, import.meta.url));
  await (existsSync(path) ? route.fulfill({ path }) : route.continue());
}
