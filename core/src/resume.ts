import type { AgentOptions, ResumeOptions } from './contract/project.ts';
import type { TaskReport } from './contract/report.ts';
import { isRepoyokeError } from './errors.ts';
import { removeTask } from './steps/remove/remove.ts';
import { deliver } from './run.ts';
import type { Runtime } from './project/create-runtime.ts';
import { runAgent } from './steps/agent/run-agent.ts';
import { commit } from './steps/commit/commit.ts';
import { prepare } from './steps/prepare/prepare.ts';
import { missingPrompt, takeRequest } from './task/request.ts';
import { assertLive, assertPrepared, changeTask } from './task/locked-task.ts';
import type { OpenTask } from './task/open-task.ts';
import { TARGETS } from './task/targets.ts';

/** Goes on from wherever the task stands. Every step finds out for itself what is left for it to do. */
export function resume(
  runtime: Runtime,
  id: string,
  options: ResumeOptions,
  { onlyTheseTargets = false } = {},
): Promise<TaskReport> {
  return changeTask(runtime, id, async (task) => {
    const { record } = task;
    if (record.step === null && options.prompt === undefined) return;
    if (record.removing && options.prompt === undefined) return removeTask(task, { force: false });
    assertLive(task);
    if (onlyTheseTargets) record.targets = [];
    takeRequest(task, options);
    const stoppedBy = record.findings.some(({ guard }) => guard === TARGETS) ? TARGETS : record.setback?.reason;
    await prepare(task);
    assertPrepared(task);

    const agentIsDue = hasPendingPrompt(task) || (record.step === 'agent' && task.prompt !== null);
    if (agentIsDue) await runAgent(task, { trouble: troubleFor(record.setback) });
    try {
      await commit(task);
    } catch (error) {
      // A person may have mended it since, which is why the agent is asked only now.
      const trouble = agentIsDue || !record.provider ? undefined : stillInTheWay(task, stoppedBy, error);
      if (trouble === undefined) throw error;
      await runAgent(task, { trouble });
      await commit(task);
    }
    await deliver(task);
  });
}

/** One guarded agent run, and no more. */
export function agent(runtime: Runtime, id: string, options: AgentOptions): Promise<TaskReport> {
  return changeTask(runtime, id, async (task) => {
    assertPrepared(task);
    if (options.prompt === undefined && !options.interactive && !hasPendingPrompt(task))
      throw missingPrompt(`agent ${id}`);
    takeRequest(task, options);
    await runAgent(task, { interactive: options.interactive, trouble: troubleFor(task.record.setback) });
  });
}

function hasPendingPrompt(task: OpenTask): boolean {
  return Boolean(task.prompts.read()?.pending);
}

/** What an agent can do something about. */
function troubleFor(error: { reason?: string; message: string } | null): string | undefined {
  return error && ['validation', 'hook', 'unresolved'].includes(error.reason ?? '') ? error.message : undefined;
}

/** What to tell the agent, if the task has stopped for the same reason as before. */
function stillInTheWay({ record }: OpenTask, stoppedBy: string | undefined, error: unknown): string | undefined {
  if (!isRepoyokeError(error)) return undefined;
  if (error.kind !== 'blocked') return error.reason === stoppedBy ? troubleFor(error) : undefined;
  const onlyTargets = record.findings.length > 0 && record.findings.every(({ guard }) => guard === TARGETS);
  return onlyTargets && stoppedBy === TARGETS ? 'Some targets are still untouched.' : undefined;
}
