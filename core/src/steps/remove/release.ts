import type { TaskReport } from '../../contract/report.ts';
import type { Runtime } from '../../runtime.ts';
import { openTaskToGiveUp, withTaskLock, workOn } from '../../task/locked-task.ts';
import { reportOf } from '../../task/report.ts';
import { interruptHolder } from '../../task/stop-request.ts';
import { removeTask } from './remove.ts';

/** Stops whatever runs in the task, and keeps the task as it then stands. */
export function stopTask(runtime: Runtime, id: string): Promise<TaskReport> {
  const { store } = runtime;
  store.require(id);
  const report = async (): Promise<TaskReport> => reportOf(store, store.require(id));
  return withTaskLock(runtime, id, report, () => interruptHolder(store, id, 'stopped'));
}

/** Stops the task's agent and gives the task up. Its worktrees stay until they are discarded. */
export function releaseTask(runtime: Runtime, id: string, { resetWorktree = false } = {}): Promise<TaskReport> {
  const { store } = runtime;
  store.require(id);
  const release = async (): Promise<TaskReport> =>
    workOn(await openTaskToGiveUp(runtime, store.require(id)), async (task) => {
      task.mark('released');
      if (resetWorktree) await removeTask(task, { force: true, keepBranches: false });
    });
  return withTaskLock(runtime, id, release, () => interruptHolder(store, id, 'released'));
}
