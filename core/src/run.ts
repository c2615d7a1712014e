import { withAttempts } from './attempts.ts';
import type { RunOptions } from './contract/project.ts';
import type { TaskReport } from './contract/report.ts';
import { RepoyokeError } from './errors.ts';
import type { Runtime } from './runtime.ts';
import { startTask } from './start.ts';
import { commit } from './steps/commit/commit.ts';
import { land } from './steps/land/land.ts';
import { prepare } from './steps/prepare/prepare.ts';
import { removeTask } from './steps/remove/remove.ts';
import type { OpenTask } from './task/open-task.ts';
import { checkRun, rememberRun } from './task/request.ts';

/** The main job. `company` is what the task shares with others that run beside it. */
export async function run(
  runtime: Runtime,
  id: string,
  options: RunOptions,
  company: Partial<Pick<OpenTask, 'startFrom' | 'queue'>> = {},
): Promise<TaskReport> {
  const request = await checkRun(runtime, id, options);
  const beforeFirstSave = (task: OpenTask): void => rememberRun(task, request);

  return startTask(runtime, id, { ...options, mustBeUnused: true, beforeFirstSave }, async (task) => {
    Object.assign(task, company);
    await prepare(task);
    await withAttempts(task, { attempts: options.attempts ?? runtime.config.attempts, agentIsDue: true }, () =>
      deliver(task),
    );
  });
}

/** Commits the work, lands it and removes the worktrees, unless the task was asked to stop after the commit. */
export async function deliver(task: OpenTask): Promise<void> {
  const { id, record } = task;
  await commit(task);
  if (record.step === 'agent') {
    throw new RepoyokeError('agent', `${id} has nothing to land: no file has changed.`, {
      reason: 'no-changes',
      hints: [`repoyoke resume ${id} --prompt <text>`, `repoyoke remove ${id}`],
    });
  }
  if (record.stop_after_commit) {
    record.stop_after_commit = false;
    return;
  }
  await land(task);
  await removeTask(task, { force: false });
}
