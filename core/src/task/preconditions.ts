import { RepoyokeError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import type { OpenTask } from './open-task.ts';

/** What an operation needs: a caller who is no task's agent, or a task with all its worktrees. */
export type Precondition = 'person' | 'worktrees';

export function refuseInsideAgent({ env }: Runtime): void {
  if (env.REPOYOKE_TASK === undefined) return;
  throw new RepoyokeError('refused', 'Only a person can settle a finding, and REPOYOKE_TASK is set.', {
    hints: ['Run it from your own shell.'],
  });
}

export function assertLive({ id, record }: OpenTask): void {
  if (record.step === null) {
    throw new RepoyokeError('usage', `${id} is finished, and has no worktrees.`, {
      hints: [`repoyoke status ${id}`, `repoyoke run ${id} --prompt <text>`],
    });
  }
  if (record.released) {
    throw new RepoyokeError('refused', `${id} was released.`, {
      hints: [`repoyoke restore ${id}`, `repoyoke run ${id} --prompt <text>`, `repoyoke remove ${id} --force`],
    });
  }
}

/** For the commands that need every worktree. */
export function assertPrepared(task: OpenTask): void {
  assertLive(task);
  if (task.record.step === 'prepare' || task.record.removing) {
    const doing = task.record.removing ? 'removed' : 'prepared';
    throw new RepoyokeError('refused', `${task.id} is only partly ${doing}.`, {
      hints: [`repoyoke resume ${task.id}`],
    });
  }
  for (const repo of task.repos) repo.assertUsable();
}
