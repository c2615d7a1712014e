import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readRef, updateRefs } from '../git/refs.ts';
import { addWorktree, forgetWorktree } from '../git/worktrees.ts';
import { Rescue } from '../removal/rescue.ts';
import { trash } from '../store/trash.ts';
import { listFolder, movePath } from '../support/files.ts';
import type { OpenTask } from '../task/open-task.ts';
import type { Worktree } from '../task/worktree.ts';

/** Registers an empty worktree on the task's branch, which `startAt` creates. */
export async function registerWorktree(task: OpenTask, repo: Worktree, startAt?: string): Promise<void> {
  const { path, branch, source, commonDir } = repo;
  // Registering starts no program, so it need not wait for the repo's config.
  const shared = { source, commonDir, sourceGit: task.runtime.git(source) };
  repo.record.git_dir = await addWorktree(shared, { path, branch, startAt, reason: `repoyoke task ${task.id}` });
  repo.forget();
  // Git has copied the user's per-worktree config, which is where a sparse checkout is switched on.
  const copied = join(repo.gitDir, 'config.worktree');
  if (existsSync(copied)) await shared.sourceGit.bytes(['config', '--file', copied, 'core.sparseCheckout', 'false']);
}

export async function checkOut(repo: Worktree): Promise<void> {
  await repo.git.bytes(['read-tree', '--reset', '-u', '--no-recurse-submodules', 'HEAD']);
}

/** `retry` says that an earlier attempt may have left something, or that the folder was deleted by hand. */
export async function createWorktree(task: OpenTask, repo: Worktree, { retry }: { retry: boolean }): Promise<void> {
  if (retry) await clearAway(task, repo);
  if (retry && repo.afterSetup.read()) repo.afterSetup.write({ changes: {}, untracked: {} });
  const existing = retry ? await readRef(repo.sourceGit, repo.ref) : undefined;
  await registerWorktree(task, repo, existing ? undefined : repo.base);
  if (!retry) repo.movedTo({ commit: repo.base, tree: repo.record.tree! });

  const tip = await repo.tip();
  // Plugins fill a worktree from its base, so one that has commits of its own is checked out plainly.
  const filled = tip.commit === repo.base && (await task.hooks.createWorktree.promise({ task, repo }));
  if (!filled) await checkOut(repo);
  repo.snapshots.adopt({ tree: tip.tree, index: join(repo.gitDir, 'index') });
  await repo.checkedOut();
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
  if ((await readRef(repo.sourceGit, repo.ref))?.commit === repo.base) {
    await updateRefs(repo.sourceGit, [`delete ${repo.ref} ${repo.base}`]);
  }
}

/** A half-made worktree is rescued, not deleted: someone may have worked in it since the crash. */
async function clearAway(task: OpenTask, repo: Worktree): Promise<void> {
  if (listFolder(repo.path).some((name) => name !== '.git'))
    movePath(repo.path, new Rescue(task).placeFor('files', repo.name));
  else trash(task.runtime.store, repo.path);
  await forgetWorktree(repo, repo.path);
}
