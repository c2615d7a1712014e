import type { RoomRequest, Task, TaskRepo } from '@repoyoke/core';
import { diffTrees, isOn, nulTerminated } from '@repoyoke/core/helpers';

/** A sparse room must still hold all that the task changed, or validations would pass without having seen it. */
export async function writeChangesOutsidePatterns({
  repo,
  checkout,
  tree,
}: Pick<RoomRequest, 'repo' | 'checkout' | 'tree'>): Promise<void> {
  if (!(await isSparse(repo))) return;
  const paths = (await diffTrees(repo.git, repo.base, tree)).flatMap(({ rawPath, after }) => (after ? [rawPath] : []));
  const args = ['checkout-index', '--force', '--index', '--ignore-skip-worktree-bits', '-z', '--stdin'];
  await checkout.git.bytes(args, { input: nulTerminated(paths) });
}

/** An agent would otherwise take a file that is left out for one that it has to write. */
export async function describeSparseRepos({ repos }: Task): Promise<string[]> {
  const paths: string[] = [];
  for (const repo of repos) if (await isSparse(repo)) paths.push(repo.path);
  if (paths.length === 0) return [];
  const advice =
    'Some tracked files are not on disk. `git ls-files` lists them, and `git show HEAD:<path>` prints one.';
  return [`## Sparse checkouts\n\n${paths.map((path) => `- ${path}`).join('\n')}\n\n${advice}`];
}

async function isSparse(repo: TaskRepo): Promise<boolean> {
  return isOn(await repo.gitConfig(), 'core.sparsecheckout');
}
