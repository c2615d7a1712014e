import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Git, RawPath } from '../../contract/git.ts';
import { RepoyokeError } from '../../errors.ts';
import { gitFolderOf, operationIn, operationOnBranch } from '../../git/git-folders.ts';
import { displayPath } from '../../git/paths.ts';
import { branchRef } from '../../git/refs.ts';
import { listCheckouts, withWorktreeList } from '../../git/worktrees.ts';
import { isSamePath } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import { readIntegrationTip } from '../../worktree/base.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { findObstacles, readOnlyFolders } from '../../git/obstacles.ts';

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

  const changes = await repo.history.diff(commit, tree);
  const named = (paths: RawPath[]): string =>
    listSome(
      paths.map((path) => repo.label(displayPath(path))),
      10,
    );
  const closed = readOnlyFolders(checkout, changes);
  if (closed.length > 0)
    refuse(`folders in ${checkout} cannot be written to: ${named(closed)}.`, 'Mend their mode or their owner.');
  const obstacles = await findObstacles(gitIn(task, repo, checkout), checkout, changes);
  if (obstacles.length > 0)
    refuse(`uncommitted files in ${checkout} are in the way: ${named(obstacles)}.`, 'Commit, stash or move them.');
}

export function gitIn(task: OpenTask, repo: Worktree, checkout: string): Git {
  if (checkout === repo.path) return repo.git;
  return isSamePath(checkout, repo.source) ? repo.sourceGit : task.runtime.git(checkout);
}
