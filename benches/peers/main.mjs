// Runs the parts of the comparison and sums them up. `run` installs what it needs, and describes the arguments.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { root, serve } from '../pages.mjs';
import { chart } from './chart.mjs';
import { isMet, rounded, spread, table } from './figures.mjs';
import { cli, page } from './page.mjs';
import { firstBuild, large, scale, suite } from './project.mjs';

const PARTS = { page, cli, suite, large, scale, build: firstBuild };
const text = { type: 'string' };
const { values, positionals } = parseArgs({ allowPositionals: true, options: { rounds: text, pages: text, chart: text } });

/** Ends the run if one of `wanted` is not among `known`. */
function insist(noun, wanted, known) {
  const wrong = wanted.find(name => !known.includes(name));
  if (wrong === undefined) return;
  console.error(`error: there is no ${noun} ${wrong}; there are ${known.join(', ')}`);
  process.exit(2);
}

insist('part', positionals, Object.keys(PARTS));
if (!/^[1-9]\d*$/.test(values.rounds ?? '1')) {
  console.error('error: --rounds takes a whole number above 0');
  process.exit(2);
}
const site = await serve();
const names = values.pages?.split(',');
insist('page', names ?? [], site.pages.map(page => page.name));

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'uiproof-peers-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
const ask = (program, ...words) => execFileSync(program, words, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }).trim();
process.env.UIPROOF_BROWSER ||= ask('sh', '-c', 'command -v chromium-headless-shell || command -v chromium || command -v google-chrome');
process.env.UIPROOF_EVIDENCE = path.join(scratch, 'evidence');
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, load ${os.loadavg()[0]}; ${ask(process.env.UIPROOF_BROWSER, '--version')}`);

// The latest figures of each part are kept, so that a chart can be drawn from several runs.
const file = path.join(root, 'target/tools/peers/figures.json');
const kept = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};
const pages = site.pages.filter(page => names?.includes(page.name) ?? true);
const figures = [];
for (const part of positionals.length ? positionals : Object.keys(PARTS)) {
  kept[part] = await PARTS[part]({ ...site, pages, scratch, rounds: values.rounds && Number(values.rounds) });
  figures.push(...kept[part]);
  fs.writeFileSync(file, JSON.stringify(kept));
}

table('summary', ['Figure', 'Median (spread)', 'Target', 'Met'], figures.map(figure => [
  figure.work,
  figure.low === figure.high ? rounded(figure.value) + figure.unit : spread(figure, figure.unit),
  ...(figure.target ? [`${figure.atMost ? '≤' : '≥'} ${figure.target}${figure.unit}`, isMet(figure) ? 'yes' : 'no'] : ['', '']),
]));
if (values.chart) fs.writeFileSync(values.chart, chart(Object.keys(PARTS).flatMap(part => kept[part] ?? [])));
process.exit(0);
