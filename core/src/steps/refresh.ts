import { displayPath } from '../git/paths.ts';
import type { OpenTask } from '../task/open-task.ts';
import { commandFailure, runConfined } from '../task/run-command.ts';
import type { Worktree } from '../task/worktree.ts';

/**
 * Lets plugins bring a worktree's set-up in line with what its base has gained, such as a new dependency. The worktree
 * now holds the agent's code, so their commands are confined and guarded as validations are.
 */
export async function refreshSetup(task: OpenTask, repo: Worktree): Promise<void> {
  const { record } = repo;
  if (record.set_up_for === repo.base) return;
  const changes = await repo.history.diff(record.set_up_for, repo.base);
  await task.hooks.refreshWorktree.promise({
    task,
    repo,
    changed: changes.map(({ rawPath }) => displayPath(rawPath)),
    async run(spec, { env } = {}) {
      const run = await runConfined(task, repo, {
        step: 'setup',
        spec,
        env,
        log: task.logFile(`refresh-${repo.name}`),
      });
      task.record.setup.push(run);
      if (!run.passed) throw commandFailure(task, 'setup', [run]);
    },
  });
  record.set_up_for = repo.base;
}
