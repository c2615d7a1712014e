import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { addWorktree, deleteOwnBranch, forgetWorktree } from '../../git/worktrees.ts';
import { trash } from '../../store/trash.ts';
import { copyTree, movePath } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { Rescue } from '../../task/rescue.ts';
import { SPARSE } from '../../worktree/sparse.ts';
import { strayCommits } from '../../worktree/stray-commits.ts';
import { submodulesWithOwnCommits } from '../../worktree/submodule-work.ts';
import type { Worktree } from '../../worktree/worktree.ts';

/** Registers an empty worktree on the task's branch, which `startAt` creates. */
export async function registerWorktree(task: OpenTask, repo: Worktree, startAt?: string): Promise<void> {
  const { path, branch, source, commonDir } = repo;
  // Registering starts no program, so it need not wait for the repo's config.
  const shared = { source, commonDir, sourceGit: task.runtime.git(source) };
  repo.record.git_dir = await addWorktree(shared, { path, branch, startAt, reason: `repoyoke task ${task.id}` });
  // Git has copied the patterns of a sparse checkout.
  repo.record.pinned_settings[SPARSE] ??= String(existsSync(join(repo.gitDir, 'info/sparse-checkout')));
  repo.forget();
  await task.hooks.beforeCheckout.promise({ task: task.view, repo: repo.view });
}

export async function checkOut(repo: Worktree): Promise<void> {
  await repo.git.bytes(['read-tree', '--reset', '-u', '--no-recurse-submodules', 'HEAD']);
}

/** Unless the repo `isNew` to the task, an earlier attempt may have left something, or the folder was deleted by hand. */
export async function createWorktree(task: OpenTask, repo: Worktree, isNew: boolean): Promise<void> {
  if (!isNew) await clearAway(task, repo);
  if (!isNew && repo.afterSetup.read()) repo.afterSetup.write({ changes: {}, untracked: {} });
  const start = repo.record.landed?.tip ?? repo.record.from ?? repo.base;
  if (isNew) repo.history.learn({ commit: start, tree: repo.record.tree! });
  const existing = isNew && !repo.record.from ? undefined : await repo.readBranch(repo.ref);
  await registerWorktree(task, repo, existing ? undefined : start);

  const { commit, tree } = await repo.tip();
  // Plugins fill a worktree from its base, so one that has commits of its own is checked out plainly.
  const filled =
    commit === repo.base &&
    (await task.hooks.createWorktree.promise({
      task: task.view,
      repo: repo.view,
      files: await repo.history.list(tree),
    }));
  if (!filled) await checkOut(repo);
  repo.snapshots.adopt({ tree, index: join(repo.gitDir, 'index') });
  repo.record.stage = 'created';
  task.save();
}

/** Undoes a `createWorktree` of this command, which nobody can have worked in yet. */
export async function undoWorktree(task: OpenTask, repo: Worktree): Promise<void> {
  repo.record.stage = 'planned';
  task.save();
  trash(task.runtime.store, repo.path);
  await forgetWorktree(repo, repo.path);
  repo.record.git_dir = null;
  // A branch that is ahead of the base may be one that an earlier task kept, and all that holds its work.
  if (repo.record.made_branch) await deleteOwnBranch(repo, repo.base);
}

/** A half-made worktree is rescued, not deleted: someone may have worked in it since the crash. */
async function clearAway(task: OpenTask, repo: Worktree): Promise<void> {
  const rescue = new Rescue(task);
  // Git's folder for it goes too, and may be all that holds a commit.
  await rescue.pin(repo, await strayCommits(repo, undefined, undefined));
  if (repo.isRegistered() && (await submodulesWithOwnCommits(repo)).length > 0) {
    copyTree(join(repo.gitDir, 'modules'), rescue.placeFor('git', repo.name));
    task.warn(`Submodules of ${repo.name} had commits of their own, now kept in ${rescue.placeFor('git', repo.name)}.`);
  }
  if (repo.contents().length > 0) movePath(repo.path, rescue.placeFor('files', repo.name));
  else trash(task.runtime.store, repo.path);
  await forgetWorktree(repo, repo.path);
}
