import type { LandingPlan, PrepareOptions, Project } from '../contract/project.ts';
import type { TaskReport } from '../contract/report.ts';
import { RepoyokeError } from '../errors.ts';
import { checkCommitted, land } from '../steps/land/land.ts';
import { sync as syncTask } from '../steps/land/sync.ts';
import { removeTask } from '../steps/remove/remove.ts';
import type { Runtime } from './create-runtime.ts';
import { check as checkTask } from '../steps/check/check.ts';
import { commit as commitTask } from '../steps/commit/commit.ts';
import { addRepo, prepare as prepareTask } from '../steps/prepare/prepare.ts';
import { checkRequest, forgetRequest, rememberRequest } from '../task/request.ts';
import {
  accept as acceptFindings,
  refuseInsideAgent,
  revert as revertFindings,
} from '../steps/check/accept-and-revert.ts';
import { startTask } from '../start.ts';
import { recordEvidence } from '../task/evidence.ts';
import { assertPrepared, changeTask, openTaskToGiveUp } from '../task/locked-task.ts';
import type { OpenTask } from '../task/open-task.ts';
import { reportOf } from '../task/report.ts';

// Each step of a task as a command of its own.

export { runBatch as batch } from '../many/batch.ts';
export { runTrial as trial } from '../many/trial.ts';
export { prune } from '../steps/remove/prune.ts';
export { releaseTask as release } from '../steps/remove/release.ts';
export { restoreTask as restore } from '../steps/remove/restore.ts';
export { agent, resume } from '../resume.ts';
export { run } from '../run.ts';

export function prepare(runtime: Runtime, id: string, options: PrepareOptions = {}): Promise<TaskReport> {
  return startTask(runtime, id, { ...options, mustBeUnused: false }, prepareTask);
}

export function add(runtime: Runtime, id: string, repo: string): Promise<TaskReport> {
  return withWorktrees(runtime, id, (task) => addRepo(task, repo));
}

export function check(runtime: Runtime, id: string): Promise<TaskReport> {
  return withWorktrees(runtime, id, checkTask);
}

export function accept(
  runtime: Runtime,
  id: string,
  findings: string[],
  { reason }: { reason?: string } = {},
): Promise<TaskReport> {
  refuseInsideAgent(runtime, 'accept');
  return withWorktrees(runtime, id, (task) => acceptFindings(task, findings, reason));
}

export function revert(
  runtime: Runtime,
  id: string,
  findings: string[],
  { reason }: { reason?: string } = {},
): Promise<TaskReport> {
  refuseInsideAgent(runtime, 'revert');
  return withWorktrees(runtime, id, (task) => revertFindings(task, findings, reason));
}

export function commit(runtime: Runtime, id: string, options: { message?: string } = {}): Promise<TaskReport> {
  return withWorktrees(runtime, id, async (task) => {
    rememberRequest(task, checkRequest(runtime, options, []));
    await commitTask(task);
    forgetRequest(task);
  });
}

export function sync(runtime: Runtime, id: string): Promise<TaskReport> {
  return withWorktrees(runtime, id, syncTask);
}

export async function merge(
  runtime: Runtime,
  id: string,
  options?: { dryRun?: boolean },
): ReturnType<Project['merge']> {
  let plan: LandingPlan[] = [];
  const report = await withWorktrees(runtime, id, async (task) => {
    plan = await land(task, options);
    if (!options?.dryRun) forgetRequest(task);
  });
  return { ...report, plan };
}

export function remove(runtime: Runtime, id: string, { force = false } = {}): Promise<TaskReport> {
  const removeIfLive = async (task: OpenTask): Promise<void> => {
    if (task.record.step !== null) await removeTask(task, { force });
  };
  return changeTask(runtime, id, removeIfLive, openTaskToGiveUp);
}

export async function withCheckedTask<Result>(
  runtime: Runtime,
  id: string,
  action: (checked: Parameters<Parameters<Project['withCheckedTask']>[1]>[0]) => Promise<Result>,
): Promise<Result> {
  let result: Result;
  await changeTask(runtime, id, async (task) => {
    const commits = await checkedCommits(task);
    await recordEvidence(task);
    result = await action({ task, commits, report: reportOf(runtime.store, { ...task.record, busy: false }) });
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

function withWorktrees(runtime: Runtime, id: string, action: (task: OpenTask) => Promise<void>): Promise<TaskReport> {
  return changeTask(runtime, id, (task) => {
    assertPrepared(task);
    return action(task);
  });
}
