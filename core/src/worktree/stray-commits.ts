import { readReflog } from '../git/git-folders.ts';
import type { Worktree } from './worktree.ts';

/** Commits that HEAD has been on, as before an amend or a reset, and that no branch would keep. */
export async function strayCommits(
  repo: Worktree,
  tip: string | undefined,
  target: string | undefined,
): Promise<string[]> {
  if (!repo.isRegistered()) return [];
  const visited = await readReflog(repo.sourceGit, repo.gitDir, 'HEAD');
  const held = [repo.base, ...(tip ? repo.history.knownLine(tip) : [])];
  const input = [...new Set(visited.map(({ commit }) => commit))].filter((id) => id && !held.includes(id)).join('\n');
  if (!input) return [];
  const kept = [tip, target].filter((id) => id !== undefined);
  const strays = await repo.sourceGit.text(
    ['rev-list', '--ignore-missing', '--stdin', '--not', ...kept, '--branches', '--tags', '--remotes', '--'],
    { input },
  );
  return strays.split('\n').filter((id) => id && input.includes(id));
}
