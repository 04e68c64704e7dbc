// Building and running programs, and watching their time and memory.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { root } from '../pages.mjs';

export const tools = path.join(root, 'target/tools/peers');
export const peer = createRequire(path.join(tools, 'package.json'));

/** Builds `probe` or `uiproof`, and gives its path. Both are built together, so that what they share is built once. */
export function build(name, profile) {
  if (profile === 'release' && process.env.BUILT) return path.resolve(process.env.BUILT, name);
  const crates = ['-p', 'uiproof-peers-bench', '-p', 'uiproof-cli'];
  const words = ['build', '--quiet', '--message-format=json-render-diagnostics', '--profile', profile, ...crates, '--bin', name];
  const said = execFileSync('cargo', words, { cwd: root, encoding: 'utf8', maxBuffer: 1 << 26, stdio: ['ignore', 'pipe', 'inherit'] });
  return said.trim().split('\n').map(line => JSON.parse(line)).findLast(message => message.executable).executable;
}

/** A process's proportional set size in MB, in which a page that several share is counted once among them. */
export function ownMemory(pid) {
  return Number(/^Pss:\s+(\d+)/m.exec(readIfAlive(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0) / 1024;
}

/** The memory of a process and all its descendants, in MB. */
export function memory(pid) {
  const parents = fs.readdirSync('/proc').filter(name => /^\d+$/.test(name))
    .map(child => [child, readIfAlive(`/proc/${child}/stat`).split(') ').at(-1).split(' ')[1]]);
  const family = [String(pid)];
  for (const member of family) family.push(...parents.filter(([, parent]) => parent === member).map(([child]) => child));
  return family.reduce((sum, member) => sum + ownMemory(member), 0);
}

function readIfAlive(file) {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/**
 * Runs a program to its end, which must be a success. Weighing takes time of its own, so a weighed run is not for timing.
 * @param {string[]} command
 * @param {{ cwd?: string, env?: object, weigh?: boolean }} options
 * @returns {Promise<{ ms: number, peak: number, output: string }>}
 */
export async function run([program, ...words], { cwd = root, env = {}, weigh = false } = {}) {
  const options = { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] };
  const began = performance.now();
  const child = spawn(program, words, options);
  const chunks = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', chunk => chunks.push(chunk));
  let peak = 0;
  const scales = weigh ? setInterval(() => (peak = Math.max(peak, memory(child.pid))), 150) : undefined;
  const [status] = await once(child, 'close');
  const ms = performance.now() - began;
  clearInterval(scales);
  const output = Buffer.concat(chunks).toString();
  if (status !== 0) throw new Error(`${path.basename(program)} ${words.join(' ')} failed:\n${output.slice(-3000)}`);
  return { ms, peak, output };
}
