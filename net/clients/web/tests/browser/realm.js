// A real server for a test: `$THRONG`, on free loopback ports and in a folder of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../../../..', import.meta.url));
export const BINARY = resolve(ROOT, process.env.THRONG ?? 'target/debug/throng');

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** Runs the binary. `line` is the first line that it prints. */
export function throng(args, env = {}) {
  const child = spawn(BINARY, args, { stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...env } });
  running.add(child);
  let log = '';
  child.stderr.on('data', (chunk) => (log = (log + chunk).slice(-20_000)));
  const ended = once(child, 'close').finally(() => running.delete(child));
  const failed = ended.then(() => Promise.reject(new Error(`throng ${args.join(' ')} has ended:\n${log}`)));
  const line = Promise.race([once(createInterface(child.stdout), 'line').then(([first]) => first), failed]);
  line.catch(() => {});
  const signal = (name) => child.kill(name);
  return { line, log: () => log, signal, stop: (name = 'SIGTERM') => (signal(name), ended) };
}

/** Gives the console an order, and its answer. */
export async function order(url, token, command, values = {}) {
  const request = { method: 'POST', headers: { authorization: `Bearer ${token}` } };
  const response = await fetch(`${url}/admin/api`, { ...request, body: JSON.stringify({ command, ...values }) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Starts a realm. `restart` kills it, awaits `meanwhile`, and starts it again on the same ports and data. */
export async function serve(args = [], env = {}) {
  const data = mkdtempSync(join(tmpdir(), 'throng-web-'));
  const start = (http, quic) =>
    throng(['serve', '--json', '--data', data, '--http', http, '--quic', quic, ...args], env);
  let server = start('127.0.0.1:0', '127.0.0.1:0');
  const { http, quic } = JSON.parse(await server.line);
  const [url, token] = [`http://${http}`, readFileSync(join(data, 'admin.token'), 'utf8').trim()];
  return {
    url,
    data,
    token,
    order: (command, values) => order(url, token, command, values),
    grant: (name, asset, amount) => order(url, token, 'grant', { name, asset, amount: String(amount) }),
    signal: (name) => server.signal(name),
    log: () => server.log(),
    async restart(signal, meanwhile = () => {}) {
      await server.stop(signal);
      await meanwhile();
      server = start(http, quic);
      await server.line;
    },
    async stop() {
      await server.stop();
      rmSync(data, { recursive: true, force: true });
    },
  };
}
