import type { Step } from '../contract/report.ts';
import { RepoyokeError } from '../errors.ts';
import { mergeHeadsIn } from '../git/git-folders.ts';
import { displayPath } from '../git/paths.ts';
import { listSome } from '../support/text.ts';
import type { OpenTask } from '../task/open-task.ts';
import { commandFailure } from '../task/run-command.ts';
import type { Worktree } from '../task/worktree.ts';
import { runGuards, throwIfBlocked } from './guards.ts';
import { hasValidations, runValidations, validationKey } from './validate.ts';

/** Guards; if they find nothing, validations; then guards again on whatever those did. */
export async function check(task: OpenTask): Promise<void> {
  const { record } = task;
  await guard(task);
  if (hasValidations(task) && record.validated !== validationKey(task)) {
    const before = validationKey(task);
    const failed = await runValidations(task);
    await guard(task);
    if (failed.length > 0) throw commandFailure(task, 'validation', failed);
    record.validated = validationKey(task);
    if (record.validated !== before)
      task.warn('A validation changed files. They were checked, and are part of the task.');
  }
  task.advance(await stepAfterCheck(task));
}

/** The guards alone, and what must hold for any commit even when they are off. */
export async function guard(task: OpenTask, options?: { ignoreTargets: boolean }): Promise<void> {
  if (!task.guarded) {
    if (task.record.step !== 'agent') task.record.step = 'check';
    await task.timed(
      'check',
      undefined,
      () => runGuards(task),
      () => task.record.findings.length === 0,
    );
  }
  throwIfBlocked(task, options);
  await task.eachRepo(refuseUnfinishedOperation);
  const marked = (await task.eachRepo(filesWithMarkers)).flat();
  if (marked.length === 0) return;
  throw new RepoyokeError('conflict', `Conflict markers are left in ${listSome(marked, 20)}.`, {
    reason: 'markers',
    hints: [`Resolve them under ${task.folder}, or leave them to the agent. Either way:`, `repoyoke resume ${task.id}`],
  });
}

export async function isUncommitted(repo: Worktree): Promise<boolean> {
  return repo.operation() === 'merge' || (await repo.snapshots.take()).tree !== (await repo.tip()).tree;
}

export async function hasWork(repo: Worktree): Promise<boolean> {
  return (await repo.changesBetween(repo.base, (await repo.snapshots.take()).tree)).length > 0;
}

async function stepAfterCheck(task: OpenTask): Promise<Step> {
  const { record } = task;
  if ((await task.eachRepo(isUncommitted)).includes(true)) return 'commit';
  const waiting = await task.eachRepo(
    async (repo) => (await hasWork(repo)) && repo.record.landed?.tip !== (await repo.tip()).commit,
  );
  if (waiting.includes(true) || record.landing) return 'merge';
  return record.repos.some(({ landed }) => landed) ? 'remove' : 'agent';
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

/** Only markers that neither side of the merge has, so a file that is about conflicts raises no alarm. */
async function filesWithMarkers(repo: Worktree): Promise<string[]> {
  if (repo.operation() !== 'merge') return [];
  const { tree } = await repo.snapshots.take();
  const search = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', '--diff-filter=d', '-G', '^(<{7,}|>{7,}) '];
  const sides = await Promise.all(
    ['HEAD', ...mergeHeadsIn(repo.gitDir)].map((side) => repo.git.fields([...search, side, tree])),
  );
  return sides[0]!
    .filter((path) => sides.every((paths) => paths.includes(path)))
    .map((path) => repo.label(displayPath(path)));
}
