import type { AgentOptions, ResumeOptions, RunOptions } from './contract/project.ts';
import type { TaskReport } from './contract/report.ts';
import { isRepoyokeError, RepoyokeError } from './errors.ts';
import { land } from './landing/land.ts';
import { removeTask } from './removal/remove.ts';
import type { Runtime } from './runtime.ts';
import { runAgent } from './steps/agent.ts';
import { commit } from './steps/commit.ts';
import { chooseProducts } from './steps/plan-repos.ts';
import { prepare } from './steps/prepare.ts';
import { chooseProvider } from './steps/provider.ts';
import { checkRequest, missingPrompt, rememberRequest } from './steps/request.ts';
import { startTask } from './steps/start.ts';
import { assertLive, assertPrepared, changeTask } from './task/hold.ts';
import type { OpenTask } from './task/open-task.ts';
import { TARGETS } from './task/targets.ts';

/** The main job: prepare, agent, check, commit, merge, remove. */
export async function run(
  runtime: Runtime,
  id: string,
  options: RunOptions,
  startFrom?: OpenTask['startFrom'],
): Promise<TaskReport> {
  const describe = await describeRun(runtime, id, options);
  return startTask(runtime, id, { ...options, mustBeUnused: true, describe }, async (task) => {
    task.startFrom = startFrom;
    await prepare(task);
    await runAgent(task);
    await commit(task);
    await deliver(task);
  });
}

/** Goes on from wherever the task stands. Every step finds out for itself what is left for it to do. */
export function resume(runtime: Runtime, id: string, options: ResumeOptions): Promise<TaskReport> {
  return changeTask(runtime, id, async (task) => {
    const { record } = task;
    if (record.step === null) return;
    if (record.removing) return removeTask(task, { force: false });
    assertLive(task);
    takeRequest(task, options);
    const stoppedBy = record.findings.some(({ guard }) => guard === TARGETS) ? TARGETS : record.setback?.reason;
    await prepare(task);
    assertPrepared(task);

    const agentIsDue = options.prompt !== undefined || (record.step === 'agent' && task.prompt !== null);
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

/** One guarded agent run. */
export function agent(runtime: Runtime, id: string, options: AgentOptions): Promise<TaskReport> {
  return changeTask(runtime, id, async (task) => {
    assertPrepared(task);
    if (options.prompt === undefined && !options.interactive && !task.prompts.read()?.pending)
      throw missingPrompt(`agent ${id}`);
    takeRequest(task, options);
    await runAgent(task, { interactive: options.interactive, trouble: troubleFor(task.record.setback) });
  });
}

/** Checks the options of a run, and returns what writes them to its task. */
export async function describeRun(
  runtime: Runtime,
  id: string,
  options: RunOptions,
): Promise<(task: OpenTask) => void> {
  if (options.prompt === undefined) throw missingPrompt(`run ${id}`);
  const products = chooseProducts(runtime.config, options.repos ?? null).map(({ name }) => name);
  const request = checkRequest(runtime, options, products);
  const provider = await chooseProvider(runtime, options.provider);
  return (task) => {
    // A task that held no work is used again, without what it was asked before.
    Object.assign(task.record, { targets: [], session: null, message: null, plan_committed: false });
    task.prompts.write({ first: null, pending: null });
    rememberRequest(task, { ...request, provider, merge: options.merge ?? true });
  };
}

async function deliver(task: OpenTask): Promise<void> {
  const { id, record } = task;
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

function takeRequest(task: OpenTask, options: ResumeOptions): void {
  const { record, runtime } = task;
  const products = task.repos.length > 0 ? task.products : chooseProducts(runtime.config, record.products);
  rememberRequest(
    task,
    checkRequest(
      runtime,
      options,
      products.map(({ name }) => name),
    ),
  );
  record.plugin_flags = runtime.flags;
}

/** What an agent can do something about. */
function troubleFor(error: { reason?: string; message: string } | null): string | undefined {
  return error && ['validation', 'hook', 'markers'].includes(error.reason ?? '') ? error.message : undefined;
}

/** What to tell the agent, if the task has stopped for the same reason as before. */
function stillInTheWay({ record }: OpenTask, stoppedBy: string | undefined, error: unknown): string | undefined {
  if (!isRepoyokeError(error)) return undefined;
  if (error.kind !== 'blocked') return error.reason === stoppedBy ? troubleFor(error) : undefined;
  const onlyTargets = record.findings.length > 0 && record.findings.every(({ guard }) => guard === TARGETS);
  return onlyTargets && stoppedBy === TARGETS ? 'Some targets are still untouched.' : undefined;
}
