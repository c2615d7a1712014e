import { readReflog } from '../git/git-folders.ts';
import type { Worktree } from './worktree.ts';

/** Commits that HEAD has been on, as before an amend or a reset, and that no branch would keep. */
export async function strayCommits(
  repo: Worktree,
  tip: string | undefined,
  target: string | undefined,
): Promise<string[]> {
  if (!repo.isRegistered()) return [];
  const input = [...new Set(await visitedCommits(repo))]
    .filter((id) => id && id !== tip && id !== repo.base)
    .join('\n');
  if (!input) return [];
  const kept = [tip, target].filter((id) => id !== undefined);
  const strays = await repo.sourceGit.text(
    ['rev-list', '--ignore-missing', '--stdin', '--not', ...kept, '--branches', '--tags', '--remotes', '--'],
    { input },
  );
  return strays.split('\n').filter((id) => id && input.includes(id));
}

async function visitedCommits({ gitDir, sourceGit }: Worktree): Promise<string[]> {
  const logged = readReflog(gitDir, 'HEAD');
  if (logged.length > 0) return logged.map(({ commit }) => commit);
  // The reflog outlives the folder, so it is read without one.
  const args = ['rev-list', '--ignore-missing', '--walk-reflogs', 'HEAD', '--'];
  return (await sourceGit.text(args, { env: { GIT_DIR: gitDir } })).split('\n');
}
