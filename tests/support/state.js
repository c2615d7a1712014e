import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';

export const REPOS = ['app1', 'app2', 'project'];

export const read = (...path) => readFileSync(join(...path), 'utf8');

export const tips = (w, repos = REPOS) => repos.map((repo) => w.git(repo, 'rev-parse', 'refs/heads/main'));

/** No worktree, branch, private ref, lock or task folder is left, and each checkout is clean. */
export function expectNothingLeft(w, repos = REPOS) {
  for (const repo of repos) {
    expect(w.git(repo, 'worktree', 'list', '--porcelain').match(/^worktree /gm), repo).toHaveLength(1);
    expect(w.git(repo, 'for-each-ref', 'refs/heads/exec', 'refs/repoyoke'), repo).toBe('');
    expect(w.git(repo, 'status', '--porcelain'), repo).toBe('');
    expect(
      readdirSync(w.repo(repo, '.git')).filter((name) => name.includes('.lock')),
      repo,
    ).toEqual([]);
  }
  expect(existsSync(w.base) ? readdirSync(w.base).filter((name) => name !== '.repoyoke') : []).toEqual([]);
}

/** The text of every file under a folder, by its path there. */
export function filesUnder(folder) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(files.map((file) => [file.slice(folder.length + 1), read(file)]));
}

export async function until(condition) {
  for (const started = Date.now(); !(await condition()); await sleep(20)) {
    if (Date.now() - started > 120_000) throw new Error(`Gave up waiting for ${condition}`);
  }
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z /.test(read(`/proc/${pid}/stat`));
  } catch {
    return false;
  }
}
