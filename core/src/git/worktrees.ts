import { join } from 'node:path';
import type { Git } from '../contract/git.ts';
import { RepoyokeError } from '../errors.ts';
import { withLock } from '../process/lock.ts';
import { isSamePath } from '../support/files.ts';
import { gitFolderOf, linkedGitFolders, worktreeOf } from './git-folders.ts';
import { displayPath } from './paths.ts';
import { branchRef, readRef, updateRefs } from './refs.ts';
import { gitFailure } from './runner.ts';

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
  await withWorktreeList(repo, async () => {
    const result = await repo.sourceGit.attempt(args);
    if (result.exitCode === 0) return;
    const other = await otherCheckoutOf(repo, branchRef(branch), path);
    if (!other) throw gitFailure(args, repo.source, result);
    throw new RepoyokeError('refused', `The branch ${branch} is checked out in ${other}. Nothing was changed.`, {
      reason: 'branch-exists',
      hints: ['Choose another task id, or switch that checkout to another branch.'],
    });
  });
  return gitFolderOf(path)!;
}

export function registrationOf(commonDir: string, path: string): string | undefined {
  return linkedGitFolders(commonDir).find((gitDir) => isSamePath(worktreeOf(gitDir), path));
}

/** Drops git's entry for a worktree whose folder is already gone, and no other entry. */
export async function forgetWorktree(repo: SharedRepo, path: string): Promise<void> {
  await withWorktreeList(repo, async () => {
    if (!registrationOf(repo.commonDir, path)) return;
    await repo.sourceGit.bytes(['worktree', 'remove', '--force', '--force', path]);
  });
}

/** Where a branch is checked out, but for `own`. Call it inside `withWorktreeList`. */
export async function otherCheckoutOf(repo: SharedRepo, ref: string, own: string): Promise<string | undefined> {
  return (await listCheckouts(repo)).find((checkout) => checkout.ref === ref && !isSamePath(checkout.path, own))?.path;
}

/** Deletes the branch of a worktree that is gone, unless it has moved on from `commit` or somebody else has it in use. */
export function deleteOwnBranch(repo: SharedRepo & { path: string; ref: string }, commit: string): Promise<void> {
  return withWorktreeList(repo, async () => {
    if (await otherCheckoutOf(repo, repo.ref, repo.path)) return;
    await updateRefs(repo.sourceGit, [`delete ${repo.ref} ${commit}`]).catch(async (error) => {
      if ((await readRef(repo.sourceGit, repo.ref))?.commit === commit) throw error;
    });
  });
}
