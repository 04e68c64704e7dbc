// Runs `accessible` and axe-core in the same tab, and pairs their findings by rule and place.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { serve } from '../pages.mjs';

/** @typedef {{ rule: string, x: number, y: number, text: string }} Ours `x` and `y` are the element's centre. */
/** @typedef {{ id: string, box: { left: number, top: number, right: number, bottom: number }, text: string }} Theirs */

/** Each of our rules, with those of axe that cover it. */
const RULES = {
  'control-name': ['button-name', 'link-name', 'input-button-name', 'input-image-alt', 'aria-command-name', 'aria-tab-name', 'aria-treeitem-name', 'summary-name'],
  'field-label': ['label', 'select-name', 'aria-input-field-name', 'aria-toggle-field-name'],
  'image-name': ['image-alt', 'role-img-alt', 'svg-img-alt'],
  'hidden-focus': ['aria-hidden-focus'],
  'target-size': ['target-size'],
  contrast: ['color-contrast'],
};

const [uiproof, ...chosen] = process.argv.slice(2);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'uiproof-axe-'));
const env = { ...process.env, UIPROOF_HOME: folder, UIPROOF_EVIDENCE: path.join(folder, 'evidence'), UIPROOF_IDLE: '30s' };

/** @type {(...words: string[]) => Promise<any>} The reply's envelope. The pages are served by this process, so it must not block. */
const run = (...words) => new Promise(done => execFile(uiproof, [...words, '--json'], { cwd: folder, env, maxBuffer: 1 << 28 }, (_, stdout) => done(JSON.parse(stdout))));

/** @param {string[]} words */
async function must(...words) {
  const reply = await run(...words);
  if (!reply.ok) throw new Error(`${words[0]}: ${JSON.stringify(reply.error)}`);
  return reply.data;
}

/**
 * Runs in the page.
 * @param {string} script The address of axe.
 * @param {string[]} rules
 * @returns {Promise<Theirs[]>}
 */
async function runAxe(script, rules) {
  await new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement('script'), { src: script, onload, onerror })));
  const { violations } = await Reflect.get(window, 'axe').run({ runOnly: rules, elementRef: true, iframes: false, resultTypes: ['violations'] });
  return violations.flatMap(({ id, nodes }) => nodes.map(({ element, html }) => ({ id, box: element.getBoundingClientRect().toJSON(), text: html.slice(0, 200) })));
}

/** The findings that a message lists, and for each rule how many more it only counts. */
async function ourFindings() {
  const { error } = await run('ensure', 'accessible', '--within', '1ms');
  if (error && error.code !== 'CHECK_FAILED') throw new Error(JSON.stringify(error));
  const message = error?.message ?? '';
  const listed = [...message.matchAll(/^([a-z-]+): .*?at (-?\d+),(-?\d+)\).*$/gm)].map(([text, rule, x, y]) => ({ rule, x: Number(x), y: Number(y), text }));
  return { listed, more: Object.fromEntries([...message.matchAll(/^([a-z-]+): … and (\d+) more$/gm)].map(([, rule, count]) => [rule, Number(count)])) };
}

/** @type {(ours: Ours, theirs: Theirs) => boolean} */
const isSame = ({ x, y }, { box }) => x >= box.left - 1 && x <= box.right + 1 && y >= box.top - 1 && y <= box.bottom + 1;

const { index, pages } = await serve();
console.log('| Page | Rule | uiproof | axe | Only uiproof | Only axe |\n|---|---|---|---|---|---|');
try {
  for (const { name, shows: [role, words] } of pages.filter(page => !chosen.length || chosen.includes(page.name))) {
    await must('open', `${index}/open/${name}`);
    await must('ensure', 'visible', `role=${role} label*="${words}" nth=0`, '--within', '60s');
    const { listed, more } = await ourFindings();
    const { value: all } = await must('eval', `(${runAxe})(...${JSON.stringify([`${index}/axe.min.js`, Object.values(RULES).flat()])})`);
    for (const [rule, ids] of Object.entries(RULES)) {
      const [ours, theirs] = [listed.filter(one => one.rule === rule), all.filter(one => ids.includes(one.id))];
      const onlyOurs = ours.filter(one => !theirs.some(other => isSame(one, other)));
      // Past the findings that a message lists, their places are not known.
      const onlyTheirs = more[rule] ? [] : theirs.filter(one => !ours.some(other => isSame(other, one)));
      const differences = more[rule] ? [`${onlyOurs.length} of the first ${ours.length}`, 'not known'] : [onlyOurs.length, onlyTheirs.length];
      if (ours.length || theirs.length) console.log(`| ${[name, rule, ours.length + (more[rule] ?? 0), theirs.length, ...differences].join(' | ')} |`);
      if (process.env.SHOW) for (const one of [...onlyOurs.slice(0, 5), ...onlyTheirs.slice(0, 5)]) console.log(`    ${one.id ? `axe ${one.id}: ` : ''}${one.text.replace(/\s+/g, ' ')}`);
    }
    await run('close');
  }
} finally {
  await run('close');
  fs.rmSync(folder, { recursive: true, force: true });
}
process.exit(0);
