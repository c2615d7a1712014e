import { createHash } from 'node:crypto';
import type { CommandSpec } from '../contract/config.ts';
import type { CommandRun } from '../contract/report.ts';
import { argvOf } from '../process/exec.ts';
import { removeFile } from '../support/files.ts';
import { showCommand } from '../support/text.ts';
import type { OpenTask } from '../task/open-task.ts';
import { confine, runInWorktree } from '../task/run-command.ts';
import type { Worktree } from '../task/worktree.ts';
import { watchNextRun } from './guards.ts';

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
  await watchNextRun(task);
  try {
    for (const repo of task.repos) {
      for (const [position, spec] of repo.validate.entries()) {
        const log = task.logFile(`validate-${repo.name}-${position + 1}`);
        const run = await task.timed('validate', repo, () => runValidation(task, repo, spec, log), {
          isGood: ({ passed }) => passed,
          command: task.redact(showCommand(spec)),
        });
        record.validations.push(run);
        if (!run.passed) break;
      }
    }
  } finally {
    task.forget();
  }
  return record.validations.filter(({ passed }) => !passed);
}

async function runValidation(task: OpenTask, repo: Worktree, spec: CommandSpec, log: string): Promise<CommandRun> {
  const plain = { ...argvOf(spec), env: {}, confined: false };
  const command = await confine(task, plain, {
    purpose: 'validation',
    cwd: repo.path,
    stateFolders: [],
    interactive: false,
  });
  removeFile(log);
  return runInWorktree(task, repo, { command, shown: showCommand(spec), log });
}
