import { branchRef, contains, holdsChangesOf, readRef } from '../../git/refs.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { fetchUpstream } from '../../worktree/upstream.ts';
import type { Worktree } from '../../worktree/worktree.ts';

/** The remote's copies of the task's branches that have commits which the task lacks. */
export async function findPushed(task: OpenTask): Promise<Map<Worktree, string>> {
  const found = await task.eachRepo(async (repo): Promise<[Worktree, string][]> => {
    const tip = (await repo.readBranch(repo.ref))?.commit;
    const theirs = tip && tip !== repo.base && (await fetchCopy(task, repo));
    if (!theirs || (await contains(repo.sourceGit, tip, theirs))) return [];
    // They may have merged newer work of the integration branch in, which is not the task's change.
    await fetchIntegrationBranch(task, repo);
    return (await isOfThisTask(repo, tip, theirs)) ? [[repo, theirs]] : [];
  });
  return new Map(found.flat());
}

export async function fetchIntegrationBranch(task: OpenTask, repo: Worktree): Promise<void> {
  const { name, commonDir, sourceGit: git, record } = repo;
  if (record.upstream) await fetchUpstream({ name, commonDir, git }, record.upstream, (text) => task.warn(text));
}

/** From where git would push it. A task that has neither pushed nor kept the branch asks no remote. */
async function fetchCopy(task: OpenTask, repo: Worktree): Promise<string | undefined> {
  const { name, commonDir, sourceGit: git, branch, integration, record } = repo;
  const named = await git.text(['for-each-ref', '--format=%(push:remotename)', branchRef(repo.integrationBranch)]);
  const remote = named && named !== '.' ? named : 'origin';
  const ref = `refs/remotes/${remote}/${branch}`;
  const known = await readRef(git, ref);
  if (!known && !(integration === 'branch' && record.landed)) return undefined;

  const urls = async (...flags: string[]): Promise<string[]> =>
    (await git.attempt(['remote', 'get-url', ...flags, '--', remote])).stdout.toString().split('\n').filter(Boolean);
  const [[pulled], pushed] = [await urls(), await urls('--push', '--all')];
  if (!pulled) return undefined;
  const from = { remote: pushed.includes(pulled) ? remote : pushed[0]!, branch: repo.ref, ref };
  await fetchUpstream({ name, commonDir, git }, from, (text) => known && task.warn(text));
  return (await readRef(git, ref))?.commit;
}

/** An earlier task of the same id may have left a branch of that name. After a rebase, only the changes are shared. */
async function isOfThisTask({ sourceGit: git, base }: Worktree, tip: string, theirs: string): Promise<boolean> {
  const shared = (await git.attempt(['merge-base', tip, theirs])).stdout.toString().trim();
  return shared !== '' && (!(await contains(git, base, shared)) || holdsChangesOf(git, theirs, tip));
}
