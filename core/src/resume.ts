import { obstacleOf, withAttempts } from './attempts.ts';
import type { ResumeOptions } from './contract/project.ts';
import { revertLandings } from './revert-landings.ts';
import { deliver } from './run.ts';
import { prepare } from './steps/prepare/prepare.ts';
import { removeTask } from './steps/remove/remove.ts';
import type { OpenTask } from './task/open-task.ts';
import { assertLive, assertPrepared } from './task/preconditions.ts';
import { hasPendingPrompt, takeRequest } from './task/request.ts';

/** Goes on from wherever the task stands. Every step finds out for itself what is left for it to do. */
export async function resume(task: OpenTask, options: ResumeOptions): Promise<void> {
  const { record } = task;
  if (options.prompt === undefined && (record.step === null || record.removing)) return removeTask(task, {});
  assertLive(task);
  takeRequest(task, options);
  const stoppedBy = obstacleOf(record, null) ?? record.setback?.reason;
  // A set-up that fails again may be what the task is to mend.
  await prepare(task, { mustPass: stoppedBy !== 'setup' || task.prompt === null });
  assertPrepared(task);

  await revertLandings(task);

  const agentIsDue = hasPendingPrompt(task) || (record.step === 'agent' && task.prompt !== null);
  const attempts = options.attempts ?? task.runtime.config.attempts;
  await withAttempts(task, { attempts, agentIsDue, stoppedBy }, () => deliver(task));
}
