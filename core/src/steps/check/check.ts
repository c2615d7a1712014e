import { RepoyokeError } from '../../errors.ts';
import { listSome } from '../../support/text.ts';
import { describeChanges } from '../../task/changes.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { commandFailure } from '../../task/repo-command.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { showGuardsRunning, throwIfBlocked } from './guards.ts';
import { refuseOpenConflicts } from './open-conflicts.ts';
import { hasValidations, runValidations, validationKey } from './validate.ts';

const MOST_VALIDATION_ROUNDS = 3;

/** Guards; if they find nothing, validations; then guards again on whatever those did. */
export async function check(task: OpenTask): Promise<void> {
  await guard(task);
  if (hasValidations(task) && task.record.validated !== validationKey(task)) await validateUntilSettled(task);
  const [uncommitted, toLand] = await Promise.all([task.eachRepo(isUncommitted), task.eachRepo(hasWorkToLand)]);
  task.mark('checked', { uncommitted: uncommitted.includes(true), toLand: toLand.includes(true) });
}

/**
 * A pass counts for the files that it started from. If they have changed by its end, whoever changed them, it runs
 * again. Only files that every run rewrites, such as a report, are taken as they are.
 */
async function validateUntilSettled(task: OpenTask): Promise<void> {
  let rewritten: string[] = [];
  for (let round = 1; ; round++) {
    const before = new Map(task.repos.map((repo) => [repo, repo.record.tree!]));
    const failed = await runValidations(task);
    await guard(task);
    if (failed.length > 0) throw commandFailure(task, 'validation', failed);
    const changed = (
      await task.eachRepo(async (repo) =>
        describeChanges(repo, await repo.changesBetween(before.get(repo)!, repo.record.tree!)),
      )
    )
      .flat()
      .map(({ path }) => path);
    if (changed.length > 0)
      task.warn(`${listSome(changed)} changed during a validation, and will be part of the task.`);
    if (changed.every((path) => rewritten.includes(path))) break;
    if (round === MOST_VALIDATION_ROUNDS) {
      throw new RepoyokeError(
        'command',
        `Other files change each time the validations run, last of all ${listSome(changed)}.`,
        {
          hints: ['Have git ignore what the validations write.', `repoyoke resume ${task.id}`],
        },
      );
    }
    rewritten = changed;
  }
  task.record.validated = validationKey(task);
}

/** The guards alone, and what must hold for any commit even when they are off. Only work that `isWhole` owes its targets. */
export async function guard(task: OpenTask, { isWhole = true } = {}): Promise<void> {
  if (!task.guarded) {
    task.mark('checkFellDue');
    await showGuardsRunning(task);
  }
  throwIfBlocked(task, isWhole ? undefined : task.record.findings);
  await task.eachRepo(refuseUnfinishedOperation);
  await refuseOpenConflicts(task);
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
