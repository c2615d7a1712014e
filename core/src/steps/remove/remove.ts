import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RepoyokeError } from '../../errors.ts';
import { linkedGitFolders, worktreeOf } from '../../git/git-folders.ts';
import { displayPath } from '../../git/paths.ts';
import { updateRefs } from '../../git/refs.ts';
import { forgetWorktree } from '../../git/worktrees.ts';
import { releasePorts } from '../../store/ports.ts';
import { trash } from '../../store/trash.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { isInside, listFolder } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { Rescue } from '../../task/rescue.ts';
import { removeLayout } from '../../worktree/layout.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { landingPin } from '../land/build-moves.ts';
import { reconcile } from '../land/journal.ts';
import { moveIntoRescue, saveForRestore } from './discard.ts';
import { assessTask, describeWork, type Holdings } from './loss-check.ts';

export interface RemoveOptions {
  /** Discards work, after saving it for `restore`. */
  force?: boolean;
  /** False when the id is to be used again, which a kept branch would be in the way of. */
  keepBranches?: boolean;
}

/** Removes all worktrees or none. Repeating it finishes one that was cut short. */
export async function removeTask(task: OpenTask, { force, keepBranches = true }: RemoveOptions): Promise<void> {
  const { record } = task;
  if (record.step === null) return;
  const discarding = typeof record.removing === 'string' ? record.removing : undefined;
  for (const repo of task.repos) refuseForeignWorktree(repo);
  await reconcile(task);
  const holdings = await assessTask(task, { keepBranches });
  const work = describeWork(holdings);
  if (work.length > 0 && !force && !discarding) {
    task.mark('removalRefused');
    throw new RepoyokeError('refused', [`${task.id} holds work, so nothing was removed.`, ...work].join('\n'), {
      reason: 'holds-work',
      hints: [`repoyoke ${record.released ? 'restore' : 'resume'} ${task.id}`, `repoyoke remove ${task.id} --force`],
    });
  }

  const rescue = new Rescue(task, discarding);
  const discard = discarding !== undefined || work.length > 0;
  if (discard) await saveForRestore(task, rescue, holdings);
  task.mark('removalStarted', discard ? rescue.manifest.name : undefined);
  const removeOne = (held: Holdings): Promise<void> =>
    task.timed('remove', held.repo, async () => {
      if (held.repo.isUsable())
        await task.hooks.beforeRemove.promise({ task: task.view, repo: held.repo.view, discard });
      if (discard) moveIntoRescue(rescue, held.repo);
      else await takeAway(task, rescue, held);
      await unregister(task, held);
    });
  await mapConcurrently(holdings.slice(0, -1), removeOne);
  await mapConcurrently(holdings.slice(-1), removeOne);
  finish(task, discard);
}

async function takeAway(
  task: OpenTask,
  rescue: Rescue,
  { repo, leftovers, fromSetup, doubtful, strays, index }: Holdings,
): Promise<void> {
  await rescue.pin(repo, strays);
  for (const path of fromSetup) rescue.copy(repo, path);
  for (const path of [...leftovers, ...doubtful]) rescue.move(repo, path);
  if (leftovers.length > 0) {
    const files = listSome(leftovers.map((path) => repo.label(displayPath(path))));
    task.warn(`Files that git ignores were moved to ${rescue.placeFor('files', repo.name)}: ${files}.`);
  }
  if (index) await task.hooks.removeWorktree.promise({ task: task.view, repo: repo.view, index });
  trash(task.runtime.store, repo.path);
}

async function unregister(task: OpenTask, { repo, tip, keepBranch }: Holdings): Promise<void> {
  if (!existsSync(repo.commonDir)) return;
  await forgetWorktree(repo, repo.path);
  if (tip && keepBranch && repo.record.landed?.tip !== tip) {
    // `base_for` is the commit that the last check saw.
    if (task.record.step === 'merge' && tip === repo.record.base_for)
      task.mark('repoLanded', repo.record, { commit: tip, onto: tip, tip });
    else task.warn(`${repo.name}: ${repo.branch} is kept, but has not passed the checks.`);
  }
  // The branch goes only if it still is where the loss check saw it.
  const branch = tip && !keepBranch ? [`delete ${repo.ref} ${tip}`] : [];
  await updateRefs(repo.sourceGit, [...branch, `delete ${landingPin(task.id)}`]);
}

function finish(task: OpenTask, discarded: boolean): void {
  const { id, folder, record, runtime } = task;
  removeLayout(folder, task.repos);
  const left = listFolder(folder);
  if (left.length > 0) task.warn(`${folder} is kept, for what lies in it outside every repo: ${listSome(left)}.`);
  if (discarded) task.warn(`The work of ${id} was set aside. "repoyoke restore ${id}" brings it back.`);
  if (record.port) releasePorts(runtime.store, id, record.port);
  task.mark('removed');
  task.dispose();
  trash(runtime.store, join(task.stateFolder, 'indexes'));
}

/** Not even a discard takes a worktree that is somebody else's. */
function refuseForeignWorktree(repo: Worktree): void {
  const inner = linkedGitFolders(repo.commonDir)
    .map(worktreeOf)
    .find((path) => path && path !== repo.path && isInside(path, repo.path) && existsSync(path));
  if (!inner) return;
  throw new RepoyokeError(
    'refused',
    `${repo.name}: another worktree lies inside this one, at ${inner}. Nothing was removed.`,
    {
      hints: [`git -C ${repo.source} worktree move ${inner} <somewhere else>`],
    },
  );
}
