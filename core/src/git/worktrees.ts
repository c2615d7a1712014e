import { join } from 'node:path';
import type { Git } from '../contract/git.ts';
import { withLock } from '../process/lock.ts';
import { gitFolderOf, linkedGitFolders, worktreeOf } from './git-folders.ts';
import { displayPath } from './paths.ts';

export interface SharedRepo {
  source: string;
  commonDir: string;
  sourceGit: Git;
}

export interface BranchCheckout {
  path: string;
  ref: string;
  commit: string;
}

/** Git dies on another process's half-written worktree entry, so every repoyoke takes turns with the list. */
export function withWorktreeList<Result>(repo: SharedRepo, action: () => Promise<Result>): Promise<Result> {
  return withLock(join(repo.commonDir, 'repoyoke-worktrees.lock'), action);
}

/** Every checkout that is on a branch. Call it inside `withWorktreeList`. */
export async function listCheckouts(repo: SharedRepo): Promise<BranchCheckout[]> {
  const listing = displayPath((await repo.sourceGit.fields(['worktree', 'list', '--porcelain', '-z'])).join('\0'));
  const checkouts = listing.matchAll(/(?:^|\0)worktree ([^\0]+)\0HEAD (\w+)\0branch ([^\0]+)/g);
  return Array.from(checkouts, ({ 1: path, 2: commit, 3: ref, index }) => ({
    // For a submodule or a separate git folder, git names that folder in place of the main checkout.
    path: index === 0 && gitFolderOf(repo.source) === repo.commonDir ? repo.source : path!,
    ref: ref!,
    commit: commit!,
  }));
}

/**
 * Registers an empty worktree and returns its git folder. The lock keeps `git worktree prune` from dropping it while
 * the folder is out of view.
 */
export async function addWorktree(
  repo: SharedRepo,
  { path, branch, startAt, reason }: { path: string; branch: string; startAt?: string; reason: string },
): Promise<string> {
  const start = startAt ? ['--no-track', '-b', branch, path, startAt] : [path, branch];
  const args = ['worktree', 'add', '--quiet', '--no-checkout', '--lock', '--reason', reason, ...start];
  // With sparse checkout on, git would copy the user's patterns.
  await withWorktreeList(repo, () => repo.sourceGit.bytes(args, { config: { 'core.sparseCheckout': 'false' } }));
  return gitFolderOf(path)!;
}

export function registrationOf(commonDir: string, path: string): string | undefined {
  return linkedGitFolders(commonDir).find((gitDir) => worktreeOf(gitDir) === path);
}

/** Drops git's entry for a worktree whose folder is already gone, and no other entry. */
export async function forgetWorktree(repo: SharedRepo, path: string): Promise<void> {
  await withWorktreeList(repo, async () => {
    if (!registrationOf(repo.commonDir, path)) return;
    await repo.sourceGit.bytes(['worktree', 'remove', '--force', '--force', path]);
  });
}
