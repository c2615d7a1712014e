import { RepoyokeError } from '../errors.ts';
import { mergeHeadsIn } from '../git/git-folders.ts';
import { contains, hasCommit, shortId } from '../git/refs.ts';
import type { Worktree } from './worktree.ts';

/** The base moves when the branch takes in its integration branch, by `sync` or by a person's own merge or rebase. */
export async function followBase(repo: Worktree): Promise<void> {
  const { git, record } = repo;
  const { commit } = await repo.head();
  if (!commit) return;
  const heads = [commit, ...mergeHeadsIn(repo.gitDir)];
  if (heads.join(' ') === record.base_for) return;
  const target = await readIntegrationTip(repo);
  const shared = await git.text(['merge-base', target, ...heads]);
  // A base that the user dropped stays on record for as long as the task has it, so that a landing can refuse.
  const dropped =
    shared !== repo.base &&
    (await hasCommit(git, repo.base)) &&
    !(await contains(git, target, repo.base)) &&
    (await contains(git, commit, repo.base));
  Object.assign(record, { base: dropped ? repo.base : shared, base_for: heads.join(' ') });
}

export async function readIntegrationTip(repo: Worktree): Promise<string> {
  const tip = await repo.readBranch(repo.integrationRef);
  if (tip) return tip.commit;
  throw new RepoyokeError(
    'refused',
    `${repo.name}: the integration branch ${repo.integrationBranch} no longer exists.`,
    {
      hints: [`git -C ${repo.source} branch ${repo.integrationBranch} <commit>`],
    },
  );
}

/** Any merge with a rewritten integration branch would bring back the commits that the user dropped from it. */
export async function refuseIfRewritten(id: string, repo: Worktree, target: string): Promise<void> {
  if (await contains(repo.sourceGit, target, repo.base)) return;
  const { name, integrationBranch: branch } = repo;
  const base = shortId(repo.base);
  throw new RepoyokeError(
    'refused',
    `${name}: ${branch} no longer has ${base}, which ${id} started from. A merge would bring it back.`,
    {
      reason: 'rewritten',
      hints: [`git -C ${repo.path} rebase --onto ${branch} ${base}`, `repoyoke resume ${id}`],
    },
  );
}
