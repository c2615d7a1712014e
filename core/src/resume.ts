import { obstacleOf, withAttempts } from './attempts.ts';
import type { ResumeOptions } from './contract/project.ts';
import { revertLandings } from './revert-landings.ts';
import { deliver } from './run.ts';
import { findPushed } from './steps/land/pushed.ts';
import { sync, takeInPushed } from './steps/land/sync.ts';
import { prepare } from './steps/prepare/prepare.ts';
import { takeUp } from './steps/prepare/take-up.ts';
import { removeTask } from './steps/remove/remove.ts';
import { awaitsMerge } from './task/kept.ts';
import { hasLanded } from './task/lifecycle.ts';
import type { OpenTask } from './task/open-task.ts';
import { assertLive, assertPrepared } from './task/preconditions.ts';
import { hasPendingPrompt, takeRequest } from './task/request.ts';

/** Goes on from wherever the task stands. Every step finds out for itself what is left for it to do. */
export async function resume(task: OpenTask, options: ResumeOptions): Promise<void> {
  const { record } = task;
  const isKept = await awaitsMerge(task.runtime, record);
  const pushed = isKept || isAtRest(task) ? await findPushed(task) : new Map();
  if (isKept && (options.prompt !== undefined || pushed.size > 0)) await takeUp(task, options);
  if (options.prompt === undefined && (record.step === null || record.removing)) return removeTask(task, {});
  assertLive(task);
  takeRequest(task, options);
  const stoppedBy = obstacleOf(record, null) ?? record.setback?.reason;
  // A set-up that fails again may be what the task is to mend, and so may any that fails before an undo.
  await prepare(task, { mustPass: !record.to_undo && (stoppedBy !== 'setup' || task.prompt === null) });
  assertPrepared(task);
  if (pushed.size > 0) await takeInPushed(task, pushed);

  await revertLandings(task);

  const agentIsDue = hasPendingPrompt(task) || (record.step === 'agent' && task.prompt !== null);
  const attempts = options.attempts ?? task.runtime.config.attempts;
  await withAttempts(task, { attempts, agentIsDue, stoppedBy }, () => deliver(task));
}

/** The `sync` command, which takes kept branches up too. */
export async function syncByHand(task: OpenTask): Promise<void> {
  const { record } = task;
  if (await awaitsMerge(task.runtime, record)) await takeUp(task, {});
  if (record.step === 'prepare' && hasLanded(record)) await prepare(task);
  assertPrepared(task);
  await sync(task);
}

/** What is unchecked, blocked or half done is settled before anything more comes in. */
function isAtRest({ record, repos }: OpenTask): boolean {
  const isBusy = record.unchecked_run || record.landing || record.removing || repos.some((repo) => repo.operation());
  return record.step !== null && record.findings.length === 0 && !isBusy;
}
