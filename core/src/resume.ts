import type { ResumeOptions } from './contract/project.ts';
import { isRepoyokeError } from './errors.ts';
import { deliver } from './run.ts';
import { troubleFor } from './steps/agent/prompt.ts';
import { runAgent } from './steps/agent/run-agent.ts';
import { commit } from './steps/commit/commit.ts';
import { prepare } from './steps/prepare/prepare.ts';
import { removeTask } from './steps/remove/remove.ts';
import type { TaskRecord } from './store/record.ts';
import type { OpenTask } from './task/open-task.ts';
import { assertLive, assertPrepared } from './task/preconditions.ts';
import { hasPendingPrompt, takeRequest } from './task/request.ts';
import { TARGETS } from './task/targets.ts';

/** Goes on from wherever the task stands. Every step finds out for itself what is left for it to do. */
export async function resume(task: OpenTask, options: ResumeOptions): Promise<void> {
  const { record } = task;
  if (options.prompt === undefined && (record.step === null || record.removing)) return removeTask(task, {});
  assertLive(task);
  takeRequest(task, options);
  const stoppedBy = obstacleOf(record, record.setback);
  // A set-up that fails again may be what the task is to mend.
  await prepare(task, { mustPass: stoppedBy !== 'setup' || task.prompt === null });
  assertPrepared(task);

  const agentIsDue = hasPendingPrompt(task) || (record.step === 'agent' && task.prompt !== null);
  if (agentIsDue) await runAgent(task, { trouble: troubleFor(record.setback), warm: true });
  try {
    await commit(task);
  } catch (error) {
    // A person may have mended it since, which is why the agent is asked only now.
    const trouble = agentIsDue || !record.provider ? undefined : stillInTheWay(record, stoppedBy, error);
    if (trouble === undefined) throw error;
    await runAgent(task, { trouble });
    await commit(task);
  }
  await deliver(task);
}

function obstacleOf({ objections }: TaskRecord, error: { reason?: string } | null): string | undefined {
  return objections.some(({ guard }) => guard === TARGETS) ? TARGETS : error?.reason;
}

/** What to tell the agent, if the task has stopped for the same reason as before. */
function stillInTheWay(record: TaskRecord, stoppedBy: string | undefined, error: unknown): string | undefined {
  if (!isRepoyokeError(error) || record.findings.length > 0 || obstacleOf(record, error) !== stoppedBy)
    return undefined;
  return stoppedBy === TARGETS ? 'Some targets are still untouched.' : troubleFor(error);
}
