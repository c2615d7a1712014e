import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Git } from '../../contract/git.ts';
import { RepoyokeError } from '../../errors.ts';
import { gitFolderOf, operationIn, operationOnBranch } from '../../git/git-folders.ts';
import { displayPath } from '../../git/paths.ts';
import { branchRef } from '../../git/refs.ts';
import { listCheckouts, withWorktreeList } from '../../git/worktrees.ts';
import { listSome } from '../../support/text.ts';
import { readIntegrationTip } from '../../worktree/base.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { findObstacles } from './obstacles.ts';

/** The branch that a repo's work goes to, as it stands now. */
export interface Destination {
  repo: Worktree;
  branch: string;
  commit: string;
  /** The folders where it is checked out. */
  checkouts: string[];
}

const LOCK_WAIT_MS = 3000;

/** With `integration: branch` that is the task's own branch, which only the result can move. */
export async function readDestination(repo: Worktree): Promise<Destination> {
  if (repo.integration === 'branch')
    return { repo, branch: repo.branch, commit: (await repo.tip()).commit, checkouts: [repo.path] };
  const checkouts = (await withWorktreeList(repo, () => listCheckouts(repo))).filter(
    ({ ref }) => ref === repo.integrationRef,
  );
  const commit = checkouts[0]?.commit ?? (await readIntegrationTip(repo));
  return { repo, branch: repo.integrationBranch, commit, checkouts: checkouts.map(({ path }) => path) };
}

/** Refuses unless the branch can go to `tree` without harm to any checkout of it. */
export async function refuseIfInTheWay(
  task: OpenTask,
  { repo, branch, commit, checkouts }: Destination,
  tree: string,
): Promise<void> {
  const refuse = (problem: string, hint: string): never => {
    throw new RepoyokeError('refused', `${repo.name}: ${problem}`, {
      reason: 'checkout',
      hints: [hint, `repoyoke resume ${task.id}`],
    });
  };
  const detachedBy = operationOnBranch(repo.commonDir, branch);
  if (detachedBy) refuse(`a ${detachedBy} of ${branch} is under way.`, `Finish or abort the ${detachedBy}.`);
  const [checkout, second] = checkouts;
  if (!checkout) return;
  if (second)
    refuse(`${branch} is checked out twice, in ${checkout} and ${second}.`, 'Switch one of them to another branch.');
  const gitDir =
    gitFolderOf(checkout) ??
    refuse(`${branch} is checked out in ${checkout}, which is out of reach.`, 'Bring that folder back.');
  const operation = checkout === repo.path ? undefined : operationIn(gitDir);
  if (operation) refuse(`a ${operation} is under way in ${checkout}.`, `Finish or abort the ${operation}.`);

  const locks = [join(gitDir, 'index.lock'), join(repo.commonDir, `${branchRef(branch)}.lock`)];
  for (const started = Date.now(); locks.some(existsSync) && Date.now() - started < LOCK_WAIT_MS;) await sleep(25);
  const lock = locks.find(existsSync);
  if (lock) refuse(`another git holds ${lock}.`, 'Let it finish. If no git is running, delete that file.');

  const obstacles = await findObstacles(gitIn(task, repo, checkout), checkout, await repo.history.diff(commit, tree));
  if (obstacles.length === 0) return;
  const files = listSome(
    obstacles.map((path) => repo.label(displayPath(path))),
    10,
  );
  refuse(`uncommitted files in ${checkout} are in the way: ${files}.`, 'Commit, stash or move them.');
}

/** The only way in which repoyoke changes a checkout. The flags overrule the settings that would do anything else. */
export async function fastForward(git: Git, branch: string, commit: string): Promise<void> {
  const args = ['merge', '--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', commit];
  await git.bytes(args, { config: { [`branch.${branch}.mergeOptions`]: '' } });
}

export function gitIn(task: OpenTask, repo: Worktree, checkout: string): Git {
  if (checkout === repo.path) return repo.git;
  return checkout === repo.source ? repo.sourceGit : task.runtime.git(checkout);
}
