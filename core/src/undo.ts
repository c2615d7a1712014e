import type { ResumeOptions } from './contract/project.ts';
import type { TaskReport } from './contract/report.ts';
import { RepoyokeError } from './errors.ts';
import { resume } from './resume.ts';
import type { Runtime } from './runtime.ts';
import { startTask, type StartOptions } from './start.ts';
import { hasLanded } from './task/lifecycle.ts';
import { headingOf } from './task/naming.ts';
import { OpenTask } from './task/open-task.ts';

/** Takes back what a task landed, as a task of its own that is guarded, validated and resumed like any other. */
export async function undo(
  runtime: Runtime,
  id: string,
  options: Pick<ResumeOptions, 'message' | 'merge'>,
): Promise<TaskReport> {
  const original = new OpenTask(runtime, runtime.store.require(id));
  if (!hasLanded(original.record)) {
    throw new RepoyokeError('refused', `${id} has landed nothing, so there is nothing to undo.`, {
      hints: [`repoyoke status ${id}`, `repoyoke remove ${id} --force`],
    });
  }
  const start: StartOptions = {
    mustBeUnused: true,
    repos: original.record.products ?? original.products.map(({ name }) => name),
    onto: Object.fromEntries(original.repos.map(({ name, integrationBranch }) => [name, integrationBranch])),
    beforeFirstSave(task) {
      const title = headingOf(original) || id;
      task.prompts.write({ first: `Revert "${title}"\n\nThis takes back what ${id} landed.`, pending: null });
      // That agent can settle a conflict.
      Object.assign(task.record, { to_undo: id, provider: original.record.provider, model: original.record.model });
    },
  };
  return startTask(runtime, `undo-${id}`, start, (task) => resume(task, options));
}
