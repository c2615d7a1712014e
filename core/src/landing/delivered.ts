import { contains, holdsChangesOf, type Tip } from '../git/refs.ts';
import type { Worktree } from '../task/worktree.ts';

/** Whether the integration branch, at `target`, has all the work up to `tip`. The plan and the result are not work. */
export async function isDelivered(repo: Worktree, tip: Tip, target: string | undefined): Promise<boolean> {
  const { landed } = repo.record;
  if (tip.commit === repo.base) return true;
  if (target === undefined) return false;
  // The record knows of a squash even after later commits have changed the same lines.
  if (landed?.tip === tip.commit && (await contains(repo.sourceGit, target, landed.commit))) return true;
  if ((await repo.changesBetween(repo.base, tip.tree)).length === 0) return true;
  return target !== repo.base && holdsChangesOf(repo.sourceGit, target, tip.commit);
}
