// The same verbs for uiproof's library and for Playwright's. Each times itself, and gives `[milliseconds, value]`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import readline from 'node:readline';
import { peer } from './programs.mjs';

/** @typedef {{ ask: (verb: string, ...given: unknown[]) => Promise<[number, any]>, close: () => Promise<unknown>, pid?: number }} Contender */

/**
 * Runs in the page. It adds a button that counts its clicks and a field, so that each page has the same to act on.
 * `appear` adds a button later, and notes when.
 */
function addPanel() {
  const panel = document.body.appendChild(document.createElement('div'));
  panel.style.cssText = 'position:fixed;right:0;bottom:0;z-index:2147483647;padding:8px;background:#fff;color:#000';
  panel.innerHTML = '<button>Bench button</button><input aria-label="Bench field"><p data-testid="count">0</p><div></div>';
  const [button, field, count, late] = panel.children;
  button.onclick = () => count.textContent++;
  window.bench = {
    count: () => Number(count.textContent),
    value: () => field.value,
    change: () => count.textContent++,
    appear: (name, delay) => void setTimeout(() => {
      late.innerHTML = `<button>${name}</button>`;
      window.bench.appeared = Date.now();
    }, delay),
  };
}
export const PANEL = `(${addPanel})()`;

/** @returns {Contender} */
export function uiproof(probe, url) {
  const child = spawn(probe, [url], { stdio: 'pipe' });
  const closed = once(child, 'close');
  const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  let said = '';
  child.stderr.on('data', text => (said += text));
  const fail = () => Promise.reject(new Error(`uiproof did not pass on ${url}:\n${said}`));
  return {
    pid: child.pid,
    async ask(...request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { value, done } = await lines.next();
      return done ? closed.then(fail) : JSON.parse(value);
    },
    async close() {
      child.stdin.end();
      if ((await closed)[0] !== 0) await fail();
    },
  };
}

/**
 * An agent's session through `uiproof mcp`. It is timed from outside, so the protocol is counted too.
 * @returns {Promise<Contender>}
 */
export async function agent(program, url, cwd) {
  const child = spawn(program, ['mcp'], { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  let id = 0;
  const request = async (method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    return JSON.parse((await lines.next()).value).result;
  };
  const tool = async (name, given) => {
    const { isError, content: [{ text }] } = await request('tools/call', { name, arguments: given });
    if (isError) throw new Error(`uiproof mcp refused ${name} on ${url}:\n${text}`);
    return text;
  };
  await request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } });
  await tool('open', { target: url });
  const line = text => tool('batch', { lines: [text] });
  const verbs = {
    await: (role, name) => line(`ensure visible 'role=${role} label*="${name}" nth=0' --within 120s`),
    evaluate: async script => JSON.parse(/^= (.*)$/m.exec(await line(`eval ${JSON.stringify(script.replaceAll('\n', ' '))}`))[1]),
    snapshot: () => tool('snapshot', {}),
  };
  return timed(verbs, () => {
    child.stdin.end();
    return once(child, 'close');
  });
}

/** @returns {Contender} */
function timed(verbs, close) {
  return {
    async ask(verb, ...given) {
      const began = performance.now();
      const value = await verbs[verb](...given);
      return [performance.now() - began, value];
    },
    close,
  };
}

/** @returns {Promise<Contender>} */
export async function playwright(url) {
  const { chromium, expect } = peer('@playwright/test');
  const browser = await chromium.launch({ executablePath: process.env.UIPROOF_BROWSER });
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  const verbs = {
    await: (role, name) => page.getByRole(role.replace('image', 'img'), { name }).first().waitFor({ state: 'attached' }),
    evaluate: script => page.evaluate(script),
    snapshot: () => page.ariaSnapshot({ mode: 'ai' }),
    async click(name, times) {
      for (let round = 0; round < times; round++) await page.getByRole('button', { name }).click();
    },
    async fill(name, times) {
      for (let round = 0; round < times; round++) await page.getByRole('textbox', { name }).fill(`Ada Lovelace ${round}`);
    },
    async notice(name) {
      await expect(page.getByRole('button', { name, exact: true })).toBeVisible({ timeout: 30_000 });
      return Date.now();
    },
  };
  return timed(verbs, () => browser.close());
}
