import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';

import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../../plugins/preset/bin.cjs', import.meta.url));
const PEAK_MEMORY = fileURLToPath(new URL('peak-memory.cjs', import.meta.url));
const LONGEST_DELETION_MS = 120_000;

/** Times a whole process, which must end with the expected code. */
export function time([command, ...args], { cwd, env, status = 0 }) {
  const started = performance.now();
  const result = spawnSync(command, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe', 'pipe'], maxBuffer: Infinity });
  const ms = performance.now() - started;
  if (result.status !== status)
    throw new Error(`${command} ${args.join(' ')} ended with ${result.error ?? result.status}\n${result.stderr}`);
  return { ms, megabytes: Number(result.output[3]) / 1024, stdout: result.stdout };
}

/** Times a repoyoke command, then waits for what it left running. */
export async function timeRepoyoke(workspace, args, status) {
  const command = [process.execPath, '--require', PEAK_MEMORY, BIN, ...args];
  const sample = time(command, { cwd: workspace.project, env: workspace.env, status });
  await settle(workspace);
  return sample;
}

/** Waits until the trash is empty. */
export async function settle({ base }) {
  const trash = join(base, '.repoyoke', 'trash');
  const deadline = Date.now() + LONGEST_DELETION_MS;
  while (existsSync(trash) && readdirSync(trash).length > 0) {
    if (Date.now() > deadline) throw new Error(`${trash} was not emptied.`);
    await delay(10);
  }
}

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
