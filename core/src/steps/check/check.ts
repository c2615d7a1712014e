import type { Finding } from '../../contract/task.ts';
import { RepoyokeError } from '../../errors.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { checkedTrees, runGuards, showGuardsRunning, throwIfBlocked } from './guards.ts';
import { refuseOpenConflicts } from './open-conflicts.ts';
import { treesToLand } from './trees-to-land.ts';
import { validate } from './validate.ts';

const MOST_ROUNDS = 4;

/** Guards and then, if they find nothing, the validations, on what landing would produce now. */
export async function check(task: OpenTask): Promise<void> {
  await untilFilesHoldStill(task, () => validateUnlessQueued(task));
  await noteChecked(task);
}

export async function validateUnlessQueued(task: OpenTask): Promise<void> {
  if (!task.queue?.takes(task)) await validate(task, await treesToLand(task));
}

/** Runs `work` between two passes of the guards, and again if somebody has edited the worktrees meanwhile. */
export async function untilFilesHoldStill(task: OpenTask, work: () => Promise<unknown>): Promise<void> {
  await guard(task);
  for (let round = 1; round <= MOST_ROUNDS; round++) {
    const before = checkedTrees(task);
    await guardedAfter(task, work);
    await guard(task);
    if (checkedTrees(task) === before) return;
  }
  throw new RepoyokeError('refused', `The files of ${task.id} keep changing while they are checked.`, {
    hints: ['Stop whatever writes in its worktrees, such as a watcher.', `repoyoke resume ${task.id}`],
  });
}

/** The guards see what a command that failed has done, or else what a person does next would count as its doing. */
export async function guardedAfter<Result>(task: OpenTask, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!task.record.unchecked_run) throw error;
    await runGuards(task);
    throwIfBlocked(task, task.record.findings);
    throw error;
  }
}

export async function noteChecked(task: OpenTask): Promise<void> {
  // The work of the repos outside the scope has not been checked.
  if (task.scope) return;
  const [uncommitted, toLand] = await Promise.all([task.eachRepo(awaitsCommit), task.eachRepo(hasWorkToLand)]);
  task.mark('checked', { uncommitted: uncommitted.includes(true), toLand: toLand.includes(true) });
}

/**
 * The guards alone, and what must hold for any commit even when they are off. A command that delivers only some repos
 * owes no targets, and is not stopped by the files of the others.
 */
export async function guard(task: OpenTask): Promise<void> {
  if (!task.guarded) {
    task.mark('checkFellDue');
    await showGuardsRunning(task);
  }
  const matters = ({ kind, repo }: Finding): boolean =>
    kind !== 'file' || task.scope!.some(({ name }) => name === repo);
  throwIfBlocked(task, task.scope && task.record.findings.filter(matters));
  await task.eachRepo(refuseUnfinishedOperation);
  await refuseOpenConflicts(task);
}

export async function awaitsCommit(repo: Worktree): Promise<boolean> {
  return repo.record.hooks_owed || isUncommitted(repo);
}

export async function isUncommitted(repo: Worktree): Promise<boolean> {
  return repo.operation() === 'merge' || (await repo.snapshots.take()).tree !== (await repo.tip()).tree;
}

/** By the record alone: only a landing asks the integration branch. */
export async function hasWorkToLand(repo: Worktree): Promise<boolean> {
  const { landed } = repo.record;
  if (landed) return landed.tip !== (await repo.tip()).commit;
  return (await repo.changesBetween(repo.base, (await repo.snapshots.take()).tree)).length > 0;
}

async function refuseUnfinishedOperation(repo: Worktree): Promise<void> {
  const operation = repo.operation();
  if (operation && operation !== 'merge') {
    throw new RepoyokeError('refused', `A ${operation} is under way in the worktree of ${repo.name}.`, {
      hints: [`Finish or abort it in ${repo.path}.`],
    });
  }
  await repo.tip();
}

export async function checkCommitted(task: OpenTask): Promise<void> {
  await check(task);
  const uncommitted = await task.eachRepo(async (repo) => task.delivers(repo) && awaitsCommit(repo));
  const names = task.repos.filter((_, position) => uncommitted[position]).map(({ name }) => name);
  if (names.length === 0) return;
  throw new RepoyokeError('refused', `${task.id} has uncommitted changes in ${names.join(', ')}.`, {
    hints: [`repoyoke commit ${task.id}`],
  });
}
