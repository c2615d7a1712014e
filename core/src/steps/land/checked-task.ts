import type { CheckedTask } from '../../contract/project.ts';
import { RepoyokeError } from '../../errors.ts';
import type { Runtime } from '../../runtime.ts';
import { recordEvidence } from '../../task/evidence.ts';
import { changeTask } from '../../task/locked-task.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { assertPrepared } from '../../task/preconditions.ts';
import { reportOf } from '../../task/report.ts';
import { checkCommitted } from '../check/check.ts';

/** For plugins' commands that send the work somewhere: `action` gets the checked commits, under the task's lock. */
export async function withCheckedTask<Result>(
  runtime: Runtime,
  id: string,
  action: (checked: CheckedTask) => Promise<Result>,
): Promise<Result> {
  let result: Result;
  await changeTask(runtime, id, async (task) => {
    const commits = await checkedCommits(task);
    await recordEvidence(task);
    result = await action({ task: task.view, commits, report: reportOf(runtime.store, task.record, 'ending') });
  });
  return result!;
}

async function checkedCommits(task: OpenTask): Promise<Record<string, string>> {
  const { id, record } = task;
  if (record.step !== null) {
    assertPrepared(task);
    await checkCommitted(task);
    return Object.fromEntries(await task.eachRepo(async (repo) => [repo.name, (await repo.tip()).commit]));
  }
  if (record.released)
    throw new RepoyokeError('refused', `${id} was discarded.`, { hints: [`repoyoke restore ${id}`] });
  return Object.fromEntries(record.repos.map(({ name, landed, base }) => [name, landed?.tip ?? base]));
}
