import { setTimeout as sleep } from 'node:timers/promises';
import { isRepoyokeError, RepoyokeError } from './errors.ts';
import { troubleFor } from './steps/agent/prompt.ts';
import { runAgent } from './steps/agent/run-agent.ts';
import { checkedTrees } from './steps/check/guards.ts';
import { sync } from './steps/land/sync.ts';
import type { TaskRecord } from './store/record.ts';
import { changesStorage } from './task/changes.ts';
import type { OpenTask } from './task/open-task.ts';
import { TARGETS } from './task/targets.ts';

export interface Attempts {
  /** How many agent runs the command may spend. */
  attempts: number;
  agentIsDue: boolean;
  /** What had stopped the task before this command. */
  stoppedBy?: string;
}

const POLL_MS = 200;

/** Runs the agent if it is due, and then `finish`. What the agent can mend goes back to it while there are runs left. */
export async function withAttempts(
  task: OpenTask,
  { attempts, agentIsDue, stoppedBy }: Attempts,
  finish: () => Promise<void>,
): Promise<void> {
  const { record } = task;
  const isUnattended = attempts > 1;
  /** What was wrong with each set of files that has gone back to the agent. */
  const failed = new Map<string, RepoyokeError>();
  let trouble = troubleFor(record.setback);
  for (let runs = 0, isDue = agentIsDue; ; isDue = true) {
    try {
      if (isDue)
        await runAgent(task, { trouble, warm: runs++ === 0 && (!task.queue?.takes(task) || task.queue.claimWarmUp()) });
      if (isUnattended && failed.has(checkedTrees(task))) throw failed.get(checkedTrees(task));
      return await finish();
    } catch (error) {
      if (!isRepoyokeError(error) || runs >= attempts || !record.provider || record.findings.length > 0) throw error;
      if (isUnattended && (await waitedForReset(task, error))) continue;
      // A person may have mended what stopped the task, so a single run is spent only on what is still in the way.
      const obstacle = obstacleOf(record, error);
      if (!isUnattended && (obstacle !== stoppedBy || obstacle === 'landing')) throw error;
      if (!isForTheAgent(task, error, isUnattended)) throw error;
      if (failed.has(checkedTrees(task))) {
        task.warn("The agent's last run changed nothing that had not failed already, so no more were spent.");
        throw error;
      }
      trouble = await showToAgent(task, error);
      failed.set(checkedTrees(task), error);
      if (isUnattended) for (const repo of task.repos) repo.record.round_start ??= repo.record.tree;
    }
  }
}

export function obstacleOf(
  { objections }: TaskRecord,
  error: { kind: string; reason?: string } | null,
): string | undefined {
  const isOfTargets = objections.some(({ guard }) => guard === TARGETS) && (error?.kind ?? 'blocked') === 'blocked';
  return isOfTargets ? TARGETS : error?.reason;
}

/** A failure that the base has too, in a repo that the task left alone, is not the task's to mend unasked. */
function isForTheAgent({ id, record, runtime }: OpenTask, error: RepoyokeError, isUnattended: boolean): boolean {
  const obstacle = obstacleOf(record, error);
  if (obstacle !== 'validation' || !isUnattended)
    return obstacle === TARGETS || (obstacle === 'landing' && isUnattended) || troubleFor(error) !== undefined;
  const changed = new Set(
    changesStorage(runtime.store, id)
      .read()
      ?.map(({ repo }) => repo),
  );
  return record.validations.some((run) => !run.passed && !run.excused && (!run.fails_on_base || changed.has(run.repo)));
}

/** What failed may be the task merged with newer work, which the agent must then have before it. Gives what to tell it. */
async function showToAgent(task: OpenTask, error: RepoyokeError): Promise<string> {
  if (obstacleOf(task.record, error) === TARGETS) return 'Some targets are still untouched.';
  if (error.reason !== 'landing' && error.reason !== 'validation') return error.message;
  try {
    await sync(task);
    return error.message;
  } catch (thrown) {
    if (!isRepoyokeError(thrown) || thrown.reason !== 'unresolved') throw thrown;
    return error.reason === 'landing' ? thrown.message : `${thrown.message}\n\n${error.message}`;
  }
}

/** False if the agent named no reset, or one that is further off than the task's timeout. */
async function waitedForReset(task: OpenTask, { retryAt }: RepoyokeError): Promise<boolean> {
  if (!retryAt || !(retryAt.getTime() - Date.now() <= (task.record.timeout_ms ?? Infinity))) return false;
  const wait = async (): Promise<void> => {
    for (; Date.now() < retryAt.getTime(); await sleep(POLL_MS)) task.throwIfInterrupted();
  };
  await task.timed('limit', undefined, wait, { command: `until ${retryAt.toISOString()}` });
  return true;
}
