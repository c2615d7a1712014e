import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Git } from '../contract/git.ts';
import { ifPresent, listFolder, lstatIfPresent, readIfPresent, realPath } from '../support/files.ts';

// What git keeps in its own folders, where it has no command for it or starting one would cost more than the answer.

const OPERATION_MARKERS = {
  'rebase-merge': 'rebase',
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_START: 'bisect',
};

/** The git folder of a checkout, or the folder itself when it is a bare repository. */
export function gitFolderOf(folder: string): string | undefined {
  const dotGit = join(folder, '.git');
  const stats = ifPresent(() => statSync(dotGit));
  if (!stats) return ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(folder, name))) ? folder : undefined;
  if (stats.isDirectory()) return realPath(dotGit);
  const target = stats.isFile() ? /^gitdir: (.+?)\r?\n?$/.exec(readIfPresent(dotGit) ?? '')?.[1] : undefined;
  return target && realPath(resolve(folder, target));
}

/** The git folder that all worktrees of a repository share. */
export function commonFolderOf(gitDir: string): string {
  return resolve(gitDir, readIfPresent(join(gitDir, 'commondir'))?.trim() ?? '.');
}

/** A branch's commit, if it has a file of its own, which is then what git reads too. Otherwise ask git. */
export function peekRef(commonDir: string, ref: string): string | undefined {
  // Git takes `extensions.refStorage` from this file alone.
  if (/refstorage/i.test(readIfPresent(join(commonDir, 'config')) ?? '')) return undefined;
  return /^([0-9a-f]{40,})\n$/.exec(readPlainFile(join(commonDir, ref)) ?? '')?.[1];
}

/** False also when only git could say. */
export function isOnBranch(gitDir: string, ref: string): boolean {
  return readPlainFile(join(gitDir, 'HEAD')) === `ref: ${ref}\n`;
}

/** Oldest first. A worktree's reflog outlives its folder, so `git` may be bound to any checkout. */
export async function readReflog(
  git: Git,
  gitDir: string,
  ref: string,
): Promise<{ commit: string; message: string }[]> {
  if (!hasReftable(gitDir)) {
    const lines = (readPlainFile(join(gitDir, 'logs', ref)) ?? '').matchAll(/^\w+ (\w+) [^\t\n]*\t?(.*)$/gm);
    return Array.from(lines, ([, commit, message]) => ({ commit: commit!, message: message! }));
  }
  const args = ['log', '--walk-reflogs', '--ignore-missing', '--no-show-signature', '--format=%H %gs', ref, '--'];
  const lines = (await git.attempt(args, { env: { GIT_DIR: gitDir } })).stdout.toString().matchAll(/^(\w+) (.*)$/gm);
  return Array.from(lines, ([, commit, message]) => ({ commit: commit!, message: message! })).toReversed();
}

/** The folder that a linked worktree's git folder belongs to. */
export function worktreeOf(gitDir: string): string | undefined {
  const pointer = readIfPresent(join(gitDir, 'gitdir'))?.replace(/\n$/, '');
  return pointer ? dirname(resolve(gitDir, pointer)) : undefined;
}

export function linkedGitFolders(commonDir: string): string[] {
  return listFolder(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name));
}

export function operationIn(gitDir: string): string | undefined {
  const marked = Object.entries(OPERATION_MARKERS).find(([marker]) => existsSync(join(gitDir, marker)))?.[1];
  if (marked || !hasReftable(gitDir) || existsSync(join(gitDir, 'SQUASH_MSG'))) return marked;
  // A reftable holds the markers of these two, but the message of their pending commit is still a file.
  const message = readPlainFile(join(gitDir, 'MERGE_MSG'));
  return message && (/^(Revert|Reapply) "/.test(message) ? 'revert' : 'cherry-pick');
}

export function mergeHeadsIn(gitDir: string): string[] {
  return readIfPresent(join(gitDir, 'MERGE_HEAD'))?.match(/^[0-9a-f]{40,}$/gm) ?? [];
}

/** A rebase or bisect detaches HEAD, so git lists its branch as checked out nowhere. */
export function operationOnBranch(commonDir: string, branch: string): string | undefined {
  const files = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];
  const names = (gitDir: string): unknown[] => files.map((file) => readIfPresent(join(gitDir, file))?.trim());
  const gitDir = [commonDir, ...linkedGitFolders(commonDir)].find((folder) =>
    names(folder).some((name) => name === branch || name === `refs/heads/${branch}`),
  );
  return gitDir && operationIn(gitDir);
}

function hasReftable(gitDir: string): boolean {
  return existsSync(join(gitDir, 'reftable'));
}

/** Git gives a link here a meaning of its own, and reading a pipe would never end. */
function readPlainFile(file: string): string | undefined {
  return lstatIfPresent(file)?.isFile() ? readIfPresent(file) : undefined;
}
