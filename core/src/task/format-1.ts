import { displayPath } from '../git/paths.ts';
import { listSome } from '../support/text.ts';
import { putBack } from '../worktree/put-back.ts';
import type { OpenTask } from './open-task.ts';
import { Rescue } from './rescue.ts';

/**
 * Format 1 ran commit hooks in the worktree. One that was cut off may have taken the work off the disk, into a stash
 * that is gone, and the record then names the tree that it was given. Each change that has vanished comes back.
 */
export async function putBackWhatHooksTook(task: OpenTask): Promise<void> {
  for (const repo of task.repos) {
    const { before_hooks: given } = repo.record;
    if (!given || !repo.isUsable()) continue;
    const [head, { tree }] = await Promise.all([repo.head(), repo.snapshots.take()]);
    const onDisk = new Set((await repo.history.diff(head.tree!, tree)).map(({ rawPath }) => rawPath));
    const taken = (await repo.history.diff(head.tree!, given))
      .map(({ rawPath }) => rawPath)
      .filter((path) => !onDisk.has(path));
    if (tree !== given) await new Rescue(task).pin(repo, [given]);
    if (taken.length > 0) {
      await putBack(repo, given, new Set(taken));
      const files = listSome(taken.map((path) => repo.label(displayPath(path))));
      task.warn(`A commit hook took the changes to ${files} off the disk. They are back.`);
    }
    delete repo.record.before_hooks;
  }
}
