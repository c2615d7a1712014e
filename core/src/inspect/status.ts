import type { TaskReport } from '../contract/report.ts';
import { isRepoyokeError } from '../errors.ts';
import { holderOf } from '../process/lock.ts';
import type { Runtime } from '../runtime.ts';
import type { TaskRecord } from '../store/record.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { reportOf } from '../task/report.ts';

export function taskStatus(runtime: Runtime, id: string, { changes = false } = {}): Promise<TaskReport> {
  return statusOf(runtime, runtime.store.require(id), changes);
}

/** Oldest first. A record that cannot be read is reported, and hides no other. */
export async function listTasks(runtime: Runtime, { all = false, changes = false } = {}): Promise<TaskReport[]> {
  const records = runtime.store.ids().flatMap((id) => {
    try {
      return runtime.store.read(id) ?? [];
    } catch (error) {
      if (!isRepoyokeError(error)) throw error;
      runtime.emit({ type: 'warning', text: error.message });
      return [];
    }
  });
  const shown = records
    .filter(({ step }) => all || step !== null)
    .sort((a, b) => (a.created_at < b.created_at ? -1 : 1));
  return mapConcurrently(shown, (record) => statusOf(runtime, record, changes));
}

async function statusOf(runtime: Runtime, record: TaskRecord, live: boolean): Promise<TaskReport> {
  const running = record.busy && (await holderOf(runtime.store.lock(record.id))) !== undefined;
  const report = reportOf(runtime.store, record, running ? 'running' : undefined);
  if (!live || record.step === null) return report;
  const { liveChanges } = await import('./diff.ts');
  return { ...report, changes: await liveChanges(runtime, record) };
}
