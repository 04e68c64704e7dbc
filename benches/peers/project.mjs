// What a project meets as it grows: a suite's time and memory, larger pages and longer runs, and the first build.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root } from '../pages.mjs';
import { PANEL, uiproof } from './contenders.mjs';
import { interleave, median, range, ratio, rounded, spread, table } from './figures.mjs';
import { build, memory, ownMemory, peer, run, tools } from './programs.mjs';

/** @typedef {import('./figures.mjs').Figure} Figure */

/** @returns {Promise<Figure[]>} */
export async function suite({ index, urlOf, scratch, rounds = 3 }) {
  const env = { FILES: index, DJANGO: new URL(await urlOf('django')).origin, UIPROOF_CONFIG: path.join(scratch, 'suite.toml') };
  fs.writeFileSync(env.UIPROOF_CONFIG, `[apps.files.web]\nurl = "${env.FILES}"\n[apps.django.web]\nurl = "${env.DJANGO}"\n`);
  const ours = ['cargo', 'test', '-p', 'uiproof-peers-bench', '--test', 'suite'];
  const theirs = [process.execPath, peer.resolve('@playwright/test/cli'), 'test', '--config', tools];
  const pass = weigh => async command => {
    const ran = await run(command, { env, weigh });
    assert.match(ran.output, /\b20 passed/);
    return weigh ? ran.peak : ran.ms / 1000;
  };
  await run([...ours, '--no-run']);
  const figures = [];
  for (const [filter, name] of [['classic', 'suite'], ['components', 'MUI suite']]) {
    const suites = [[...ours, filter], [...theirs, '--grep', filter], [...theirs, '--grep', filter, '--trace', 'on']];
    // The weighed runs come first, and so warm up every cache.
    const peaks = await interleave(suites.slice(0, 2), Math.ceil(rounds / 2), pass(true));
    const times = await interleave(suites, rounds, pass(false));
    const rows = ['uiproof, debug build', 'Playwright Test', 'Playwright Test, trace on']
      .map((runner, at) => [runner, spread(range(times[at]), ''), peaks[at] ? spread(range(peaks[at]), '') : '']);
    table(`${name} of 20 tests`, ['Runner', 'Seconds', 'Peak MB'], rows);
    figures.push(
      { work: `${name}, against Playwright Test`, ...ratio(times[1], times[0]), unit: '×', target: 1.25 },
      { work: `${name}, against Playwright Test with its trace`, ...ratio(times[2], times[0]), unit: '×', target: 1.9 },
      { work: `${name}'s peak memory, of Playwright Test's`, ...ratio(peaks[0].map(peak => 100 * peak), peaks[1]), unit: '%', target: 55, atMost: true },
    );
  }
  return figures;
}

/** @returns {Promise<Figure[]>} */
export async function scale({ index, rounds = 3 }) {
  const probe = build('probe', 'release');
  /** The time of `work` in a new session, and then the memory of our process and of all. */
  const session = async (elements, work) => {
    const contender = uiproof(probe, `${index}/table/${elements}`);
    await contender.ask('await', 'heading', 'End');
    await contender.ask('evaluate', PANEL);
    const result = [await work(contender), ownMemory(contender.pid), memory(contender.pid)];
    await contender.close();
    return result;
  };
  const snapshots = async contender => {
    const times = [];
    for (let round = 0; round < 5; round++) times.push((await contender.ask('snapshot'))[0]);
    return median(times);
  };
  const series = {
    elements: [[1000, 10_000, 100_000], size => session(size, snapshots)],
    clicks: [[100, 1000], size => session(100, async contender => (await contender.ask('click', 'Bench button', size))[0])],
  };
  const rows = [];
  const figures = [];
  for (const [noun, [sizes, measure]] of Object.entries(series)) {
    const results = await interleave(sizes, rounds, measure);
    const column = (at, kind) => results[at].map(result => result[kind]);
    for (const [at, size] of sizes.entries()) {
      rows.push([`${size} ${noun}`, ...[0, 1, 2].map(kind => rounded(median(column(at, kind))))]);
      for (const [kind, name] of at ? ['time', 'our memory'].entries() : []) {
        const growth = ratio(column(at, kind), column(at - 1, kind));
        figures.push({ work: `${name}, from ${sizes[at - 1]} to ${size} ${noun}`, ...growth, unit: '×', target: 12, atMost: true });
      }
    }
  }
  table('growth: one snapshot of a table, and all clicks of a session', ['Size', 'ms', 'MB, our process', 'MB, with the browser'], rows);
  return figures;
}

/** @returns {Promise<Figure[]>} */
export async function large({ index, scratch, rounds = 3 }) {
  const probe = build('probe', 'dev');
  /** A session on a table, from its start to its verdict, which must be a pass. */
  const session = async (elements, clicks) => {
    const began = performance.now();
    const contender = uiproof(probe, `${index}/table/${elements}`);
    await contender.ask('evaluate', PANEL);
    await contender.ask('click', 'Bench button', clicks);
    await contender.ask('check', 'Orders', String(clicks));
    await contender.close();
    return (performance.now() - began) / 1000;
  };
  const spinners = Array.from({ length: os.availableParallelism() }, () => spawn(process.execPath, ['-e', 'for (;;);']));
  const stopSpinners = () => spinners.forEach(spinner => spinner.kill());
  // An error or a signal ends the process before the rounds do.
  process.on('exit', stopSpinners);
  const [times] = await interleave([99_000], rounds, elements => session(elements, 1));
  stopSpinners();
  const evidence = path.join(scratch, 'evidence');
  fs.rmSync(evidence, { recursive: true, force: true });
  await session(10_000, 80);
  const bytes = fs.readdirSync(evidence, { recursive: true }).reduce((sum, file) => sum + fs.lstatSync(path.join(evidence, file)).size, 0);
  return [
    { work: 'open, click and two checks on 99,000 elements, all cores busy', ...range(times), unit: ' s' },
    { work: 'evidence of 80 clicks on 10,000 elements', ...range([bytes / 1e6]), unit: ' MB', target: 5, atMost: true },
  ];
}

/** @returns {Promise<Figure[]>} */
export async function firstBuild({ scratch }) {
  const cwd = path.join(scratch, 'user');
  fs.mkdirSync(path.join(cwd, 'tests'), { recursive: true });
  const manifest = `[package]\nname = "user"\nedition = "2024"\n[dev-dependencies]\nuiproof.path = ${JSON.stringify(path.join(root, 'harness/uiproof'))}\n`;
  fs.writeFileSync(path.join(cwd, 'Cargo.toml'), manifest);
  fs.copyFileSync(path.join(root, 'benches/peers/tests/suite.rs'), path.join(cwd, 'tests/suite.rs'));
  fs.copyFileSync(path.join(root, 'Cargo.lock'), path.join(cwd, 'Cargo.lock'));
  const env = { CARGO_TARGET_DIR: path.join(cwd, 'target'), RUSTC_WRAPPER: '', CARGO_TERM_COLOR: 'never' };
  await run(['cargo', 'fetch'], { cwd, env });
  const { ms, output } = await run(['cargo', 'test', '--no-run'], { cwd, env });
  const crates = output.match(/^ +Compiling /gm).length - 1;
  return [
    { work: "crates in a web user's first build", ...range([crates]), unit: '', target: 110, atMost: true },
    { work: 'time of that build', ...range([ms / 1000]), unit: ' s' },
  ];
}
