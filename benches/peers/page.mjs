// Work on one page: snapshots, clicks, fills and noticing through the libraries, and snapshots through the commands.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { PANEL, agent, playwright, uiproof } from './contenders.mjs';
import { interleave, median, range, ratio, rounded, spread, table } from './figures.mjs';
import { build, peer, run, tools } from './programs.mjs';

/** Actions are timed in a row, so that what one leaves to be done after it returns is counted too. */
const IN_A_ROW = 5;
/** Long enough for the splash screens and charts of these pages to come to rest. */
const START_UP = 2500;
const ELEMENTS = `(function count(root) {
  return [...root.querySelectorAll('*')].reduce((sum, element) => sum + 1 + (element.shadowRoot ? count(element.shadowRoot) : 0), 0);
})(document)`;

const value = async (contender, script) => (await contender.ask('evaluate', script))[1];

/** Each gives the milliseconds of one round, and makes sure that the work was done. */
const WORK = {
  async snapshot(contender, round, elements) {
    const before = await value(contender, 'bench.change()');
    // The page is left to draw the change, and our page script to report it. The snapshot then reads all of the page anew.
    await pause(50 + elements / 15);
    const [ms, text] = await contender.ask('snapshot');
    assert.match(text.slice(text.indexOf('Bench field')), new RegExp(`"${before + 1}"`));
    return ms;
  },
  async click(contender) {
    const before = await value(contender, 'bench.count()');
    const [ms] = await contender.ask('click', 'Bench button', IN_A_ROW);
    assert.equal(await value(contender, 'bench.count()'), before + IN_A_ROW);
    return ms / IN_A_ROW;
  },
  async fill(contender) {
    const [ms] = await contender.ask('fill', 'Bench field', IN_A_ROW);
    assert.equal(await value(contender, 'bench.value()'), `Ada Lovelace ${IN_A_ROW - 1}`);
    return ms / IN_A_ROW;
  },
  async notice(contender, round) {
    // The delays are spread over 100 to 600 ms, so that no rhythm of polling is favoured.
    await value(contender, `bench.appear('Late ${round}', ${100 + ((round * 191) % 500)})`);
    const [, noticed] = await contender.ask('notice', `Late ${round}`);
    return Math.max(1, noticed - (await value(contender, 'bench.appeared')));
  },
};

/** What an agent is shown by default. Playwright has only its whole snapshot to give. */
async function defaultSnapshot(contender, round, elements) {
  await value(contender, 'bench.change()');
  await pause(50 + elements / 15);
  const [ms, text] = await contender.ask('snapshot');
  assert.match(text, /\be\d+\b/);
  return ms;
}

async function measure(page, url, { probe, program, scratch }, rounds) {
  const contenders = [uiproof(probe, url), await playwright(url)];
  const mcp = await agent(program, url, scratch);
  for (const contender of [...contenders, mcp]) await contender.ask('await', ...page.shows);
  await pause(START_UP);
  const { countTokens } = peer('gpt-tokenizer/encoding/o200k_base');
  const result = { name: page.name, elements: await value(contenders[0], ELEMENTS) };
  for (const view of ['snapshot', 'skeleton']) result[`${view}Tokens`] = countTokens((await contenders[0].ask(view))[1]);
  for (const contender of [...contenders, mcp]) await value(contender, PANEL);
  const time = async (name, work, who) => {
    const own = result.elements > 10_000 && name.includes('snapshot') ? Math.min(3, rounds) : rounds;
    // The first round warms up.
    const times = await interleave(who, 1 + own, (...turn) => work(...turn, result.elements));
    result[name] = times.map(series => series.slice(1));
  };
  await time('default snapshot', defaultSnapshot, [mcp, contenders.at(-1)]);
  await mcp.close();
  for (const [name, work] of Object.entries(WORK)) await time(name, work, contenders);
  for (const contender of contenders) await contender.close();
  return result;
}

/** @returns {Promise<import('./figures.mjs').Figure[]>} */
export async function page({ index, pages, scratch, rounds = 9 }) {
  // A contract runs in a debug build.
  const [probe, program] = ['probe', 'uiproof'].map(name => build(name, 'dev'));
  const results = [];
  for (const page of pages) results.push(await measure(page, `${index}/open/${page.name}`, { probe, program, scratch }, rounds));

  const figures = [];
  const TARGETS = { 'default snapshot': 5, snapshot: 2, click: 3, fill: 1, notice: undefined };
  for (const [work, target] of Object.entries(TARGETS)) {
    const rows = results.map(({ name, elements, [work]: [ours, theirs] }) => [
      name, elements, ...[theirs, ours].map(times => rounded(median(times))), spread(ratio(theirs, ours)),
    ]);
    table(`${work}, ms`, ['Page', 'Elements', 'Playwright', 'uiproof', 'Faster'], rows);
    const ratios = range(results.map(({ [work]: [ours, theirs] }) => ratio(theirs, ours).value));
    figures.push({ work: `${work}, against Playwright`, ...ratios, unit: '×', target });
    if (work === 'click' || work === 'fill') figures.push({ work: `${work}, on the worst page`, ...range([ratios.low]), unit: '×', target });
    const delay = Math.max(...results.map(result => median(result[work][0])));
    if (work === 'notice') figures.push({ work: 'delay in noticing, on the worst page', ...range([delay]), unit: ' ms', target: 20, atMost: true });
  }
  const large = results.filter(result => result.elements > 1000);
  const saving = result => 100 * (1 - result.skeletonTokens / result.snapshotTokens);
  const rows = large.map(result => [result.name, result.snapshotTokens, result.skeletonTokens, `${rounded(saving(result))}%`]);
  table('o200k tokens, on pages of over 1,000 elements', ['Page', '`--all`', '`--skeleton`', 'Less'], rows);
  if (large.length) figures.push({ work: 'tokens that the skeleton saves', ...range(large.map(saving)), unit: '%', target: 90 });
  return figures;
}

/** @returns {Promise<import('./figures.mjs').Figure[]>} */
export async function cli({ index, pages, scratch, rounds = 9 }) {
  // Its own binary, without the Node script that npm puts in front of it.
  const theirs = path.join(tools, `node_modules/agent-browser/bin/agent-browser-linux-${os.arch()}`);
  fs.chmodSync(theirs, 0o755);
  const flags = ['--disable-background-networking', '--disable-component-update', '--disable-quic', '--disable-gpu'];
  const env = {
    UIPROOF_HOME: path.join(scratch, 'home'),
    AGENT_BROWSER_SOCKET_DIR: scratch,
    AGENT_BROWSER_EXECUTABLE_PATH: process.env.UIPROOF_BROWSER,
    AGENT_BROWSER_ARGS: [...flags, ...(process.getuid() === 0 ? ['--no-sandbox'] : [])].join('\n'),
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
    AGENT_BROWSER_IDLE_TIMEOUT_MS: '60000',
  };
  const commands = [[build('uiproof', 'release'), '--all'], [theirs]]
    .map(([program, ...whole]) => (verb, ...words) => run([program, verb, ...(verb === 'snapshot' ? whole : words)], { cwd: scratch, env }));
  const rows = [];
  const ratios = [];
  try {
    for (const { name, shows } of pages) {
      for (const command of commands) {
        await command('open', `${index}/open/${name}`);
        for (let tries = 0; !(await command('snapshot')).output.includes(shows[1].split(' ').at(-1)); tries++) {
          assert(tries < 120, `${name} was not drawn`);
          await pause(500);
        }
      }
      await pause(START_UP);
      const [ours, others] = await interleave(commands, name === 'rustdoc' ? Math.min(3, rounds) : rounds, async command => (await command('snapshot')).ms);
      ratios.push(ratio(others, ours).value);
      rows.push([name, rounded(median(others)), rounded(median(ours)), spread(ratio(others, ours))]);
    }
  } finally {
    await Promise.allSettled(commands.map(command => command('close')));
  }
  table('snapshot from the command line, ms', ['Page', 'agent-browser', 'uiproof', 'Faster'], rows);
  return [{ work: 'snapshot command, against agent-browser', ...range(ratios), unit: '×', target: 4 }];
}
