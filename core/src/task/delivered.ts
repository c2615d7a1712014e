import { RepoyokeError } from '../errors.ts';
import { contains, holdsChangesOf, shortId, type Tip } from '../git/refs.ts';
import { writeCommit } from './write-commit.ts';
import { showCommand } from '../support/text.ts';
import type { OpenTask } from './open-task.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** Whether the integration branch, at `target`, has all the work up to `tip`. The plan and the result are not work. */
export async function isDelivered(repo: Worktree, tip: Tip, target: string | undefined): Promise<boolean> {
  // Once a repo has landed, work is what differs from that landing: going back to the base is a change too.
  const landedTip = await lastLandedTip(repo, target);
  const since = landedTip ?? repo.base;
  if (tip.commit === since || (await repo.changesBetween(since, tip.tree)).length === 0) return true;
  if (target === undefined || target === repo.base) return false;
  return landedTip ? contains(repo.sourceGit, target, tip.commit) : holdsChangesOf(repo.sourceGit, target, tip.commit);
}

/** The task's commit that `target` has been given. The record knows of a squash, which git's history does not show. */
export async function lastLandedTip(repo: Worktree, target: string | undefined): Promise<string | undefined> {
  const { landed } = repo.record;
  return landed && target && (await contains(repo.sourceGit, target, landed.commit)) ? landed.tip : undefined;
}

/**
 * `target`, to merge with. After a squash it is a commit with the same files that also has the squashed work as a
 * parent, so that git merges from there. That commit never reaches the integration branch.
 */
export async function withSquashAsParent(task: OpenTask, repo: Worktree, target: string): Promise<string> {
  const squashed = repo.integration === 'squash' ? await lastLandedTip(repo, target) : undefined;
  if (!squashed) return target;
  return writeCommit(task, repo, {
    tree: await repo.history.treeOf(target),
    parents: [target, squashed],
    message: 'Note what was squashed',
  });
}

/** A merge would start from before the commit that landed, and so keep whatever the rewrite took out of it. */
export async function refuseIfLandedWasRewritten(id: string, repo: Worktree, tip: Tip): Promise<void> {
  const { sourceGit: git, record } = repo;
  const { landed } = record;
  if (!landed || repo.integration === 'branch') return;
  if ((await contains(git, repo.base, landed.commit)) || (await contains(git, tip.commit, landed.tip))) return;
  const commit = shortId(landed.tip);
  throw new RepoyokeError('refused', `${repo.name}: ${commit} has landed, and has since been amended or reset away.`, {
    reason: 'rewritten',
    hints: [
      'This keeps the files as they are, and lands the difference as a new commit:',
      showCommand(['git', '-C', repo.path, 'reset', '--soft', commit]),
      `repoyoke resume ${id}`,
    ],
  });
}
