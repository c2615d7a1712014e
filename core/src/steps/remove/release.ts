import type { TaskReport } from '../../contract/report.ts';
import { waitForLock, type Unlock } from '../../process/lock.ts';
import { stopRecordedProcesses } from '../../process/stop.ts';
import type { Runtime } from '../../runtime.ts';
import { removeFile, writePrivateFile } from '../../support/files.ts';
import { openTaskToGiveUp, withTaskLock, workOn } from '../../task/locked-task.ts';
import { releaseRequestFile } from '../../task/open-task.ts';
import { removeTask } from './remove.ts';

/** Stops the task's agent and gives the task up. Its worktrees stay until they are discarded. */
export function releaseTask(runtime: Runtime, id: string, { resetWorktree = false } = {}): Promise<TaskReport> {
  const { store } = runtime;
  store.require(id);
  const release = async (): Promise<TaskReport> =>
    workOn(await openTaskToGiveUp(runtime, store.require(id)), async (task) => {
      task.mark('released');
      if (resetWorktree) await removeTask(task, { force: true, keepBranches: false });
    });
  return withTaskLock(runtime, id, release, () => interruptHolder(runtime, id));
}

/** The holder is never signalled: it may be a batch, with other tasks. It runs its guards and lets go by itself. */
async function interruptHolder({ store }: Runtime, id: string): Promise<Unlock> {
  const request = releaseRequestFile(store, id);
  try {
    return await waitForLock(store.lock(id), async () => {
      writePrivateFile(request, String(process.pid));
      await Promise.all(store.require(id).processes.map(stopRecordedProcesses));
    });
  } finally {
    removeFile(request);
  }
}
