import { existsSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { FolderStamp } from '../../contract/git.ts';
import { stampCheckout } from '../../git/folder-stamps.ts';
import { listTree } from '../../git/listing.ts';
import { updateRefs } from '../../git/refs.ts';
import { hasOwnFilters } from '../../git/settings.ts';
import { addWorktree, forgetWorktree } from '../../git/worktrees.ts';
import { strayCommits } from '../remove/loss-check.ts';
import { Rescue } from '../../task/rescue.ts';
import { submodulesWithOwnCommits } from '../../worktree/submodule-work.ts';
import { trash } from '../../store/trash.ts';
import { copyTree, movePath } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { PlannedRepo } from './plan-repos.ts';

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

/** Without a plan from this command, an earlier attempt may have left something, or the folder was deleted by hand. */
export async function createWorktree(task: OpenTask, repo: Worktree, plan: PlannedRepo | undefined): Promise<void> {
  if (!plan) await clearAway(task, repo);
  if (!plan && repo.afterSetup.read()) repo.afterSetup.write({ changes: {}, untracked: {} });
  const existing = plan ? undefined : await repo.readBranch(repo.ref);
  await registerWorktree(task, repo, existing ? undefined : repo.base);
  if (plan) repo.movedTo({ commit: repo.base, tree: repo.record.tree! });
  if (plan?.configHoldsInWorktree()) repo.hasConfig(plan.config);

  await fill(task, repo);
  repo.record.stage = 'created';
  task.save();
}

async function fill(task: OpenTask, repo: Worktree): Promise<void> {
  const { commit, tree } = await repo.tip();
  const files = await listTree(repo.git, tree);
  const emptyAt = changeTime(repo.path);
  let stamps: FolderStamp[] | undefined;
  const stampFolders = (): FolderStamp[] => (stamps ??= stampCheckout(repo.path, files));

  // Plugins fill a worktree from its base, so one that has commits of its own is checked out plainly.
  const filled = commit === repo.base && (await task.hooks.createWorktree.promise({ task, repo, files, stampFolders }));
  if (!filled) await checkOut(repo);
  repo.snapshots.adopt({ tree, index: join(repo.gitDir, 'index') });
  repo.forgetFiles();
  repo.snapshots.learn(tree, files);

  // A filter, or a tap that does not vouch for its work, may have left files of its own.
  const isClean = (!filled || stamps !== undefined) && !hasOwnFilters(await repo.gitConfig());
  const foldersKeepTime = changeTime(repo.path) > emptyAt;
  if (!isClean || !foldersKeepTime) return;
  // Touching the folder reads the clock of its own file system.
  utimesSync(repo.path, new Date(), new Date());
  repo.checkedOut({ files, stampedAt: changeTime(repo.path), stamps: stampFolders() });
}

function changeTime(path: string): number {
  return statSync(path).ctimeMs;
}

/** Undoes a `createWorktree` of this command, which nobody can have worked in yet. */
export async function undoWorktree(task: OpenTask, repo: Worktree): Promise<void> {
  repo.record.stage = 'planned';
  task.save();
  trash(task.runtime.store, repo.path);
  await forgetWorktree(repo, repo.path);
  repo.record.git_dir = null;
  if ((await repo.readBranch(repo.ref))?.commit === repo.base) {
    await updateRefs(repo.sourceGit, [`delete ${repo.ref} ${repo.base}`]);
  }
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
