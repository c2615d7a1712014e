import { setTimeout as sleep } from 'node:timers/promises';
import type { BatchReport } from '../contract/project.ts';
import type { TaskReport } from '../contract/report.ts';
import { asRepoyokeError, RepoyokeError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { landByHand } from '../steps/land/land.ts';
import { changeTask } from '../task/locked-task.ts';
import type { OpenTask } from '../task/open-task.ts';
import { summarise } from './batch.ts';
import { Queue } from './queue.ts';

/** Lands the tasks as one queue, in the given order. One that cannot land stops no other. */
export async function mergeMany(runtime: Runtime, given: string[]): Promise<BatchReport> {
  const ids = [...new Set(given)];
  for (const id of ids) runtime.store.require(id);
  let unfinished = ids.length;
  const queue = new Queue({
    order: ids,
    async gather(waiting) {
      while (waiting() < unfinished) await sleep(10);
    },
  });
  const merge = async (task: OpenTask): Promise<void> => {
    task.queue = queue;
    await landByHand(task, {});
  };
  const outcomes = ids.map(async (id): Promise<[string, TaskReport | RepoyokeError]> => {
    runtime.emit({ type: 'task', task: id, state: 'running' });
    const outcome = await changeTask(runtime, id, merge, { needs: ['worktrees'] }).catch(asRepoyokeError);
    unfinished--;
    runtime.emit({
      type: 'task',
      task: id,
      state: outcome instanceof Error ? (outcome.report?.state ?? 'failed') : 'landed',
    });
    return [id, outcome];
  });
  return summarise(await Promise.all(outcomes));
}
