import { displayPath } from '../../git/paths.ts';
import { Rescue } from '../../task/rescue.ts';
import { listSome } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { putBack } from '../../worktree/put-back.ts';

/**
 * Puts back the changes that commit hooks took off the disk, if they were cut off or left a stash. A confined hook's
 * stash ends with it, and in a merge the missing changes would be committed as a revert of other people's work.
 */
export async function putBackWhatHooksTook(task: OpenTask, repo: Worktree): Promise<void> {
  const { before_hooks: before } = repo.record;
  if (!before) return;
  const { tree, stagedOnly } = await repo.snapshots.take();
  if (tree !== before) await new Rescue(task).pin(repo, [before]);
  // If the real index has changed, the hook was not confined and its stash is there, or a person has taken over.
  if (stagedOnly.length > 0 && repo.snapshots.isSeededWith(before)) {
    await putBack(repo, before, new Set(stagedOnly));
    const files = listSome(stagedOnly.map((path) => repo.label(displayPath(path))));
    task.warn(`A commit hook took the changes to ${files} off the disk. They are back.`);
  }
  delete repo.record.before_hooks;
}
