import { createHash } from 'node:crypto';
import type { CommandRun } from '../../contract/report.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { runAsStep } from '../../task/repo-command.ts';
import { refreshSetup, refuseStaleSubmodules } from '../prepare/refresh.ts';

export function hasValidations(task: OpenTask): boolean {
  return task.repos.some(({ validate }) => validate.length > 0);
}

/** Names the checked trees of all repos, and the commands: a test in one repo may read another. */
export function validationKey(task: OpenTask): string {
  const facts = task.repos.map(({ name, record, validate }) => [name, record.tree, validate]);
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex');
}

/** One at a time, since they share the task's ports. A repo's first failure skips its other commands. */
export async function runValidations(task: OpenTask): Promise<CommandRun[]> {
  const { record } = task;
  Object.assign(record, { validations: [], validated: null });
  await task.eachRepo((repo) => refuseStaleSubmodules(task, repo));

  for (const repo of task.repos) await refreshSetup(task, repo);
  for (const repo of task.repos) {
    for (const [position, spec] of repo.validate.entries()) {
      const log = task.logFile(`validate-${repo.name}-${position + 1}`);
      const run = await runAsStep(task, repo, 'validation', { spec, log });
      record.validations.push(run);
      if (!run.passed) break;
    }
  }

  return record.validations.filter(({ passed }) => !passed);
}
