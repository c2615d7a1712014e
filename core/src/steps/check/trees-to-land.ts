import { mergeHeadsIn } from '../../git/git-folders.ts';
import { mergeTrees } from '../../git/refs.ts';
import { withSquashAsParent } from '../../task/delivered.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { scratchCommit } from '../../task/write-commit.ts';
import { readIntegrationTip } from '../../worktree/base.ts';
import type { Worktree } from '../../worktree/worktree.ts';

/** What one repo's integration branch holds now, and what it would hold. */
export interface Outlook {
  repo: Worktree;
  /** The branch's tip. With `integration: branch`, the task's base. */
  before: string;
  tree: string;
  /** A commit of the task's that has this tree or, if there is none yet, the parents that one would have. */
  from: string[];
}

/** What landing would produce now. Where it would conflict, the task's own files stand in, and the landing says so. */
export function treesToLand(task: OpenTask): Promise<Outlook[]> {
  return task.eachRepo(async (repo) => {
    const before = repo.integration === 'branch' ? repo.base : await readIntegrationTip(repo);
    const tip = await repo.tip();
    const { tree } = await repo.snapshots.take();
    const hasNothing = tip.commit === repo.base && tree === tip.tree && !repo.record.landed;
    if (hasNothing || !task.delivers(repo))
      return { repo, before, tree: await repo.history.treeOf(before), from: [before] };
    const from = [tip.commit, ...mergeHeadsIn(repo.gitDir)];
    if (before === repo.base) return { repo, before, tree, from };
    const ours = await commitOf({ repo, before, tree, from });
    const merged = await mergeTrees(repo.sourceGit, await withSquashAsParent(task, repo, before), ours);
    return merged.clean
      ? { repo, before, tree: merged.tree, from: [before, ours] }
      : { repo, before: repo.base, tree, from };
  });
}

export async function commitOf({ repo, tree, from }: Outlook): Promise<string> {
  const isCommitted = from.length === 1 && (await repo.history.treeOf(from[0]!)) === tree;
  return isCommitted ? from[0]! : scratchCommit(repo, tree, from);
}
